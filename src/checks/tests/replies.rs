use super::*;
use crate::steering::OperationSteering;

const NONE: [u16; 0] = [];

fn anything() -> Value {
    json!({"default": {"description": "", "content": {"*/*": {}}}})
}

#[test]
fn a_server_error_is_a_fault_even_if_it_is_declared() {
    let mut bench = Bench::new(anything());
    for (status, codes) in
        [(500, &[100][..]), (501, &[205]), (503, &[121]), (599, &[121]), (600, &[])]
    {
        assert_eq!(bench.codes(bare(status)), codes, "{status}");
    }
}

#[test]
fn only_waiting_for_the_reply_is_a_timeout() {
    let mut bench = Bench::new(anything());
    let failed = |awaited| Outcome::Failed {
        reason: "".into(),
        timed_out_waiting_for: awaited,
        connected: true,
    };
    assert_eq!(bench.codes(failed(Some(Awaited::Reply))), [312]);
    assert_eq!(bench.codes(failed(Some(Awaited::Connection))), NONE);
    assert_eq!(bench.codes(failed(None)), NONE);
}

#[test]
fn a_status_is_declared_by_its_code_or_its_range() {
    let mut bench = Bench::new(json!({"200": {"description": ""}, "4XX": {"description": ""}}));
    assert_eq!(bench.codes(bare(429)), NONE);
    assert_eq!(bench.codes(bare(201)), [920]);
    assert_eq!(bench.codes(bare(500)), [100]);
    assert_eq!(Bench::new(json!({})).unjudged(bare(200)), [(920, "noReplyDeclared")]);
}

#[test]
fn a_media_type_matches_without_its_case_and_parameters_or_by_a_range() {
    let content = json!({"application/json": {}, "text/*": {}});
    let mut bench = Bench::new(json!({"200": {"description": "", "content": content}}));
    assert_eq!(bench.codes(reply(200, "Application/JSON; charset=utf-8", "1")), NONE);
    assert_eq!(bench.codes(reply(200, "text/csv", "1")), NONE);
    assert_eq!(bench.codes(reply(200, "image/png", "")), NONE);
    assert_eq!(bench.codes(reply(200, "application/problem+json", "1")), [921]);
    assert_eq!(bench.codes(reply(200, "", "1")), [921]);
}

#[test]
fn a_reply_is_off_schema_but_not_for_a_format_a_write_only_member_or_a_nullable_enum() {
    let mut bench = Bench::of_schema(json!({"required": ["id", "pin"], "properties": {
        "id": {"type": "string", "format": "uuid"},
        "pin": {"type": "string", "writeOnly": true},
        "state": {"type": "string", "enum": ["on"], "nullable": true},
    }}));
    assert_eq!(bench.codes(json_reply(200, json!({"id": "no uuid", "state": null}))), NONE);
    assert_eq!(bench.codes(json_reply(200, json!({"id": 1}))), [200]);
    assert_eq!(bench.codes(reply(200, "application/json", "{\"id\":")), [200]);
}

#[test]
fn a_body_that_cannot_be_judged_is_counted_and_is_no_fault() {
    let mut bench = Bench::of_schema(json!({"type": "object"}));
    let mut cut = response(200, "application/json", "{\"a\":");
    cut.body.as_mut().unwrap().wire_length = Some(99);
    assert_eq!(bench.unjudged(Outcome::Answered(cut)), [(200, "cutShort")]);
    assert_eq!(
        bench.unjudged(reply(200, "application/json; charset=latin1", "1")),
        [(200, "notUtf8")]
    );
    assert_eq!(
        bench.unjudged(reply(200, "application/json", "{\"a\": REDACTED-AUTH}")),
        [(200, "keyHidden")]
    );
    let deep = "[".repeat(1000) + &"]".repeat(1000);
    assert_eq!(bench.unjudged(reply(200, "application/json", &deep)), [(200, "shapeUnusable")]);

    let mut bench = Bench::of_schema(json!({"$ref": "#/components/schemas/Missing"}));
    assert_eq!(bench.unjudged(json_reply(200, json!(1))), [(200, "shapeUnusable")]);
    let mut bench = Bench::new(json!({"200": {"description": ""}}));
    let reasons = [(200, "noShapeDeclared"), (921, "noContentTypeDeclared")];
    assert_eq!(bench.unjudged(json_reply(200, json!(1))), reasons);
}

