//! Which runs tested the same API, and keeping the names of different APIs apart.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::Part;
use crate::report::model::{OperationRow, Report};

/// The members of a report that hold the names of operations.
const NAMING: [&str; 5] = ["operation", "operations", "unblocks", "prerequisite", "seenBy"];
/// Those that hold an API's own data, in which the same words may occur.
const QUOTING: [&str; 1] = ["value"];

/// By title and operations, since each machine may have the API and its document elsewhere.
pub fn grouped(parts: &[Part]) -> Vec<Vec<&Part>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for part in parts {
        let routes: BTreeSet<_> = part.report.operations.iter().map(OperationRow::route).collect();
        groups.entry((&part.report.api.title, routes)).or_default().push(part);
    }
    groups.into_values().collect()
}

/// Two APIs may both have `GET /health`, and a bug of the same id, which are two to mend.
pub fn tell_apart(reports: &mut [Report]) {
    if reports.len() < 2 {
        return;
    }
    let titles = shared(reports.iter().map(|it| &it.api.title));
    let names = shared(reports.iter().flat_map(|it| &it.operations).map(|it| &it.operation));
    let ids = shared(reports.iter().flat_map(|it| &it.bugs).map(|it| &it.id));
    for (index, report) in reports.iter_mut().enumerate() {
        let title = &report.api.title;
        let label = match titles.contains(title) {
            true => format!("{title} ({})", index + 1),
            false => title.clone(),
        };
        let mut value = serde_json::to_value(&*report).expect("a report is JSON");
        qualify(&mut value, false, &names, &label);
        *report = serde_json::from_value(value).expect("only names have changed");
        report.operations.iter_mut().for_each(|row| row.api = Some(index));
        for bug in report.bugs.iter_mut().filter(|bug| ids.contains(&bug.id)) {
            bug.also_known_as.push(bug.id.clone());
            bug.id += &format!("-{}", index + 1);
        }
        report.api.title = label;
    }
}

fn shared<'n>(names: impl Iterator<Item = &'n String>) -> FxHashSet<String> {
    let mut counts = FxHashMap::<&String, usize>::default();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count > 1).map(|(name, _)| name.clone()).collect()
}

fn qualify(value: &mut Value, is_name: bool, shared: &FxHashSet<String>, label: &str) {
    match value {
        Value::String(name) if is_name && shared.contains(name) => {
            *name = format!("{label}: {name}");
        }
        Value::Array(items) => items.iter_mut().for_each(|it| qualify(it, is_name, shared, label)),
        Value::Object(members) => {
            for (key, member) in members.iter_mut().filter(|it| !QUOTING.contains(&&**it.0)) {
                qualify(member, NAMING.contains(&&**key), shared, label);
            }
        }
        _ => {}
    }
}
