//! `junit.xml`: a test case for each operation. A bug fails only that of its steps, so it counts once.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use rustc_hash::FxHashMap;

use super::{commands, headline};
use crate::report::Verdict;
use crate::report::model::{BugRow, OperationRow, Report, State};
use crate::report::screen::counted;
use crate::text::printable;

struct Case {
    name: String,
    class: String,
    seconds: f64,
    /// `failure`, `error` or `skipped`, with its message and its text.
    result: Option<(&'static str, String, String)>,
    output: String,
}

pub fn write(report: &Report, to: &mut impl Write) -> io::Result<()> {
    let mut bugs = FxHashMap::<&str, Vec<&BugRow>>::default();
    report.bugs.iter().for_each(|bug| bugs.entry(&bug.operations[0]).or_default().push(bug));
    let case = |row: &OperationRow| {
        case(report, row, bugs.get(&*row.operation).map_or(&[], Vec::as_slice))
    };
    let cases: Vec<Case> = report.operations.iter().map(case).chain(whole_run(report)).collect();
    let with = |tag| {
        let results = cases.iter().filter_map(|case| case.result.as_ref());
        results.filter(|result| result.0 == tag).count().to_string()
    };
    let totals = [
        ("tests", cases.len().to_string()),
        ("failures", with("failure")),
        ("errors", with("error")),
        ("time", format!("{:.3}", report.totals.elapsed.0.as_secs_f64())),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut xml = Writer::new_with_indent(to, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites =
        xml.create_element("testsuites").with_attribute(("name", &*legal(&report.tool.name)));
    suites.with_attributes(totals()).write_inner_content(|xml| {
        let started = report.timeline.started_at.0.strftime("%Y-%m-%dT%H:%M:%S").to_string();
        xml.create_element("testsuite")
            .with_attribute(("name", &*legal(&report.api.title)))
            .with_attributes(totals())
            .with_attributes([("skipped", &*with("skipped")), ("timestamp", &*started)])
            .write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, case)))?;
        Ok(())
    })?;
    writeln!(xml.into_inner())
}

fn case(report: &Report, row: &OperationRow, bugs: &[&BugRow]) -> Case {
    let (failing, others): (Vec<&BugRow>, Vec<_>) =
        bugs.iter().partition(|bug| report.is_failed_by(bug));
    let skipped =
        |why: &str| Some(("skipped", row.reason.as_deref().unwrap_or(why).into(), String::new()));
    let result = match (failing.first(), row.state) {
        (Some(worst), _) => Some(("failure", headline(worst), account(&failing))),
        (None, State::Tested) => None,
        (None, State::LeftAloneByThePlan) => skipped("left alone by the plan"),
        (None, State::OutOfFocus) => skipped("out of focus"),
        (None, _) => skipped("it got no request"),
    };
    let unreached = row.state == State::Tested && !row.reached;
    Case {
        name: row.operation.clone(),
        class: row.route(),
        seconds: row.mean_response_time.0.as_secs_f64() * row.requests as f64,
        result,
        output: [if unreached { "It never answered 2xx.\n" } else { "" }, &account(&others)]
            .concat(),
    }
}

/// A run can fail with no operation to blame, and must not then show as all green.
fn whole_run(report: &Report) -> Option<Case> {
    let is_told = matches!(report.verdict, Verdict::ErrorsFound | Verdict::FailedOnWarnings);
    (!is_told && !report.verdict.is_a_pass()).then(|| Case {
        name: "the run as a whole".to_owned(),
        class: report.tool.name.clone(),
        seconds: 0.0,
        result: Some((
            "error",
            report.verdict.meaning().into(),
            report
                .troubles()
                .map(str::to_owned)
                .chain(report.unchecked())
                .collect::<Vec<_>>()
                .join("\n"),
        )),
        output: String::new(),
    })
}

fn account(bugs: &[&BugRow]) -> String {
    let lines = bugs.iter().flat_map(|bug| {
        let known = if bug.known { "known " } else { "" };
        let count = format!("{}; {known}bug {}", counted(bug.count, "time"), bug.id);
        let details = bug.details.iter().map(|detail| format!("- {}", printable(detail)));
        [headline(bug), count]
            .into_iter()
            .chain(details)
            .chain(commands(&bug.steps))
            .chain([String::new()])
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn write_case(xml: &mut Writer<impl Write>, case: &Case) -> io::Result<()> {
    let text = |lines: &str| lines.lines().map(legal).collect::<Vec<_>>().join("\n");
    xml.create_element("testcase")
        .with_attributes([("name", &*legal(&case.name)), ("classname", &*legal(&case.class))])
        .with_attribute(("time", &*format!("{:.3}", case.seconds)))
        .write_inner_content(|xml| {
            if let Some((tag, message, account)) = &case.result {
                let result = xml.create_element(*tag).with_attribute(("message", &*legal(message)));
                result.write_text_content(BytesText::new(&text(account)))?;
            }
            if !case.output.is_empty() {
                let output = xml.create_element("system-out");
                output.write_text_content(BytesText::new(&text(&case.output)))?;
            }
            Ok(())
        })?;
    Ok(())
}

/// XML has no way to write control characters, or these two.
fn legal(line: &str) -> String {
    printable(line).replace(['\u{fffe}', '\u{ffff}'], "?")
}
