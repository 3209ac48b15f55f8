//! What a sound API answers, for each kind of fault that carries no claim of its own.

use std::sync::Arc;

use serde_json::Value;

use super::builder::{Builder, COPIES};
use super::model::*;
use super::{rules, values};
use crate::checks::rules::compare::{self, BodyField};
use crate::checks::*;
use crate::document::{Method, media_type, pointer_step};
use crate::exchange::{Exchange, Place, Signed, is_gateway_error};
use crate::report::model::BugRow;
use crate::schema::SchemaRule;

/// With these, a request did not get as far as the bug.
const TURNED_AWAY: &str = "401 403 429";
const NO_VERDICT: &str = "000 401 429 5xx";

pub fn add(builder: &mut Builder, bug: &BugRow) -> Result<(), Gap> {
    builder.send_all()?;
    let shown = builder.shown.clone();
    let Some(last) = shown.last() else { return Ok(()) };
    let status = last.status().unwrap_or_default();
    let mut judge = |right: &str, untelling: &str, wrong: &str| {
        builder.assert_status(last, Statuses::any(right), untelling, wrong)
    };
    match bug.code {
        INTERNAL_SERVER_ERROR
        | OTHER_SERVER_ERROR
        | NOT_IMPLEMENTED
        | NO_REPLY_IN_TIME
        | CONNECTION_DROPPED
        | SLOW_REPLY
        | API_WENT_DOWN => crash(builder, bug, last),
        INVALID_DATA_ACCEPTED if last.case().mutation.is_none() => stored(builder, &shown),
        INVALID_DATA_ACCEPTED => {
            judge("4xx", "000 401 403 404 429 5xx", "the invalid request is accepted")
        }
        VALID_INPUT_REFUSED => judge("2xx", NO_VERDICT, "the valid request is refused"),
        AUTH_NOT_ENFORCED => judge("3xx 401 403", "000 404 429 5xx", "it is served all the same"),
        WRONG_PARENT => judge("4xx", NO_VERDICT, "it is served under another parent"),
        DELETED_BUT_READABLE => {
            judge("4xx", NO_VERDICT, "the deleted resource can still be read")?;
            builder.settle_before(last)
        }
        CREATED_BUT_NOT_FOUND | DEAD_LOCATION => {
            judge("2xx", NO_VERDICT, "the new resource is not found")?;
            builder.settle_before(last)
        }
        UNDECLARED_STATUS_CODE => {
            let declared =
                builder.row(last)?.declared_statuses.iter().map(|it| it.status.to_lowercase());
            let is_status =
                |it: &String| it.len() == 3 && it.bytes().all(|it| b"0123456789x".contains(&it));
            let declared = declared.filter(is_status).collect::<Vec<_>>().join(" ");
            builder.caution(BY_THE_DOCUMENT.to_owned());
            builder.assert_status(
                last,
                Statuses::any(&declared),
                "000",
                "the status is not declared",
            )
        }
        NO_CHALLENGE | NO_ALLOW | NO_UPGRADE => {
            let name = [(NO_CHALLENGE, "WWW-Authenticate"), (NO_ALLOW, "Allow")];
            let name = name.iter().find(|it| it.0 == bug.code).map_or("Upgrade", |it| it.1);
            of_the_reply(builder, last, has_header(name), &format!("the reply lacks {name}"))
        }
        NON_STANDARD_STATUS..=NOT_MODIFIED_ON_WRITE | RESET_WITH_BODY | NOT_ACCEPTABLE => {
            let right = Statuses::none(&format!("{status:03}"));
            builder.assert_status(last, right, NO_VERDICT, &format!("it is answered {status}"))
        }
        STACK_TRACE => {
            let frame = bug.details.first().ok_or("the report lacks the stack trace")?;
            builder.step(last)?.needs = Some(Statuses::none(&format!("000 {TURNED_AWAY}")));
            builder.assert(
                last,
                Assertion::BodyLacks(with_any_numbers(frame)),
                "it shows a stack trace",
            )
        }
        REPLY_OFF_SCHEMA | UNDECLARED_CONTENT_TYPE | HEADER_OFF_SCHEMA | WRITE_ONLY_RETURNED => {
            builder.caution(BY_THE_DOCUMENT.to_owned());
            let assertion = promised(builder, bug, last).ok_or(
                "the report has no simple rule for the part of the document that it breaks",
            )?;
            of_the_reply(builder, last, assertion, &bug.summary)
        }
        SHARED_BETWEEN_USERS | OTHER_USERS_DATA => other_user(builder, &shown),
        REFUSED_WRITE_APPLIED | PARTIAL_PUT | PUT_NOT_IDEMPOTENT | READ_ONLY_SET => {
            of_fields(builder, bug, &shown)
        }
        BROKEN_RULE if let Some(rule) = &bug.broken_rule => rules::add_rule(builder, rule, last),
        PLUGIN_OBJECTED => Err("only the plugin that found it can judge it".to_owned()),
        code => Err(format!("no test is known for a fault of the kind F{code}")),
    }
}

