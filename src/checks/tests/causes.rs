use std::collections::BTreeSet;

use super::*;

/// The id of a 500's cause, from a judge that has seen nothing else.
fn id(sent: &str, body: &str) -> String {
    let judgement = Bench::new(json!({})).judge(sent, reply(500, "text/plain", body));
    judgement.faults[0].cause.id.clone()
}

#[test]
fn echoed_input_does_not_split_a_cause() {
    let long = "ab".repeat(5000);
    let sent = [
        "qwxzrtplk",
        "",
        "7",
        "-1.5e9",
        "two words",
        "it's",
        "a\"b",
        "\0",
        "日本語",
        "../x",
        &long,
    ];
    let wordings: [fn(&str) -> String; 5] = [
        |value| format!("For input: &quot;{}&quot;", quick_xml::escape::escape(value)),
        |value| format!("no user named {value}"),
        |value| json!({"message": format!("cannot parse \"{value}\" as a date")}).to_string(),
        |value| {
            json!({"error": {"detail": format!("bad value: {value:?}, try again")}}).to_string()
        },
        |value| {
            json!({"error": "Server Error", "path": format!("/a/{value}"), "input": value})
                .to_string()
        },
    ];
    for wording in wordings {
        for value in sent {
            assert_eq!(
                id(value, &wording(value)),
                id("plain", &wording("plain")),
                "{}",
                wording(value)
            );
        }
    }
}

#[test]
fn ids_times_and_counts_do_not_split_a_cause() {
    let first = "row 17 of 1b4e28ba-2fa1-41d2-883f-0016d3cca427 failed at 2027-01-01T04:00:00Z";
    let second = "row 5 of abcdefab-beef-4ace-babe-7ca8ce9d01f3 failed at 2027-03-09T11:59:30.123Z";
    assert_eq!(id("", first), id("", second));
}

#[test]
fn a_quoted_statement_neither_splits_a_cause_nor_hides_its_reason() {
    let columns = |count| vec!["\"column\""; count].join(", ");
    let failed = |count, why| id("", &format!("insert into \"t\" ({}) - {why}", columns(count)));
    assert_eq!(failed(1, "too long"), failed(60, "too long"));
    assert_ne!(failed(60, "not unique"), failed(60, "too long"));
}

#[test]
fn two_bugs_in_one_operation_stay_two() {
    let messages = [
        "Cannot read properties of undefined (reading 'map')",
        "Cannot read properties of undefined (reading 'length')",
        "value out of range for int32",
        "division by zero",
        "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'name'",
        "Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: empty",
    ];
    let ids: BTreeSet<_> = messages.iter().map(|message| id("a", message)).collect();
    assert_eq!(ids.len(), messages.len());
}

#[test]
fn replies_off_schema_are_grouped_by_the_place_in_the_schema() {
    let item = json!({"properties": {"a": {"maxLength": 1}, "b": {"maxLength": 1}}});
    let mut bench = Bench::of_schema(json!({"items": item}));
    let mut number = |body| bench.judge("", json_reply(200, body)).faults[0].cause.number;
    assert_eq!(number(json!([{"a": "xx"}])), number(json!([{}, {"a": "yyy"}])));
    assert_ne!(number(json!([{"a": "xx"}])), number(json!([{"b": "xx"}])));
}

#[test]
fn ever_new_messages_make_a_bounded_number_of_causes() {
    let mut bench = Bench::new(json!({}));
    let mut rng = fastrand::Rng::with_seed(1);
    let words = ["disk", "lock", "full", "stale", "row", "index", "queue", "late"];
    let mut firsts = 0;
    for _ in 0..2000 {
        let message = [(); 5].map(|()| words[rng.usize(..words.len())]).join(" ");
        firsts += usize::from(bench.judge("", reply(500, "", &message)).faults[0].is_first);
    }
    assert_eq!(firsts, 26);
}

/// Users' baselines hold these ids. Each row takes another way through reading and scrubbing.
#[test]
fn a_causes_id_is_the_same_in_every_version() {
    let long = ["the disk is full and"; 30].join(" ");
    let rows = [
        ("", "division by zero", "F100-d0ca7ddc"),
        ("", "", "F100-8df4755b"),
        ("", &long, "F100-d04d3c01"),
        ("walnut", "no shelf called walnut, nor WALNUT", "F100-ad9fbdf7"),
        ("on", "switch on failed for mode=on", "F100-7baec5ab"),
        ("日本語", "cannot store 日本 here", "F100-79c73c46"),
        ("", "column 'title' can't hold 'x!' or \"null\"", "F100-a3ac1eef"),
        ("", "int64 overflow in row 17 at ab12 on 2027-01-01", "F100-f6af76c6"),
        ("", "no row abcdefab-beef-4ace-babe-7ca8ce9d01f3 left", "F100-9cad4745"),
        ("", r#"insert into "t" ("a", "b") - value too long"#, "F100-4423c5cd"),
        ("", "UPDATE t SET a = b - check failed", "F100-bd7a3152"),
        ("", "not null violated [SQL: INSERT INTO t (a) VALUES (?)]", "F100-a913bbdd"),
        ("", "cannot save {'a': 'b'} twice", "F100-dd216918"),
        (
            "",
            "Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'name'",
            "F100-d5e4580f",
        ),
        ("", "NullPointerException: owner\n\tat a.B.c(B.java:1)", "F100-c8cfcb99"),
        ("", "<html><style>p {}</style><h1>Oops &amp; sorry</h1><br>try later", "F100-e08dafde"),
        (
            "",
            r#"{"error": "Broken", "message": "Broken", "path": "/a", "cause": "disk"}"#,
            "F100-561e80ac",
        ),
        (
            "",
            r#"{"detail": [{"loc": ["body", "age"], "msg": "too old"}, {"msg": "b"}]}"#,
            "F100-134822ec",
        ),
        ("", r#"{"age": ["Must be positive."], "traceId": "abc"}"#, "F100-58c1098c"),
        (
            "",
            r#"{"type": "https://a.test/e", "title": "Lost", "rootException": "Gone"}"#,
            "F100-fed09a3b",
        ),
    ];
    let found = rows.map(|(sent, body, _)| id(sent, body));
    assert_eq!(found, rows.map(|(.., id)| id));
}
