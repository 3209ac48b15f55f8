//! F309: a stack trace in a refusal or a server error. A success may well hold one as data.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Check, CheckResult, Description, STACK_TRACE, Signature, Subject};
use crate::text::shortened;

pub const CHECK: Check = Check {
    kind: STACK_TRACE,
    judge: |subject, _| CheckResult::broken_if(subject.status >= 400 && frame(subject).is_some()),
    signature: |_| Signature::of(SUMMARY),
    describe: Some(|subject| {
        let frame = frame(subject).map(|frame| shortened(&String::from_utf8_lossy(frame)));
        Description { summary: SUMMARY.to_owned(), details: frame.into_iter().collect() }
    }),
};

const SUMMARY: &str = "The reply shows a stack trace";
const MOST_BYTES_SEARCHED: usize = 65_536;

/// One frame as each runtime prints it, raw or escaped for JSON or HTML.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let frames = [
        // The JVM.
        r"at [\w$.<>/]+\([\w$]+\.(?:java|kt|scala|groovy|clj):\d+\)",
        r#""fileName": ?"\w+\.(?:java|kt|scala)", ?"lineNumber""#,
        // JavaScript.
        r"at (?:[\w$.<>\[\] &;]+ \()?(?:file:|node:|/|[A-Z]:\\)[\w/\\.@+~-]+:\d+:\d+",
        // .NET.
        r"\) in [\w:/\\. -]+\.(?:cs|vb|fs):line \d+",
        r"  at (?:System|Microsoft)\.[\w.`]+\(",
        // Python.
        r#"File (?:\\?"|&quot;)[\w:/\\. -]+\.py(?:\\?"|&quot;), line \d+"#,
        // Go, Ruby, PHP and Rust.
        r"goroutine \d+ \[running\]",
        r"\.go:\d+ \+0x[0-9a-f]+",
        r"\.rb:\d+:in [`']",
        r"#\d+ [\w:/\\.-]+\.php\(\d+\)",
        r"stack backtrace:",
    ];
    Regex::new(&format!("(?-u){}", frames.join("|"))).expect("a constant pattern")
});

fn frame<'a>(subject: &Subject<'a>) -> Option<&'a [u8]> {
    let bytes = &subject.body?.bytes;
    Some(FRAME.find(&bytes[..bytes.len().min(MOST_BYTES_SEARCHED)])?.as_bytes())
}
