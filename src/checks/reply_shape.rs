//! F200: a JSON body that does not parse, or does not fit its declared schema.

use serde_json::Value;

use super::{Check, CheckResult, Description, REPLY_OFF_SCHEMA, Reason, Signature, Subject};
use crate::document::media_type::{declared, is_ambiguous, is_json, parameter};
use crate::document::{Api, Location, Media, Method, Reply, Status};
use crate::exchange::json::holds;
use crate::exchange::{Body, Exchange};
use crate::names::intents::says_projection;
use crate::schema::{Direction, SchemaId, Type, Unusable, Violation};
use crate::settings::ChecksSettings;
use crate::text::shortened;
use crate::wire::is_file;

pub const CHECK: Check =
    Check { kind: REPLY_OFF_SCHEMA, judge, signature, describe: Some(describe) };

const MOST_PLACES_LISTED: usize = 20;
/// Validating so many bytes takes about as long as sending a request.
const LONG_REPLY: usize = 16 << 10;
/// Every mask of a secret starts so.
pub(super) const MASK: &str = "REDACTED";

const fn unjudged(reason: &'static str, why: &'static str) -> Reason {
    Reason { what: "the shape", reason, why }
}
const NO_SHAPE: Reason = unjudged("noShapeDeclared", "the document gives no schema for the reply");
const UNUSABLE: Reason = unjudged("shapeUnusable", "the reply's schema cannot be used");
const NOT_JSON: Reason = unjudged("notJson", "the reply is not JSON");
const CUT_SHORT: Reason = unjudged("cutShort", "the body was not kept whole");
const NOT_UTF8: Reason = unjudged("notUtf8", "the reply names a charset other than UTF-8");
const AMBIGUOUS: Reason = unjudged("ambiguousType", "the reply's type fits several declared ones");
const EMPTY: Reason = unjudged("emptyBody", "a body is declared, and none came");
const INEXACT: Reason = unjudged("inexactNumber", "a number has more digits than can be compared");
const KEY_HIDDEN: Reason = unjudged("keyHidden", "masking a key left the body unreadable");

/// Does the costly part of the check for a long reply, so that another thread than the Oracle's can.
pub fn validate_ahead(api: &Api, exchange: &Exchange, is_on: impl FnOnce() -> bool) {
    if exchange.whole_body().is_some_and(|body| body.len() >= LONG_REPLY) && is_on() {
        let subject = Subject::new(api, exchange);
        if let Ok((schema, _)) = schema_and_body(&subject) {
            let _ = text_fits(&subject, schema);
        }
    }
}

/// The error is the result, where there is nothing to validate.
fn schema_and_body<'s>(subject: &Subject<'s>) -> Result<(SchemaId, &'s Body), CheckResult> {
    use CheckResult::{Holds, NotJudged};
    let reply = subject.reply.ok_or(Holds)?;
    let body = subject.body.ok_or_else(|| judge_empty(subject, reply))?;
    if reply.content.is_empty() {
        return Err(NotJudged(&NO_SHAPE));
    }
    let media = subject.media.filter(|_| !body.media_type.is_empty()).ok_or(Holds)?;
    let schema = media.schema.ok_or(NotJudged(&NO_SHAPE))?;
    if is_file(subject.api.schemas.shape(schema)) {
        Err(Holds)
    } else if !is_json(&body.media_type) {
        Err(NotJudged(&NOT_JSON))
    } else if is_ambiguous(&reply.content, &body.media_type) {
        Err(NotJudged(&AMBIGUOUS))
    } else if body.wire_length.is_some() || !subject.is_answered() {
        Err(NotJudged(&CUT_SHORT))
    } else if names_another_charset(&body.media_type) {
        Err(NotJudged(&NOT_UTF8))
    } else {
        Ok((schema, body))
    }
}

fn text_fits(Subject { api, exchange, .. }: &Subject, schema: SchemaId) -> Result<bool, Unusable> {
    let text = exchange.whole_body().unwrap_or_default();
    *exchange.fit.get_or_init(|| api.schemas.text_fits(schema, text, Direction::Reply))
}

