//! What keeps the runs on one API from being a whole.

use indexmap::IndexMap;

use super::Part;
use crate::report::Verdict;
use crate::report::screen::few;

const MOST_NAMED: usize = 20;

pub fn of(parts: &[&Part]) -> Vec<String> {
    let mut gaps = Vec::new();
    let mut divisions = IndexMap::<_, Vec<usize>>::new();
    for part in parts {
        let (report, shard) = (&part.report, part.shard());
        // A recheck of a run that was cut short has a verdict of its own.
        let verdict = if report.cut_short { Verdict::Stopped } else { report.verdict };
        if !verdict.is_whole() {
            let shard = shard.map(|shard| format!(" (shard {shard})")).unwrap_or_default();
            gaps.push(format!("{}{shard}: {}", part.source, verdict.meaning()));
        }
        if let Some(shard) = shard {
            divisions.entry((shard.of, &shard.division)).or_default().push(shard.number);
        }
    }
    let Some(title) = parts.first().map(|part| &part.report.api.title) else { return gaps };
    for ((of, _), present) in &divisions {
        let missing: Vec<_> = (1..=*of).filter(|number| !present.contains(number)).collect();
        let named = few(MOST_NAMED, missing.iter().map(|number| format!("{number}/{of}")));
        let why = match divisions.keys().filter(|(other, _)| other == of).count() {
            1 => "",
            _ => {
                "; the shards were not all given the same options, and divided the work differently"
            }
        };
        match missing.len() {
            0 => {}
            1 => gaps.push(format!("Shard {named} of {title} is missing{why}")),
            _ => gaps.push(format!("Shards {named} of {title} are missing{why}")),
        }
    }
    gaps
}
