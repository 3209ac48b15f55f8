//! What is said at the end.

use std::time::Duration;

use super::{BOLD, DIM, GREEN, Lines, RED, clipped, counted, few, grouped, rounded, safety};
use crate::checks::{BROKEN_PAGING, Reproduces, Severity};
use crate::report::model::{BugRow, Report};
use crate::report::{Verdict, Written};
use crate::wire::shell_word;

const MOST_BUGS: usize = 10;
const MOST_ROWS: usize = 3;

pub fn summary(report: &Report, written: &[Written]) -> String {
    let mut out = Lines::default();
    safety::harm(&mut out, &report.safety);
    bugs(&mut out, report);
    out.gap();
    effort(&mut out, report);
    if report.totals.requests > 0 {
        replies(&mut out, report);
        waits(&mut out, report);
        faults(&mut out, report);
    }
    super::taught::taught(&mut out, report);
    gaps(&mut out, report);
    safety::spared(&mut out, report);
    let folder = written.first().and_then(|file| file.path.parent()?.to_str());
    let command = format!("restest clean-up {}", shell_word(folder.unwrap_or("DIRECTORY")));
    let deleted = report.clean_up.as_ref().map(|done| done.deleted);
    safety::left_behind(&mut out, &report.safety, deleted, Some(&command));
    out.gap();
    out.0 += &files(written);
    if !report.run.stored {
        out.styled(DIM, "There is no store of the exchanges here; a run with --store keeps one.");
    }
    let code = report.exit_code.map_or(String::new(), |code| format!(" (exit {code})"));
    let style = if report.verdict.is_a_pass() { GREEN } else { RED };
    out.part(style, report.verdict.meaning()).line(code);
    fixes(&mut out, report, written);
    out.0
}

fn fixes(out: &mut Lines, report: &Report, written: &[Written]) {
    let is_silent = matches!(report.verdict, Verdict::NothingTested | Verdict::NothingAnswered);
    if report.fixes.is_empty() || is_silent {
        return;
    }
    let folder = written.first().and_then(|file| file.path.parent());
    let folder = folder.map(|folder| format!(" {}", folder.display())).unwrap_or_default();
    out.gap();
    out.part(BOLD, "To reach more")
        .line(format!(", `restest doctor{folder}` says what to add for:"));
    for fix in report.fixes.iter().take(MOST_ROWS) {
        let count = counted(fix.unblocks.len(), "operation");
        out.line(clipped(&format!("  {count}: {}", fix.problem), 160));
    }
}

pub fn files(written: &[Written]) -> String {
    let mut out = Lines::default();
    for Written { path, bytes } in written {
        let size = match bytes >> 10 {
            ..1024 => format!("{} KiB", bytes.div_ceil(1024)),
            kibibytes => format!("{:.1} MiB", kibibytes as f64 / 1024.0),
        };
        out.line(format!("Wrote {} ({size})", path.display()));
    }
    out.0
}

fn bugs(out: &mut Lines, report: &Report) {
    let worst = report.worst_bugs(MOST_BUGS);
    if worst.is_empty() {
        return;
    }
    out.gap();
    out.styled(BOLD, format!("{}: {}", counted(report.bugs.len(), "bug"), report.bugs_in_words()));
    for bug in &worst {
        match bug.known {
            true => out.part(DIM, "known  "),
            false => out.severity(bug.severity),
        };
        out.line(format!(" F{} {}", bug.code, clipped(&bug.title, 200)));
        if !bug.title.contains(&bug.summary) {
            out.line(format!("        {}", clipped(&bug.summary, 200)));
        }
        out.styled(
            DIM,
            format!("        {}; {}id {}", counted(bug.count, "time"), how(bug), bug.id),
        );
    }
    if let left @ 1.. = report.bugs.len() - worst.len() {
        out.styled(DIM, format!("and {} in the report", counted(left, "other bug")));
    }
}

