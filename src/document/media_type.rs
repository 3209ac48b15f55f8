//! Comparing media types.

use super::Media;

pub const MULTIPART: &str = "multipart/form-data";

/// A media type without its parameters.
pub fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type).as_bytes();
    essence.eq_ignore_ascii_case(b"application/json")
        || essence.last_chunk::<5>().is_some_and(|end| end.eq_ignore_ascii_case(b"+json"))
}

/// Whether a body of this type is a sequence of items, which need have no end.
pub fn is_sequential(media_type: &str) -> bool {
    const ENDINGS: [&str; 8] = [
        "event-stream",
        "jsonl",
        "jsonlines",
        "ndjson",
        "json-seq",
        "stream+json",
        "json-stream",
        "x-mixed-replace",
    ];
    let essence = essence(media_type).as_bytes();
    let ends_with = |ending: &&str| {
        essence[essence.len().saturating_sub(ending.len())..]
            .eq_ignore_ascii_case(ending.as_bytes())
    };
    ENDINGS.iter().any(ends_with) || parameter(media_type, "stream").is_some()
}

pub fn parameter<'m>(media_type: &'m str, name: &str) -> Option<&'m str> {
    parameters(media_type).find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

fn parameters(media_type: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = media_type.split(';').skip(1).filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.trim(), value.trim().trim_matches('"')))
}

/// How many parameters of a declared type the actual one has. `None` if it lacks any but a charset.
fn agreement(declared: &str, actual: &str) -> Option<usize> {
    let telling = parameters(declared).filter(|(name, _)| !name.eq_ignore_ascii_case("charset"));
    let is_met =
        |(name, value)| parameter(actual, name).filter(|it| it.eq_ignore_ascii_case(value));
    telling.map(|pair| is_met(pair).map(|_| 1)).sum()
}

/// Whether several declared types differ from this one only in parameters that it lacks.
pub fn is_ambiguous(content: &[Media], media_type: &str) -> bool {
    let alike = |one: &&Media| essence(&one.media_type).eq_ignore_ascii_case(essence(media_type));
    let mut alike = content.iter().filter(alike);
    alike.clone().nth(1).is_some()
        && alike.all(|one| agreement(&one.media_type, media_type).is_none())
}

/// What is declared for a media type: the most specific of its own kind, then a range such as `type/*` or
/// `application/*+json`, then `*/*`.
pub fn declared<'m>(content: &'m [Media], media_type: &str) -> Option<&'m Media> {
    let actual = essence(media_type);
    let is = |part: Option<&str>, wanted: &str| {
        part.is_some_and(|part| part.eq_ignore_ascii_case(wanted))
    };
    let in_range = |range: &str| {
        range.split_once('*').is_some_and(|(start, end)| {
            // `application/*+json` is meant to include plain JSON.
            let end = end.trim_start_matches('+');
            is(actual.get(..start.len()), start)
                && is(actual.get(actual.len().saturating_sub(end.len())..), end)
        })
    };
    let find = |fits: &dyn Fn(&str) -> bool| content.iter().find(|m| fits(essence(&m.media_type)));
    let alike = content.iter().filter(|one| essence(&one.media_type).eq_ignore_ascii_case(actual));
    alike
        .rev()
        .max_by_key(|one| agreement(&one.media_type, media_type))
        .or_else(|| find(&in_range))
        .or_else(|| find(&|declared| declared == "*/*"))
}