const BY_THE_DOCUMENT: &str =
    "It holds the API to the document as that was; if you mend the document, delete it";

fn crash(builder: &mut Builder, bug: &BugRow, last: &Exchange) -> Result<(), Gap> {
    let is_gateways = last.status().is_some_and(is_gateway_error) || bug.code == API_WENT_DOWN;
    let turned_away = if last.case().signed.is_usual() { TURNED_AWAY } else { "429" };
    let untelling = format!("{turned_away}{}", if is_gateways { "" } else { " 502 503 504" });
    let answered = Statuses::none("000 5xx");
    builder.assert_status(last, answered.clone(), &untelling, "the API fails on this request")?;
    let step = builder.step(last)?;
    if matches!(bug.reproduces, Reproduces::OnlyConcurrently | Reproduces::NotAgain) {
        step.sending = Sending::Together(COPIES);
    }
    let (request, is_once) = (step.request.clone(), matches!(step.sending, Sending::Once));
    // What took a duplicate in the run is the first of its kind on a fresh server.
    let may_be_a_duplicate = last.interaction.request.method == Method::Post
        && last.status() == Some(500)
        && last.case().mutation.is_none();
    if may_be_a_duplicate && is_once {
        let again = builder.add(request.clone(), format!("POST {}: the same again", request.path));
        again.needs = Some(Statuses::none(&untelling));
        let wrong = "the API fails when this request is repeated".to_owned();
        again.assertions.push((Assertion::Status(answered.clone()), wrong));
    }
    if let Some(read) = builder.plain_read(&request).filter(|_| bug.code == API_WENT_DOWN) {
        let about = format!("GET {}: the API is still up", read.path);
        let step = builder.add(read, about);
        step.pause = 1;
        step.assertions.push((Assertion::Status(answered), "the API is down".to_owned()));
    }
    Ok(())
}

/// It says something only of a reply with the status that the run saw.
fn of_the_reply(
    builder: &mut Builder,
    reply: &Exchange,
    assertion: Assertion,
    wrong: &str,
) -> Result<(), Gap> {
    let status = format!("{:03}", reply.status().unwrap_or_default());
    builder.step(reply)?.needs = Some(Statuses::any(&status));
    builder.assert(reply, assertion, wrong)
}

fn has_header(name: &str) -> Assertion {
    Assertion::HeaderMatches(name.to_owned(), ".".to_owned())
}

/// Only with letters, digits and `.`, which mean the same in every dialect and need no escape.
fn literal_pattern(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), ".")
}

