//! The credentials that an exchange brings into being, which any later one may repeat.

use serde::Deserializer;
use serde_json::Value;

use super::fields::{Fields, is_bare_name};
use super::key::{cookies, is_made_up};
use super::known::{Known, SHORTEST_ECHO, SecretSource};
use super::spotting::{
    has_a_stem, has_a_token_prefix, is_opaque, is_secret_name, is_session_cookie, spot,
};
use crate::exchange::{Exchange, Spot, texts};
use crate::mutate::values;
use crate::schema::Type;

/// It runs for every exchange, so most must cost no more than one scan of the reply.
pub fn collect(exchange: &Exchange, fields: &Fields, known: &mut Known) {
    let case = exchange.case();
    // A probe is sent to every field, so masking it would hide how bugs come about.
    let is_secret = |value: &str| {
        is_distinctive(value)
            && !case.probed_places().any(|place| case.get(&place).is_some_and(|it| it == value))
    };
    if case.is_meant_to_work() || exchange.succeeded() {
        let mut add = |value: &str| {
            // An id that was only tried as a token is still an id.
            let mut derived = case.origins().filter(|(_, origin)| origin.derivation().is_some());
            if is_secret(value)
                && !derived.any(|(place, _)| case.get(&place).is_some_and(|it| it == value))
            {
                known.add(value, Some(SecretSource::Request(case.op)));
            }
        };
        let parameters = case.parameters.iter().map(|one| (&*one.name, &one.value));
        for (name, value) in parameters.chain(case.body.iter().map(|body| ("", &body.value))) {
            let _ = walk(name, value, fields, &mut add);
        }
    }

    // A refusal has complaints under a field's name, and not its value.
    let reply = exchange.interaction.outcome.response();
    let Some(reply) = reply.filter(|reply| !matches!(reply.status, Some(400..500))) else { return };
    for header in reply.headers.iter().filter(|one| one.name.eq_ignore_ascii_case("set-cookie")) {
        let first = cookies(&header.value).next();
        if let Some((_, value)) = first.filter(|it| is_session_cookie(it.0) && is_distinctive(it.1))
        {
            known.add(value, Some(SecretSource::Cookie));
        }
    }
    let mut add = |value: &str| {
        if is_secret(value) {
            known.add(value, Some(SecretSource::Reply(case.op)));
        }
    };
    for header in reply.headers.iter().filter(|one| fields.is_secret(&one.name, &one.value)) {
        add(header.value.rsplit(' ').next().unwrap_or_default());
    }
    if fields.locates_by_secret
        && let Some(Value::String(end)) = exchange.value_at(&Spot::LocationEnd)
        && is_opaque(&end)
    {
        add(&end);
    }
    let Some(body) = &reply.body else { return };
    if !fields.are_in_the_document && !has_a_stem(&body.bytes) {
        return;
    }
    // Most replies are never needed as a tree, which costs several times more than this.
    let mut text = serde_json::Deserializer::from_slice(exchange.whole_body().unwrap_or_default());
    if walk("", &mut text, fields, &mut add).and_then(|()| text.end()).is_ok() {
        return;
    }
    match exchange.json() {
        Some(json) => _ = walk("", json, fields, &mut add),
        None => {
            let text = String::from_utf8_lossy(&body.bytes);
            if exchange.succeeded() && fields.is_secret("", text.trim()) {
                add(text.trim());
            }
            for (_, at) in spot(text.as_bytes(), fields) {
                text.get(at).map(&mut add);
            }
        }
    }
}

fn walk<'j, D: Deserializer<'j>>(
    name: &str,
    json: D,
    fields: &Fields,
    add: &mut dyn FnMut(&str),
) -> Result<(), D::Error> {
    texts::for_each(name, json, &mut |holder, name, text| {
        let is_held = || is_secret_name(holder) && is_bare_name(name) && is_opaque(text);
        if text.len() >= SHORTEST_ECHO
            && (fields.is_secret(name, text) || has_a_token_prefix(text) || is_held())
        {
            add(text);
        }
    })
}

/// Masking a word such as `ethereum` or `********` in every later exchange would hide no secret,
/// and much else. So would masking a fuzz value that was stored as a password.
fn is_distinctive(value: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    const FEWEST_KINDS_OF_CHARACTER: u32 = 5;

    let kinds = value.bytes().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
    let is_word = value.len() <= LONGEST_WORD
        && value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b" _-".contains(&byte));
    kinds >= FEWEST_KINDS_OF_CHARACTER
        && !is_word
        && !is_made_up(value)
        && !values::of(Type::String).iter().any(|fuzz| fuzz == value)
        && !value.contains("REDACTED")
}

#[cfg(test)]
mod tests {
    use super::is_distinctive;

    #[test]
    fn only_what_could_not_stand_elsewhere_by_chance_is_masked_everywhere() {
        assert!(is_distinctive("Xk3!vbnqwe"));
        for common in ["ethereum", "********", "@example.com", "9999-12-31T23:59:59Z"] {
            assert!(!is_distinctive(common), "{common}");
        }
    }
}