fn how(bug: &BugRow) -> String {
    let trigger = bug.trigger.as_ref().filter(|it| !bug.summary.contains(*it));
    let trigger = trigger.map(|it| format!("trigger: {}; ", clipped(it, 80)));
    trigger.unwrap_or_default()
        + &match bug.reproduces {
            Reproduces::Alone => "one request brings it back; ".to_owned(),
            Reproduces::AfterSteps => format!("{} requests bring it back; ", bug.steps.len()),
            Reproduces::OnlyConcurrently => "only with requests at once; ".to_owned(),
            Reproduces::Sometimes => "comes back sometimes; ".to_owned(),
            Reproduces::NotAgain => "did not come back; ".to_owned(),
            Reproduces::NotTried => String::new(),
        }
}

fn effort(out: &mut Lines, report: &Report) {
    let (totals, engine) = (&report.totals, &report.engine);
    let percent =
        |part: Duration| part.as_secs_f64() * 100.0 / engine.wall_clock.0.as_secs_f64().max(1e-9);
    let mut line = format!(
        "{} to {} in {}, {:.0}% idle",
        counted(totals.requests, "request"),
        counted(totals.operations, "operation"),
        rounded(totals.elapsed.0),
        engine.idle_fraction * 100.0,
    );
    let told = report.told_to_wait.as_ref().map(|waits| waits.idle).unwrap_or_default();
    for (idle, why) in
        [(told, "told to wait"), (engine.idle_keeping_to_the_rate, "keeping to the rate")]
    {
        line.extend((!idle.0.is_zero()).then(|| format!(", {:.0}% {why}", percent(idle.0))));
    }
    line.extend(report.cut_short.then_some("; cut short"));
    line.extend(report.unauthorized.is_some().then_some("; stopped by 401"));
    out.line(line);
    if totals.requests == 0 {
        out.line("Nothing was tested.");
    }
}

fn replies(out: &mut Lines, report: &Report) {
    out.styled(BOLD, &report.reach);
    for first_pass in &report.phases {
        out.line(format!(
            "First pass: {} in {}, {} with a 2xx{}",
            counted(first_pass.requests, "request"),
            rounded(first_pass.elapsed.0),
            counted(first_pass.operations_answering_2xx, "operation"),
            if first_pass.cut_short { "; cut short" } else { "" },
        ));
    }
    let classes = report.replies.by_class.counts().map(|(class, count)| {
        format!("{} {}", grouped(count), class.replace("noReply", "with no reply"))
    });
    out.line(format!("Replies: {}", few(usize::MAX, classes)));
    let kinds = &report.requests_by_kind;
    let steps: u64 = kinds.series_steps.values().sum();
    let sent = [
        (kinds.pushing, "fuzzing request"),
        (kinds.mutations, "mutation"),
        (steps, "sequence step"),
    ];
    let sent = sent.iter().filter(|(count, _)| *count > 0);
    let sent = few(usize::MAX, sent.map(|(count, noun)| counted(*count, noun)));
    if !sent.is_empty() {
        out.line(format!("Among the requests: {sent}"));
    }
    if steps > 0 {
        let shapes = kinds.series_steps.iter().map(|(shape, steps)| format!("{shape} {steps}"));
        let (begun, refused) =
            (counted(kinds.series_begun, "sequence"), counted(kinds.creations_refused, "creation"));
        let shapes = few(usize::MAX, shapes);
        out.styled(DIM, format!("  {begun} begun, {refused} refused; steps: {shapes}"));
    }
}

