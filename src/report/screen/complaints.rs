//! The lines for standard error that go with the summary.

use super::{complaint, counted, few};
use crate::report::model::State;
use crate::report::{Report, Verdict};

pub fn complaints(report: &Report) -> String {
    let mut said: Vec<String> = Vec::new();
    said.extend(report.cut_short.then(|| "stopped by a signal; the report is partial".to_owned()));
    if let Some(stop) = &report.unauthorized {
        let held = stop.keys_held.iter();
        let advice = match few(usize::MAX, held) {
            held if held.is_empty() => "give a credential with --auth or --auth-file".to_owned(),
            held => format!("check the key sent in {held}"),
        };
        let is_whole =
            report.operations.iter().flat_map(|it| &it.statuses).all(|it| it.status == 401);
        let part = if is_whole { "the whole" } else { "most of the" };
        let first_pass = counted(stop.lap_requests, "request");
        said.push(format!(
            "{part} first pass ({first_pass}) was answered 401, so the run stopped; {advice}"
        ));
    }
    if report.engine.abandoned > 0 {
        let count = counted(report.engine.abandoned, "request");
        said.push(format!("gave up waiting for {count}, left out of every count"));
    }
    said.extend(report.merged.iter().flat_map(|merged| merged.gaps.clone()));
    said.extend(report.tool_failures.iter().cloned());
    let missed = report.operations.iter().filter_map(|row| row.why_not_reached.as_ref());
    let base = &report.api.base_url;
    said.extend(match report.verdict {
        Verdict::NothingTested if report.engine.not_built > 0 => {
            Some("nothing was tested: no request could be built".to_owned())
        }
        Verdict::NothingTested => {
            Some("nothing was tested: no request left in time; give a longer --budget".to_owned())
        }
        Verdict::NothingAnswered => {
            let why = missed.filter_map(|why| why.message.as_deref()).next().unwrap_or("no reply");
            Some(format!(
                "nothing answered at {base} ({why}); is the API running, and is --url right?"
            ))
        }
        Verdict::NothingReached
            if report
                .operations
                .iter()
                .any(|row| row.state == State::OutOfFocus && row.reached) =>
        {
            Some("nothing in focus was accepted; `restest doctor` says what is lacking".to_owned())
        }
        Verdict::NothingReached => {
            Some(format!("{base} accepted next to nothing; check the path in --url, and --auth"))
        }
        Verdict::NotAllChecked => report.unchecked().into_iter().next(),
        Verdict::ReachTooLow => report.reach.least_percent.map(|least| {
            format!(
                "{}% of the operations reached a 2xx; --min-reach is {least}%",
                report.reach.percent
            )
        }),
        _ => None,
    });
    let stop = report.unauthorized.as_ref().filter(|stop| stop.keys_held.is_empty());
    let login = stop.and_then(|stop| stop.auth_file.as_ref()).map(|file| {
        let how = "to sign in, save this as auth.yaml, set its two variables, and add --auth-file auth.yaml";
        format!("{}\n{file}", complaint(how))
    });
    said.iter().map(|line| complaint(line)).chain(login).collect()
}
