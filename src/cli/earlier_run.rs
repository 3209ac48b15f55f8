//! What `replay` and `recheck` take from the run that they read.

use std::path::{Path, PathBuf};

use super::Failure;
use super::options::SettingsOptions;
use crate::document::{Api, OpId};
use crate::project::Project;
use crate::report::{self, Report};
use crate::settings::{SettingOrigin, Settings};

pub fn read(path: &Path) -> Result<Report, Failure> {
    report::read(path).map_err(Failure::usage)
}

/// The folder of a run that is named by it, or by its report.
pub fn directory(run: &Path) -> PathBuf {
    if run.is_file() { run.with_file_name(".") } else { run.to_owned() }
}

/// Refuses an `--out` that would move or delete the run to read, which may also be one kept there.
pub fn check_apart(directory: &Path, out: &Path) -> Result<(), Failure> {
    let mut places = report::shelves(out).into_iter().chain([out.to_owned()]);
    let Ok(read) = directory.canonicalize() else { return Ok(()) };
    if places.any(|place| place.canonicalize().is_ok_and(|place| place == read)) {
        let out = out.display();
        return Err(Failure::usage(format!("{out} holds the run to read; choose another --out")));
    }
    Ok(())
}

/// The settings given now. Where they are silent, the earlier run's way of sending and judging.
pub fn settings(
    options: &SettingsOptions,
    project: &Project,
    earlier: &Report,
) -> Result<Settings, Failure> {
    let mut settings = options.resolve(project)?;
    for definition in
        Settings::definitions().filter(|one| ["checks", "engine"].contains(&one.group))
    {
        let key = definition.key();
        let was_given =
            earlier.settings.iter().find(|row| row.key == key && row.source != "default");
        if let Some(row) = was_given.filter(|_| settings.origin(&key) == SettingOrigin::Default) {
            (definition.set)(&mut settings, &row.value)
                .map_err(|problem| Failure::usage(format!("the report's {key}: {problem}")))?;
            settings.origins.insert(key, SettingOrigin::WorkedOut);
        }
    }
    Ok(settings)
}

/// The operation that the earlier run called `name`. Its method and path outlive a renaming.
pub fn operation(api: &Api, earlier: &Report, name: &str) -> Option<OpId> {
    let row = earlier.operations.iter().find(|row| row.operation == name);
    let route =
        row.and_then(|row| Some(format!("{} {}", row.method?.as_str(), row.path.as_ref()?)));
    Some(route.and_then(|route| api.find(&route)).or_else(|| api.find(name))?.id)
}

/// Adds the way out to a failure to read the earlier run's document.
pub fn with_document_hint(mut failure: Failure, document: &str) -> Failure {
    if failure.message.contains(document) {
        failure.message += "\nif the document has moved, name it with --document";
    }
    failure
}
