//! What a reply says, and the gist of it: the same for one bug whatever was sent.

mod reading;
mod scrubbing;

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::exchange::Exchange;
use crate::text::printable;

const LONGEST: usize = 240;

/// The reply's message as the API worded it, on one short line. Empty if it has none.
pub fn said(exchange: &Exchange) -> String {
    shortened(&reading::message(exchange))
}

/// The message with `…` in place of what we sent and of what varies.
pub fn gist(exchange: &Exchange) -> String {
    shortened(&scrubbing::scrub(&reading::message(exchange), exchange.case()))
}

/// What two gists must share to be one: their words. An empty echo leaves no `…` behind.
pub fn identity(gist: &str) -> String {
    const MOST_WORDS: usize = 24;
    let words = gist.split(|character: char| !character.is_alphabetic());
    words.filter(|word| !word.is_empty()).take(MOST_WORDS).collect::<Vec<_>>().join(" ")
}

/// Far cheaper than [`gist`], and equal for replies with the same status and message: a key for
/// remembering gists.
pub fn fingerprint(exchange: &Exchange) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u16(exchange.status().unwrap_or(0));
    match (&exchange.json, exchange.interaction.outcome.body()) {
        (Some(json), _) => reading::parts(json, &mut |part| hasher.write(part.as_bytes())),
        (None, Some(body)) => hasher.write(&body.bytes),
        (None, None) => {}
    }
    hasher.finish()
}

/// Others' text on one printable line of a readable length.
pub fn shortened(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut characters = words.skip(1);
    let mut line: String = characters.by_ref().take(LONGEST).collect();
    line.extend(characters.next().map(|_| '…'));
    printable(&line).into_owned()
}
