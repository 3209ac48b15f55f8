//! F925: a required reply header is missing, or a declared one does not fit its schema.

use serde_json::Value;

use super::reply_shape::MASK;
use super::{Check, CheckResult, Description, HEADER_OFF_SCHEMA, Signature, Subject};
use crate::document::Parameter;
use crate::exchange::Header;
use crate::schema::{Direction, Type};
use crate::text::shortened;

pub const CHECK: Check = Check {
    kind: HEADER_OFF_SCHEMA,
    judge: |subject, _| match offender(subject) {
        Some((header, text)) => CheckResult::broken((subject.status, &header.name, text.is_some())),
        None => CheckResult::Holds,
    },
    signature: |subject| Signature::of(summary(subject)),
    describe: Some(|subject| {
        let text = offender(subject).and_then(|(_, text)| text);
        let details = text.map(|text| format!("It is: {}", shortened(text)));
        Description { summary: summary(subject), details: details.into_iter().collect() }
    }),
};

/// OpenAPI ignores the first, and the others describe the transfer rather than the reply.
const NOT_THE_OPERATIONS: [&str; 5] =
    ["content-type", "content-length", "content-encoding", "transfer-encoding", "connection"];

fn summary(subject: &Subject) -> String {
    let status = subject.status;
    match offender(subject) {
        Some((header, None)) => format!("The {status} reply lacks the header {}", header.name),
        Some((header, _)) => {
            format!("The {status} reply's header {} is off its schema", header.name)
        }
        None => String::new(),
    }
}

/// The first header that is wrong, with its text if it came.
pub(super) fn offender<'a>(subject: &Subject<'a>) -> Option<(&'a Parameter, Option<&'a str>)> {
    // What a gateway or the framework answers in the operation's place has none of its headers.
    let reply = subject.reply.filter(|_| subject.is_answered() && subject.status < 500)?;
    let response = subject.outcome().response()?;
    let declared = reply.headers.iter().filter(|header| {
        !NOT_THE_OPERATIONS.iter().any(|name| header.name.eq_ignore_ascii_case(name))
    });
    let is_wrong = |header: &&Parameter| {
        let lines: Vec<&str> = Header::all(&response.headers, &header.name).collect();
        let fits = |text: &str| text.contains(MASK) || fits(subject, header, text);
        match lines[..] {
            [] => header.required,
            [only] => !fits(only),
            // Each line is another cookie, of which any may be the declared one.
            _ if header.name.eq_ignore_ascii_case("set-cookie") => !lines.iter().any(|it| fits(it)),
            _ => !fits(&lines.join(", ")) && !lines.iter().all(|it| fits(it)),
        }
    };
    declared
        .into_iter()
        .find(is_wrong)
        .map(|header| (header, subject.outcome().header(&header.name)))
}

/// Whether any reading of the text fits: a string, a number or boolean, or a list of either.
fn fits(subject: &Subject, header: &Parameter, text: &str) -> bool {
    let schemas = &subject.api.schemas;
    let fits = |value: Value| schemas.fits(header.schema, &value, Direction::Reply).unwrap_or(true);
    let typed = |text: &str| {
        let number = text.parse::<i64>().map(Value::from).ok();
        number.or_else(|| serde_json::from_str(&text.to_lowercase()).ok()).unwrap_or(text.into())
    };
    let items = || text.split(',').map(str::trim).filter(|item| !item.is_empty());
    schemas.shape(header.schema).main_type == Some(Type::Object)
        || header.media_type.is_some()
        || fits(text.into())
        || fits(typed(text))
        || fits(items().collect())
        || fits(items().map(typed).collect())
}
