use crate::checks::{CATALOGUE, Severity};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/faults.md");

/// `RESTEST_UPDATE=1 cargo test` rewrites the table.
#[test]
fn the_manuals_table_of_faults_is_current() {
    let mut table = "| Code | Fault | Severity | Switch (`checks.`) | What to do |\n|---|---|---|---|---|\n".to_owned();
    for kind in CATALOGUE {
        let severity = if kind.severity == Severity::Error { "error" } else { "warning" };
        let off = if kind.is_on_by_default() { "" } else { " (off)" };
        let (code, title, switch, advice) = (kind.code, kind.title, kind.switch(), kind.advice);
        table += &format!("| F{code} | {title} | {severity} | `{switch}`{off} | {advice} |\n");
    }
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (before, rest) = page.split_at(page.find("| Code |").unwrap());
    let current = format!("{before}{table}{}", &rest[rest.find("\n\n").unwrap() + 1..]);
    if std::env::var_os("RESTEST_UPDATE").is_some() {
        return std::fs::write(PAGE, current).unwrap();
    }
    assert!(page == current, "docs/faults.md is out of date; run RESTEST_UPDATE=1 cargo test");
}
