//! Comparing media types.

use super::Media;

/// A media type without its parameters.
pub fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type).as_bytes();
    essence.eq_ignore_ascii_case(b"application/json")
        || essence.last_chunk::<5>().is_some_and(|end| end.eq_ignore_ascii_case(b"+json"))
}

/// What is declared for a media type: the exact one, then a range such as `type/*` or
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
    find(&|declared| declared.eq_ignore_ascii_case(actual))
        .or_else(|| find(&in_range))
        .or_else(|| find(&|declared| declared == "*/*"))
}