#[test]
fn what_a_mask_could_have_caused_is_passed() {
    let mut bench = Bench::of_schema(
        json!({"properties": {"key": {"maxLength": 4}, "n": {"type": "integer"}}}),
    );
    assert_eq!(bench.codes(json_reply(200, json!({"key": "REDACTED-AUTH"}))), NONE);
    assert_eq!(bench.codes(json_reply(200, json!({"key": "REDACTED-AUTH", "n": "1"}))), [200]);
}

#[test]
fn a_stack_trace_is_a_fault_in_an_error_and_data_in_a_success() {
    let mut bench = Bench::new(anything());
    for trace in [
        "java.lang.Error\n\tat shop.Cart.add(Cart.java:41)",
        "TypeError: x\n    at add (/srv/cart.js:4:17)",
        "Traceback (most recent call last):\n  File \"/srv/cart.py\", line 4, in add",
        "panic: x\n\ngoroutine 7 [running]:",
        "   at Shop.Cart.Add() in C:\\src\\Cart.cs:line 41",
        "app/cart.rb:4:in `add'",
        "#0 /srv/cart.php(4): add()",
    ] {
        assert_eq!(bench.codes(json_reply(400, json!({"error": trace}))), [309], "{trace}");
        assert_eq!(bench.codes(reply(400, "text/plain", trace)), [309], "{trace}");
        assert_eq!(bench.codes(json_reply(200, json!({"log": trace}))), NONE);
    }
    assert_eq!(
        bench.codes(reply(400, "text/plain", "error at /items/0, line 3, at 10:15:30")),
        NONE
    );
}

#[test]
fn a_write_only_value_is_a_fault_unless_it_is_blanked() {
    let mut bench =
        Bench::of_schema(json!({"items": {"properties": {"pin": {"writeOnly": true}}}}));
    assert_eq!(bench.codes(json_reply(200, json!([{}, {"pin": "4711"}]))), [924]);
    for blank in [json!(null), json!(""), json!("********"), json!("[hidden]")] {
        assert_eq!(bench.codes(json_reply(200, json!([{"pin": blank}]))), NONE);
    }
}

#[test]
fn a_header_is_read_as_its_declared_type() {
    let mut bench = Bench::new(json!({"200": {"description": "", "headers": {
        "X-Left": {"required": true, "schema": {"type": "integer", "minimum": 0}},
        "X-Ids": {"schema": {"type": "array", "items": {"type": "integer"}}},
    }}}));
    let mut codes = |headers: &[(&'static str, &str)]| {
        let headers =
            headers.iter().map(|&(name, value)| Header { name: name.into(), value: value.into() });
        bench.codes(Outcome::Answered(Response {
            headers: headers.collect(),
            ..response(200, "", "")
        }))
    };
    assert_eq!(codes(&[("x-left", "3"), ("x-ids", "1, 2")]), NONE);
    assert_eq!(codes(&[]), [925]);
    assert_eq!(codes(&[("x-left", "-1")]), [925]);
    assert_eq!(codes(&[("x-left", "3"), ("x-ids", "1, b")]), [925]);
}

#[test]
fn an_api_wide_fault_is_off_by_default_and_is_said_once() {
    for (status, body, codes) in [
        (700, "", &[101][..]),
        (201, "", &[103]),
        (204, "x", &[105]),
        (413, "", &[106]),
        (415, "", &[107]),
        (401, "", &[109, 202]),
        (405, "", &[110]),
        (205, "x", &[111]),
        (426, "", &[112]),
    ] {
        assert_eq!(Bench::new(anything()).codes(reply(status, "text/plain", body)), NONE);
        let mut settings = Settings::default();
        settings.checks.framework_habits = true;
        let mut bench = Bench::with(anything(), settings, Steering::default());
        assert_eq!(bench.codes(reply(status, "text/plain", body)), codes);
        assert_eq!(bench.codes(reply(status, "text/plain", body)), NONE);
    }
}

#[test]
fn an_operations_own_switch_wins_over_the_settings() {
    let checks = vec![("internalServerError".to_owned(), false), ("slowReply".to_owned(), true)];
    let operations = vec![OperationSteering { checks, ..Default::default() }];
    let steering = Steering { operations, ..Steering::default() };
    assert_eq!(Bench::with(anything(), Settings::default(), steering).codes(bare(500)), [927]);
}
