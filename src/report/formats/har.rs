//! `report.har` (HAR 1.2): a page for each cause, and an entry for each of its steps.

use base64::prelude::{BASE64_STANDARD, Engine};
use cookie_store::RawCookie;
use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde_json::{Value, json};

use super::headline;
use crate::exchange::{Body, Header, Outcome, Request, Response};
use crate::report::model::{BugRow, CauseRow, Report, StepRow};

/// A request may carry these raw, and a reader of HAR may insist on a strict URI.
const NOT_IN_A_URI: &AsciiSet = &percent_encoding::CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'[')
    .add(b']')
    .add(b'{')
    .add(b'}')
    .add(b'|')
    .add(b'\\')
    .add(b'^');
const UNKNOWN: i64 = -1;

pub fn archive(report: &Report) -> Value {
    let pages = report.causes.iter().map(|cause| {
        json!({
            "startedDateTime": cause.first_seen_at,
            "id": cause.id,
            "title": format!("{} (in {})", headline(&BugRow::of(cause)), cause.operation),
            "pageTimings": {},
        })
    });
    let entries = report.causes.iter();
    let entries =
        entries.flat_map(|cause| cause.steps.iter().filter_map(|step| entry(cause, step)));
    json!({"log": {
        "version": "1.2",
        "creator": report.tool,
        "pages": pages.collect::<Value>(),
        "entries": entries.collect::<Value>(),
    }})
}

fn entry(cause: &CauseRow, step: &StepRow) -> Option<Value> {
    let millis = step.elapsed.unwrap_or_default().0.as_secs_f64() * 1000.0;
    let nothing = Response::default();
    let comment = match &step.outcome {
        None => "the reply was not kept",
        Some(Outcome::Failed { reason, .. } | Outcome::Malformed { reason, .. }) => reason,
        Some(Outcome::Answered(_)) => "",
    };
    Some(json!({
        "pageref": cause.id,
        "startedDateTime": step.sent_at.unwrap_or(cause.first_seen_at),
        "time": millis,
        "request": request(step.request.as_ref()?),
        "response": response(step.outcome.as_ref().and_then(Outcome::response).unwrap_or(&nothing)),
        "cache": {},
        "timings": {"send": 0, "wait": millis, "receive": 0},
        "comment": comment,
    }))
}

fn request(request: &Request) -> Value {
    let query = request.url.split_once('?').map_or("", |(_, query)| query);
    let pairs = url::form_urlencoded::parse(query.as_bytes());
    // The brackets of an IPv6 host stay.
    let path_at = request.url.match_indices('/').nth(2).map_or(request.url.len(), |(at, _)| at);
    let (origin, target) = request.url.split_at(path_at);
    let mut written = json!({
        "method": request.method,
        "url": format!("{origin}{}", utf8_percent_encode(target, NOT_IN_A_URI)),
        "httpVersion": "HTTP/1.1",
        "cookies": cookies(Header::all(&request.headers, "cookie").flat_map(|it| it.split(';'))),
        "headers": request.headers,
        "queryString": pairs.map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>(),
        "headersSize": UNKNOWN,
        "bodySize": request.body.as_ref().map_or(0, size),
    });
    if let Some(body) = &request.body {
        // HAR has no size and no encoding here, and a field of one's own starts with `_`.
        written["postData"] = match body.text() {
            Some(text) => json!({"mimeType": body.media_type, "text": text}),
            None => json!({
                "mimeType": body.media_type,
                "text": "",
                "comment": "the body is not text; see _base64",
                "_base64": BASE64_STANDARD.encode(&body.bytes),
            }),
        };
    }
    written
}

fn response(response: &Response) -> Value {
    json!({
        "status": response.status.unwrap_or(0),
        "statusText": response.status_text.as_deref().unwrap_or(""),
        "httpVersion": response.protocol.as_deref().unwrap_or(""),
        "cookies": cookies(Header::all(&response.headers, "set-cookie")),
        "headers": response.headers,
        "content": response.body.as_ref().map_or(json!({"size": 0, "mimeType": ""}), content),
        "redirectURL": Header::find(&response.headers, "location").unwrap_or(""),
        "headersSize": UNKNOWN,
        "bodySize": UNKNOWN,
    })
}

fn cookies<'t>(texts: impl Iterator<Item = &'t str>) -> Value {
    let all = texts.filter_map(|text| RawCookie::parse(text).ok());
    all.map(|cookie| json!({"name": cookie.name(), "value": cookie.value()})).collect()
}

fn size(body: &Body) -> usize {
    body.wire_length.unwrap_or(body.bytes.len())
}

fn content(body: &Body) -> Value {
    let mut content = json!({"size": size(body), "mimeType": body.media_type, "text": body.text()});
    if body.text().is_none() {
        content["text"] = BASE64_STANDARD.encode(&body.bytes).into();
        content["encoding"] = "base64".into();
    }
    if body.wire_length.is_some() {
        content["comment"] = format!("only the first {} bytes", body.bytes.len()).into();
    }
    content
}