fn judge(subject: &Subject, _: &ChecksSettings) -> CheckResult {
    let (schema, body) = match schema_and_body(subject) {
        Ok(both) => both,
        Err(result) => return result,
    };
    let fits = match text_fits(subject, schema) {
        // Our own parser also reads half of a surrogate pair.
        Err(_) => match subject.exchange.json() {
            Some(json) => subject.api.schemas.fits(schema, json, Direction::Reply),
            None => return judge_unparsed(subject, body),
        },
        verdict => verdict,
    };
    match fits {
        Err(_) => CheckResult::NotJudged(&UNUSABLE),
        Ok(true) => CheckResult::Holds,
        Ok(false)
            if (is_masked(body) || is_projected(subject)) && violations(subject, 1).is_empty() =>
        {
            CheckResult::Holds
        }
        Ok(false) if has_long_number(subject) && violations(subject, 1).is_empty() => {
            CheckResult::NotJudged(&INEXACT)
        }
        Ok(false) => CheckResult::broken((subject.status, &body.bytes[..])),
    }
}

/// No bytes are no JSON. Only a success that claims to be JSON is blamed for that.
fn judge_empty(subject: &Subject, reply: &Reply) -> CheckResult {
    let has_none = subject.operation.method == Method::Head
        || matches!(subject.status, ..200 | 204 | 205 | 300..400);
    let has_shape = |media: &Media| {
        media.schema.is_some_and(|id| {
            let shape = subject.api.schemas.shape(id);
            !shape.alternatives.is_empty()
                || shape.main_type.is_some_and(|it| ![Type::String, Type::Null].contains(&it))
        })
    };
    let claimed = subject.outcome().header("content-type").filter(|claimed| is_json(claimed));
    match claimed.and_then(|claimed| declared(&reply.content, claimed)) {
        _ if has_none || !subject.is_answered() || !reply.content.iter().any(has_shape) => {
            CheckResult::Holds
        }
        Some(media)
            if has_shape(media) && subject.status < 300 && reply.status != Status::Default =>
        {
            CheckResult::broken(subject.status)
        }
        _ => CheckResult::NotJudged(&EMPTY),
    }
}

fn judge_unparsed(subject: &Subject, body: &Body) -> CheckResult {
    // Skipping over JSON has none of the limits of reading it: on depth, or on a number's size.
    if serde_json::from_slice::<serde::de::IgnoredAny>(&body.bytes).is_ok() && body.text().is_some()
    {
        CheckResult::NotJudged(&UNUSABLE)
    } else if is_masked(body) {
        CheckResult::NotJudged(&KEY_HIDDEN)
    } else {
        CheckResult::broken(subject.status)
    }
}

fn names_another_charset(media_type: &str) -> bool {
    parameter(media_type, "charset")
        .is_some_and(|charset| !["utf-8", "utf8"].iter().any(|it| charset.eq_ignore_ascii_case(it)))
}

/// The request asked for some of the members only.
fn is_projected(subject: &Subject) -> bool {
    let case = subject.exchange.case();
    let members =
        case.body.iter().filter_map(|body| body.value.as_object()).flat_map(|it| it.keys());
    let is_query = |name: &&String| {
        subject.status == 200 && ["fields", "select", "projection"].contains(&name.as_str())
    };
    case.parameters.iter().any(|one| one.location != Location::Path && says_projection(&one.name))
        || members.into_iter().any(|name| is_query(&name))
}

fn has_long_number(subject: &Subject) -> bool {
    subject.exchange.whole_body().is_some_and(holds_long_number)
}

fn holds_long_number(text: &[u8]) -> bool {
    const DIGITS: usize = 16;
    // So many digits in a row cover one of these places, which are far fewer to look at.
    (0..text.len()).step_by(DIGITS).any(|at| {
        let after = text[at..].iter().take_while(|it| it.is_ascii_digit()).take(DIGITS).count();
        let before =
            text[..at].iter().rev().take_while(|it| it.is_ascii_digit()).take(DIGITS).count();
        let lead = &text[..at - before];
        let lead = lead.strip_suffix(b"-").unwrap_or(lead);
        before + after >= DIGITS
            && lead.trim_ascii_end().last().is_none_or(|it| b"[:,".contains(it))
    })
}

