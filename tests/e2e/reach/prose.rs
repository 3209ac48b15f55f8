//! Rules that only a description or a refusal states.

use serde_json::{Value, json};

use super::{is_repaired, object, reaches_all, text};
use crate::support::{Reply, body, keyed, operation};

/// The server never says what is wrong, and the first request must do.
#[track_caller]
fn is_read(kind: &str, description: &str, accepts: fn(&Value) -> bool) {
    let field = json!({"type": kind, "description": description});
    let order = json!({"type": "object", "required": ["grade"], "properties": {"grade": field}});
    reaches_all(json!({"/orders": {"post": body(order)}}), 1, move |request| {
        Reply::empty(if accepts(&request.json()["grade"]) { 201 } else { 400 })
    });
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[test]
fn allowed_values_are_read_from_a_description() {
    for description in [
        "How fine it is. One of: `coarse`, `silky`.",
        "Allowed values are coarse, silky or gritty. See the guide.",
        "Either \"coarse\" or \"silky\"",
        "How fine it is (coarse|silky)",
        "The grade:\n\n* `coarse` - for walls\n* `silky` - for doors",
        "How fine it is, e.g. silky",
    ] {
        is_read("string", description, |it| ["coarse", "silky", "gritty"].contains(&word(it)));
    }
    is_read("integer", "Valid values: 120, 240, 480", |it| [120, 240, 480].iter().any(|n| it == n));
}

#[test]
fn bounds_lengths_and_patterns_are_read_from_a_description() {
    is_read("integer", "In grams, between 5000 and 6000.", |it| {
        (5000..=6000).contains(&it.as_i64().unwrap_or(0))
    });
    is_read("integer", "Must be at least 1,500.", |it| it.as_i64() >= Some(1500));
    is_read("string", "At least 20 characters long.", |it| word(it).len() >= 20);
    is_read("string", "Exactly 6 digits", |it| {
        word(it).len() == 6 && word(it).parse::<u32>().is_ok()
    });
    is_read("string", "Must match `^G-[0-9]{2}$`.", |it| word(it).starts_with("G-"));
    is_read("string", "It must start with `gr_`.", |it| word(it).starts_with("gr_"));
    is_read("string", "How long to keep it, such as 30s or 5m.", |it| word(it) == "30s");
}

#[test]
fn one_of_two_members_is_sent_where_a_description_asks_for_it() {
    for (at, description) in [
        ("/description", "Places an order. Exactly one of `fax` or `telex` must be given."),
        ("/description", "Either fax or telex is required."),
        (
            "/requestBody/content/application~1json/schema/description",
            "Provide either fax or telex, not both.",
        ),
    ] {
        let mut post = object(json!({"note": text(), "fax": text(), "telex": text()}));
        let (holder, name) = at.rsplit_once('/').unwrap();
        post.pointer_mut(holder).unwrap()[name] = description.into();
        reaches_all(json!({"/orders": {"post": post}}), 1, |request| {
            let has = |name: &str| request.json()[name].is_string();
            Reply::empty(if has("fax") != has("telex") { 201 } else { 400 })
        });
    }
}

#[test]
fn a_refusal_may_name_a_member_of_an_object_that_was_not_sent() {
    let filler = || json!({"type": "object", "properties": {"a": text(), "b": text()}});
    let run = json!({"type": "object", "properties": {"batchCode": text(), "shift": text()}});
    is_repaired(json!({"x": filler(), "y": filler(), "run": run, "z": filler()}), |sent| {
        let is_right = sent["run"]["batchCode"].is_string() && sent["x"].is_null();
        (!is_right).then(|| json!({"message": "BatchCode is not set on request."}))
    });
}

#[test]
fn undeclared_members_are_supplied_by_their_paths_and_several_at_once() {
    is_repaired(json!({"note": text()}), |sent| {
        let names = ["alpha", "beta", "gamma", "delta"];
        let said = "missing required fields: alpha, beta, gamma and delta";
        names.iter().any(|it| sent[it].is_null()).then(|| json!({"error": said}))
    });
    is_repaired(json!({"note": text()}), |sent| {
        let said = "spec.limits.cores: Required value";
        sent["spec"]["limits"]["cores"].is_null().then(|| json!({"message": said}))
    });
}

#[test]
fn a_refusal_may_know_the_field_only_by_its_value() {
    is_repaired(json!({"event": text(), "note": text()}), |sent| {
        let said = format!("invalid value for int64 type: \"{}\"", word(&sent["event"]));
        word(&sent["event"]).parse::<i64>().is_err().then(|| json!({"message": said}))
    });
    is_repaired(json!({"pause": text(), "note": text()}), |sent| {
        let is_right =
            word(&sent["pause"]).trim_end_matches(['s', 'm', 'h']).parse::<u32>().is_ok()
                && word(&sent["pause"]).ends_with(['s', 'm', 'h']);
        let said = format!("time: invalid duration \"{}\"", word(&sent["pause"]));
        (!is_right).then(|| json!({"message": said}))
    });
}

#[test]
fn the_one_value_that_a_refusal_quotes_is_tried() {
    is_repaired(json!({"scheme": text()}), |sent| {
        let said = "Only \"evenSplit\" can be used as the scheme";
        (sent["scheme"] != "evenSplit").then(|| json!({"message": said}))
    });
}

#[test]
fn an_address_whose_host_cannot_be_looked_up_gets_a_reserved_number() {
    let url = json!({"type": "string", "format": "uri"});
    is_repaired(json!({"target": url}), |sent| {
        let said = "Can't resolve hostname example.com";
        (!word(&sent["target"]).contains("//192.0.2.")).then(|| json!({"detail": said}))
    });
}

#[test]
fn the_members_of_an_error_are_not_taken_for_fields() {
    let paths = json!({"/orders": {"post": object(json!({"size": text()}))}});
    let server = reaches_all(paths, 60, |request| match word(&request.json()["size"]) {
        "XL" => Reply::empty(201),
        _ => Reply::json(
            400,
            json!({"outcome": "not done", "problems": ["size must be one of 'XL'"], "hint": {"next": "try again"}}),
        ),
    });
    let meant = server.seen().into_iter().take(8).map(|request| request.json());
    for sent in meant {
        assert!(
            ["outcome", "problems", "hint", "next"].iter().all(|it| sent[it].is_null()),
            "{sent}"
        );
    }
}

#[test]
fn a_member_that_is_asked_for_and_then_unknown_is_given_up() {
    is_repaired(json!({"stop": text()}), |sent| match () {
        () if !sent["Kind"].is_null() => Some(json!({"message": "unknown field \"Kind\""})),
        () => sent["stop"].is_null().then(|| json!({"message": "Kind is required"})),
    });
}

#[test]
fn a_refusal_may_give_a_length_a_notation_a_bare_word_or_a_field_to_repeat() {
    fn complaint(field: &str, is_right: bool, said: &str) -> Option<Value> {
        (!is_right).then(|| json!({"errors": {field: [said]}}))
    }
    is_repaired(json!({"pin": text()}), |sent| {
        complaint(
            "pin",
            word(&sent["pin"]).len() == 17,
            "is the wrong length (should be 17 characters)",
        )
    });
    is_repaired(json!({"opens": text()}), |sent| {
        let is_right =
            jiff::civil::DateTime::strptime("%d/%m/%Y %H:%M", word(&sent["opens"])).is_ok();
        complaint("opens", is_right, "The opens field must match the format d/m/Y H:i.")
    });
    is_repaired(json!({"sort": text()}), |sent| {
        complaint("sort", sent["sort"] == "Gadget", "Invalid value: must be Gadget")
    });
    is_repaired(json!({"motto": text(), "motto_confirmation": text()}), |sent| {
        let is_repeated = sent["motto"] == sent["motto_confirmation"];
        complaint("motto", sent["motto"].is_string(), "can't be blank").or(complaint(
            "motto_confirmation",
            is_repeated,
            "doesn't match Motto",
        ))
    });
}

#[test]
fn encoded_data_is_no_reference_to_a_resource_of_its_name() {
    is_read("string", "A JSON object with the details", |it| word(it).starts_with('{'));
    let content = json!({"type": "string", "description": "It must be base64 encoded"});
    let file =
        json!({"type": "object", "required": ["content"], "properties": {"content": content}});
    let item = keyed(&["path"], "string", json!({"post": body(file)}));
    let paths = json!({"/contents": {"get": operation()}, "/contents/{path}": item});
    reaches_all(paths, 2, |request| match word(&request.json()["content"]).len() {
        0 => Reply::json(200, json!([{"name": "a.txt"}])),
        length => Reply::empty(if length % 4 == 0 { 201 } else { 400 }),
    });
}