fn waits(out: &mut Lines, report: &Report) {
    let Some(waits) = &report.told_to_wait else { return };
    let whole = &waits.whole_api;
    if whole.times > 0 {
        let (times, waited) = (counted(whole.times, "time"), rounded(whole.waited.0));
        out.line(format!("The whole API was waited for {times}, {waited} in all"));
    }
    if !waits.operations.is_empty() {
        out.line(format!("Told to wait by {}:", counted(waits.operations.len(), "operation")));
        let rows = waits.operations.iter().map(|one| {
            let (times, turns) = (counted(one.times, "time"), counted(one.turns_skipped, "turn"));
            format!("{}: {times}, {}, {turns} skipped", one.operation, rounded(one.waited.0))
        });
        out.some(MOST_ROWS, rows);
    }
}

fn faults(out: &mut Lines, report: &Report) {
    let (totals, errors) = (&report.totals, &report.server_errors);
    if errors.operations_answering_any_5xx > 0 {
        let with_500 = counted(errors.operations_answering_500, "operation");
        out.line(format!(
            "{with_500} answered 500, {} any 5xx",
            errors.operations_answering_any_5xx
        ));
    }
    if totals.faults == 0 && report.verdict != Verdict::NothingAnswered {
        out.line("No faults");
    }
    let effect = match report.fails_on_warnings() {
        true => "; warnings fail this run",
        false => "; warnings do not fail the run",
    };
    for (severity, count, noun, operations, effect) in [
        (Severity::Error, totals.errors, "error", totals.operations_with_errors, ""),
        (Severity::Warning, totals.warnings, "warning", totals.operations_with_warnings, effect),
    ] {
        if count > 0 {
            out.line(format!(
                "Behind the {noun}s: {} in {}{effect}",
                counted(count, "fault"),
                counted(operations, "operation")
            ));
        }
        for kind in report.faults_by_category.iter().filter(|one| one.category.severity == severity)
        {
            let (count, category) = (grouped(kind.count), &kind.category);
            out.part(super::PLAIN, format!("  {count} {} (F{}). ", category.title, category.code));
            out.styled(DIM, &kind.advice);
        }
    }
}

/// What was not tested, not checked or not used.
fn gaps(out: &mut Lines, report: &Report) {
    let mut list = |heading: String, most: usize, rows: Vec<String>| {
        if !rows.is_empty() {
            out.line(heading);
            out.some(most, rows);
        }
    };
    let rows = report.not_checked.iter().map(|row| {
        // A check of one reply counts replies, and one that makes its own requests counts operations.
        match row.code {
            BROKEN_PAGING.. => format!(
                "{} in {}: {}",
                row.what,
                counted(row.operations.len(), "operation"),
                row.why
            ),
            code => {
                format!("{} of {} (F{code}): {}", row.what, counted(row.replies, "reply"), row.why)
            }
        }
    });
    list("Not checked:".to_owned(), usize::MAX, rows.collect());
    let skipped = &report.skipped_operations;
    let most = report.setting("report.skippedOperationsShownOnTheConsole");
    list(
        format!("{} could not be tested:", counted(skipped.len(), "operation")),
        most.and_then(|most| most.parse().ok()).unwrap_or(MOST_ROWS),
        skipped.iter().map(|one| format!("{}: {}", one.operation, one.reason)).collect(),
    );
    let rows =
        report.dictionaries.refused.iter().map(|one| format!("{}: {}", one.from, one.reason));
    list("Dictionaries refused:".to_owned(), usize::MAX, rows.collect());
    list("Hints that were never used:".to_owned(), 5, report.unused_hints.clone());
    if let Some(baseline) = &report.baseline {
        let rows = baseline.not_seen.iter();
        let rows =
            rows.map(|one| format!("{} {} F{} {}", one.id, one.operation, one.code, one.summary));
        list(format!("In {}, but no longer seen:", baseline.file), 5, rows.collect());
    }
    let engine = &report.engine;
    if engine.not_built > 0 {
        out.line(format!("{} could not be built", counted(engine.not_built, "test case")));
    }
    if engine.replies_echoing_a_key > 0 {
        let replies = counted(engine.replies_echoing_a_key, "reply");
        out.line(format!("{replies} repeated a key back; it is masked in every output"));
    }
}
