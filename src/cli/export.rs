//! `restest export`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::exit::written;
use super::several_apis::ApiChoice;
use super::{Exit, Failure, earlier_run, replay, say};
use crate::report::export::{EXPORT_MARK, ExportedTest, Language};
use crate::report::model::BugRow;
use crate::report::screen::{DIM, Lines, counted};
use crate::report::{self, Report};

/// Ends the line that has the mark, so that a file which was edited is known.
const SEAL: &str = " Checksum ";

#[derive(clap::Args)]
#[command(
    after_help = "The tests take the address from API_URL and the credential header's value from API_AUTH.\n\
    Exit codes: 0 each bug has its test, 2 bad usage, 3 one could not be expressed, 4 could not write."
)]
pub struct ExportCommand {
    /// The --out directory of a run, or its report.json
    #[arg(value_name = "DIRECTORY")]
    run: PathBuf,
    /// The ids of the bugs or causes to export [default: the bugs that are errors]
    ids: Vec<String>,
    /// The language of the tests
    #[arg(long = "as", value_name = "LANGUAGE", default_value = "sh", ignore_case = true)]
    language: Language,
    /// Where they are written
    #[arg(long, visible_alias = "out", value_name = "FOLDER", default_value = "restest-tests")]
    to: PathBuf,
    /// For Arazzo: the address of the OpenAPI document, as seen from FOLDER [default: the run's]
    #[arg(long, value_name = "DOCUMENT")]
    source: Option<String>,
    #[command(flatten)]
    which: ApiChoice,
}

impl ExportCommand {
    pub fn execute(self) -> Exit {
        let whole = earlier_run::read(&self.run)?;
        let mut bugs = replay::chosen(&whole, &self.ids)?;
        bugs.retain(|bug| bug.is_error() || !self.ids.is_empty());
        let mut reports = whole.by_api().into_owned();
        let apis = (0..reports.len()).filter(|&api| bugs.iter().any(|it| reports[api].has(it)));
        // All the tests of a folder are given one address and one credential.
        let [api] = self.which.among(&whole, apis.collect(), true)?[..] else {
            return super::print("The run found no errors, so there is nothing to export.\n");
        };
        let report = &mut reports[api];
        bugs.retain(|bug| report.has(bug));
        report.run.document = self.source.clone().unwrap_or_else(|| self.way_to_document(report));
        let tests: Vec<_> = bugs.iter().map(|bug| self.language.export(report, bug)).collect();

        let support = self.language.support().map(|(name, text)| (name, text.to_owned()));
        let files = tests.iter().filter_map(|it| Some((&*it.file_name, it.text.clone()?)));
        let files: Vec<_> =
            files.chain(support).map(|(name, it)| (self.to.join(name), sealed(&it))).collect();
        files.iter().try_for_each(|(path, _)| check_free(path))?;
        for (path, text) in &files {
            let mode = std::fs::Permissions::from_mode(0o755);
            let saved = report::save(path, |to| {
                if self.language == Language::Sh {
                    to.get_ref().set_permissions(mode)?;
                }
                to.write_all(text.as_bytes())
            });
            saved.map_err(Failure::broken)?;
        }
        self.tell(&bugs, &tests)
    }

    /// A path from the folder of the tests, so that the two can be checked in together.
    fn way_to_document(&self, report: &Report) -> String {
        let (document, to) = (Path::new(&report.run.document), std::path::absolute(&self.to));
        let Some(to) = to.ok().filter(|_| document.is_absolute()) else {
            return report.run.document.clone();
        };
        let way = to.ancestors().enumerate().find_map(|(up, above)| {
            Some("../".repeat(up) + document.strip_prefix(above).ok()?.to_str()?)
        });
        let is_plain = !to.components().any(|it| it == std::path::Component::ParentDir);
        way.filter(|_| is_plain).unwrap_or_else(|| report.run.document.clone())
    }

    fn tell(&self, bugs: &[BugRow], tests: &[ExportedTest]) -> Exit {
        let mut out = Lines::default();
        for (bug, test) in bugs.iter().zip(tests).filter(|(_, test)| test.gap.is_none()) {
            out.line(format!("{}  {}", self.to.join(&test.file_name).display(), bug.title));
            test.cautions.iter().for_each(|caution| out.styled(DIM, format!("    {caution}")));
        }
        let whole = tests.iter().filter(|test| test.gap.is_none()).count();
        out.line(format!("Wrote {} for {}", counted(whole, "test"), counted(bugs.len(), "bug")));
        written(anstream::stdout().write_all(out.0.as_bytes()))?;
        for (bug, test) in bugs.iter().zip(tests) {
            let Some(gap) = &test.gap else { continue };
            let instead = match test.text {
                Some(_) => format!("{} says so, and never passes", test.file_name),
                None => "it has no file".to_owned(),
            };
            say(&format!("{} ({}) could not be exported: {gap}; {instead}", bug.id, bug.title));
        }
        Ok(if whole == tests.len() { 0 } else { 3 })
    }
}

/// With a checksum of the rest at the end of the line that has the mark.
fn sealed(text: &str) -> String {
    let line = text.find(EXPORT_MARK).and_then(|mark| Some(mark + text[mark..].find('\n')?));
    let (before, after) = text.split_at(line.unwrap_or(text.len()));
    format!("{before}{SEAL}{:08x}.{after}", crc32fast::hash(text.as_bytes()))
}

/// A test is the user's once they have edited it.
fn check_free(path: &Path) -> Result<(), Failure> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    let text = path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten();
    // Git may have changed its line ends.
    let text = text.unwrap_or_else(|| "?".to_owned()).replace("\r\n", "\n");
    let parts =
        text.split_once(SEAL).and_then(|(before, rest)| Some((before, rest.split_once('.')?.1)));
    if text.is_empty()
        || parts.is_some_and(|(before, after)| sealed(&[before, after].concat()) == text)
    {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "{} is there already, and is not as restest wrote it; nothing was written. Move it, name \
         the other bugs by their ids, or choose another --to",
        path.display()
    )))
}