/// Its lines move as the code changes.
fn with_any_numbers(frame: &str) -> String {
    let pattern = literal_pattern(frame);
    let words = pattern.split(|letter: char| letter.is_ascii_digit()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join("[0-9]+")
}

fn promised(builder: &Builder, bug: &BugRow, reply: &Exchange) -> Option<Assertion> {
    let cause = builder.report.causes.iter().find(|it| Some(&it.id) == bug.causes.first())?;
    let promise = cause.promise.clone().or_else(|| {
        let name = bug.summary.split('"').nth(1).filter(|_| bug.code == WRITE_ONLY_RETURNED)?;
        let holder = pointer_to(reply.json()?, &|member, it| member == name && !it.is_null())?;
        let at = holder.rsplit_once('/')?.0.to_owned();
        Some(Promise::Value { at, rule: SchemaRule::Lacks(name.to_owned()) })
    });
    Some(match promise? {
        Promise::Json => Assertion::IsJson,
        Promise::Header(name) => has_header(&name),
        Promise::MediaTypes(declared) => {
            let fixed = |it: &String| {
                literal_pattern(media_type::essence(it).split('*').next().unwrap_or(it))
            };
            let all = declared.iter().map(fixed).collect::<Vec<_>>().join("|").to_lowercase();
            Assertion::HeaderMatches("Content-Type".to_owned(), format!("^({all})"))
        }
        Promise::Value { at, rule } => {
            let mut path = Path::of(&at, reply.json()).at_any(&Key::Each);
            let is_of_object = matches!(rule, SchemaRule::Has(_) | SchemaRule::Lacks(_));
            let member = match path.0.pop_if(|last| matches!(last, Key::Member(_)) && !is_of_object)
            {
                Some(Key::Member(name)) => Some(name),
                _ => None,
            };
            let recorded = reply.json().and_then(|json| json.pointer(&at));
            Assertion::Every { path, member, rule, recorded: recorded.cloned().unwrap_or_default() }
        }
    })
}

/// Of the first value that is wanted, given its member's name. An array's items have none.
fn pointer_to(json: &Value, is_wanted: &impl Fn(&str, &Value) -> bool) -> Option<String> {
    let members =
        json.as_object().into_iter().flatten().map(|(name, it)| (&**name, pointer_step(name), it));
    let items = json
        .as_array()
        .into_iter()
        .flatten()
        .zip(0_usize..)
        .map(|(it, at)| ("", at.to_string().into(), it));
    members.chain(items).find_map(|(name, step, value)| match is_wanted(name, value) {
        true => Some(format!("/{step}")),
        false => pointer_to(value, is_wanted).map(|below| format!("/{step}{below}")),
    })
}

/// The write is refused, or else the invalid value is not served back.
fn stored(builder: &mut Builder, shown: &[Arc<Exchange>]) -> Result<(), Gap> {
    let lacking = "the report does not show where the value is served back";
    let [.., write, read] = shown else { return Err(lacking.to_owned()) };
    let (name, value) = stored::invalid_value(write).ok_or(lacking)?;
    let served =
        read.json().and_then(|json| pointer_to(json, &|it, shown| it == name && shown == value));
    let Some(pointer) = served else {
        // With a long value, the reply was cut before it.
        builder.test.steps.pop();
        builder.step(write)?.takes.clear();
        builder.step(write)?.passes_on = None;
        let untelling = "000 401 403 404 429 5xx";
        return builder.assert_status(
            write,
            Statuses::any("4xx"),
            untelling,
            "the invalid value is accepted",
        );
    };
    builder.step(write)?.passes_on = Some(Statuses::any("400 422"));
    let place = write.case().mutation.as_ref().map(|it| &it.place);
    let sent = builder.values.data(write.id(), place, value);
    let at = Source::Body(Path::of(&pointer, read.json()));
    builder.assert(read, Assertion::Unlike(at, sent), "the invalid value is stored and served back")
}

/// A success may concern the other user's own copy, so a write is judged by the owner's read.
fn other_user(builder: &mut Builder, shown: &[Arc<Exchange>]) -> Result<(), Gap> {
    let attempt = shown.iter().rfind(|it| it.case().signed == Signed::AsSecondUser);
    let (attempt, after) = attempt.zip(shown.last()).ok_or("the report lacks one of its steps")?;
    if attempt.id() == after.id() {
        return builder.assert_status(
            attempt,
            Statuses::any("4xx"),
            NO_VERDICT,
            "another user can read it",
        );
    }
    builder.step(attempt)?.needs = Some(Statuses::none(NO_VERDICT));
    if attempt.interaction.request.method == Method::Delete {
        return builder.assert_status(
            after,
            Statuses::any("2xx"),
            NO_VERDICT,
            "another user can delete it",
        );
    }
    let before = &shown[shown.len().saturating_sub(3)];
    let is_changed =
        |it: &BodyField| it.within(after) == Some(it.value) && it.within(before) != Some(it.value);
    let fields = compare::sent(attempt);
    let field =
        fields.iter().find(|it| is_changed(it)).ok_or("the report does not show what changed")?;
    let sent = sent_data(builder, attempt, field);
    builder.assert(
        after,
        Assertion::Differs(Source::Body(path_in(after, field)), sent),
        "another user can change it",
    )
}

fn sent_data(builder: &Builder, write: &Exchange, field: &BodyField) -> Data {
    let place = field.names.iter().fold(Place::body(), |place, name| place.member(&(*name).into()));
    builder.values.data(write.id(), Some(&place), field.value)
}

/// Under the object that a reply may wrap its resource in.
fn path_in(reply: &Exchange, field: &BodyField) -> Path {
    let pointer: String =
        field.names.iter().map(|name| format!("/{}", pointer_step(name))).collect();
    let json = reply.json().filter(|json| json.pointer(&pointer).is_none());
    let mut wrappers = json.and_then(Value::as_object).into_iter().flatten();
    let wrapper = wrappers.find(|(_, inner)| inner.pointer(&pointer).is_some());
    let names =
        wrapper.map(|(name, _)| name.as_str()).into_iter().chain(field.names.iter().copied());
    Path(names.map(|name| Key::Member(name.to_owned())).collect())
}

/// The faults whose details each begin with a field. The steps stand as their rules read them.
fn of_fields(builder: &mut Builder, bug: &BugRow, shown: &[Arc<Exchange>]) -> Result<(), Gap> {
    enum Right<'e> {
        AsIn(&'e Exchange),
        AsSent,
        NotAsSent,
    }
    let (write, read, right) = match (bug.code, shown) {
        (REFUSED_WRITE_APPLIED, [.., before, write, after]) => (write, after, Right::AsIn(before)),
        (PUT_NOT_IDEMPOTENT, [.., first, put, second, _]) => (put, second, Right::AsIn(first)),
        (PARTIAL_PUT, [.., put, _, _, last]) if bug.summary.contains("left out") => {
            (put, last, Right::NotAsSent)
        }
        (PARTIAL_PUT, [.., put, filled, _, _]) => (put, filled, Right::AsSent),
        (READ_ONLY_SET, [.., write, read]) => {
            builder.step(write)?.passes_on = Some(Statuses::any("400 422"));
            (write, read, Right::NotAsSent)
        }
        _ => return Err("the report lacks one of its steps".to_owned()),
    };
    let mut fields = compare::sent(write);
    if bug.code == PUT_NOT_IDEMPOTENT {
        fields = compare::shown(read).unwrap_or_default();
    }
    fields
        .retain(|field| bug.details.iter().any(|it| it.starts_with(&format!("{} ", field.path()))));
    fields.first().ok_or("the report does not show which field is wrong")?;
    for field in &fields {
        let (at, name) = (Source::Body(path_in(read, field)), field.path());
        let (assertion, wrong) = match right {
            Right::AsIn(before) => {
                let path = path_in(before, field);
                let old = values::kept(builder, before, path.clone(), &name)?;
                (Assertion::Same(Source::Body(path), old), "has changed")
            }
            Right::AsSent => {
                (Assertion::Same(at, sent_data(builder, write, field)), "is not as sent")
            }
            Right::NotAsSent => {
                (Assertion::Differs(at, sent_data(builder, write, field)), "holds what was sent")
            }
        };
        builder.assert(read, assertion, &format!("{name} {wrong}"))?;
    }
    Ok(())
}