/// Past 2^53, two numbers that differ may be read as one.
fn may_come_of_rounding(violation: &Violation, json: &Value) -> bool {
    const BY_VALUE: [&str; 4] =
        ["uniqueItems", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
    let is_rounded = |_: &str, it: &Value| {
        it.is_f64() && it.as_f64().is_some_and(|it| it.abs() >= 2_f64.powi(53))
    };
    BY_VALUE.contains(&&*violation.keyword)
        && json.pointer(&violation.at).is_some_and(|value| holds(value, &is_rounded))
}

fn is_masked(body: &Body) -> bool {
    body.text().is_some_and(|text| text.contains(MASK))
}

/// The first places that disagree, less those that a mask or a projection could have caused.
pub(super) fn violations(subject: &Subject, most: usize) -> Vec<Violation> {
    let schema = subject.media.and_then(|media| media.schema);
    let Some((schema, json)) = schema.zip(subject.exchange.json()) else {
        return Vec::new();
    };
    let masked = subject.body.is_some_and(is_masked);
    let projected = is_projected(subject);
    let is_long = has_long_number(subject);
    let sought = if masked || projected || is_long { MOST_PLACES_LISTED } else { most };
    let found = subject.api.schemas.violations(schema, json, Direction::Reply, sought);
    let found = found.unwrap_or_default().into_iter();
    let found = found.filter(|violation| !projected || &*violation.keyword != "required");
    let found = found.filter(|violation| !is_long || !may_come_of_rounding(violation, json));
    found.filter(|violation| !masked || !may_come_of_a_mask(violation, json)).take(most).collect()
}

fn may_come_of_a_mask(violation: &Violation, json: &Value) -> bool {
    const CHOICES: [&str; 7] = ["oneOf", "anyOf", "not", "if", "then", "else", "contains"];
    let is_in_choice = violation.schema_path.split('/').any(|step| CHOICES.contains(&step));
    let is_masked_here = match json.pointer(&violation.at) {
        Some(Value::Object(members)) if !["enum", "const"].contains(&&*violation.keyword) => {
            members.keys().any(|name| name.contains(MASK))
        }
        Some(value) => value.to_string().contains(MASK),
        None => true,
    };
    is_in_choice || violation.at.contains(MASK) || (is_masked_here && violation.keyword != "type")
}

/// Goes by the place in the schema, not by the value.
fn signature(subject: &Subject) -> Signature {
    let status = subject.status;
    let (Some(json), Some(first)) = (subject.exchange.json(), violations(subject, 1).pop()) else {
        let flaw = if subject.body.is_some() {
            "is not valid JSON"
        } else {
            "is empty, but says that it is JSON"
        };
        return Signature::of(format!("The {status} reply {flaw}"));
    };
    let how = match (&*first.keyword, json.pointer(&first.at)) {
        ("required", _) => format!("lacks a member: {}", first.message),
        ("type", Some(value)) => format!("is {}, which its schema does not allow", type_of(value)),
        (keyword, _) => format!("breaks its schema's {keyword}"),
    };
    Signature {
        identity: format!("{status} {} {how}", first.schema_path),
        summary: format!("In the {status} reply, {} {how}", place(&first.at)),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

/// `/tags/0/label` as `body.tags[].label`.
fn place(pointer: &str) -> String {
    pointer.split('/').skip(1).fold("body".to_owned(), |place, step| match step.parse::<usize>() {
        Ok(_) => place + "[]",
        Err(_) => place + "." + &shortened(step),
    })
}

fn describe(subject: &Subject) -> Description {
    let mut details: Vec<String> = violations(subject, MOST_PLACES_LISTED)
        .iter()
        .map(|one| shortened(&format!("body{}: {}", one.at, one.message)))
        .collect();
    if let (None, Some(body)) = (subject.exchange.json(), subject.body) {
        details.extend(serde_json::from_slice::<Value>(&body.bytes).err().map(|e| e.to_string()));
    }
    Description { summary: signature(subject).summary, details }
}

#[cfg(test)]
mod tests {
    use super::holds_long_number;

    #[test]
    fn a_number_of_sixteen_digits_is_found_wherever_it_starts() {
        for (indent, digits) in (0..40).flat_map(|indent| (14..40).map(move |it| (indent, it))) {
            let (space, number) = (" ".repeat(indent), "7".repeat(digits));
            for text in [format!("{space}{number}"), format!("{{\"a\":{space}-{number}}}")] {
                assert_eq!(holds_long_number(text.as_bytes()), digits >= 16, "{text}");
            }
            assert!(!holds_long_number(format!("[{space}\"{number}\"]").as_bytes()));
        }
    }
}
