//! `restest report`, `restest doctor` and `restest baseline`: they read a run and send nothing.

use std::path::{Path, PathBuf};

use super::exit::written;
use super::{Exit, Failure, print};
use crate::report::screen::{self, counted};
use crate::report::{self, BaselineFile, Diagnosis, Report, Verdict, baseline};
use crate::run::Format;

#[derive(clap::Args)]
struct ReportSource {
    /// A run's output directory, or its report.json
    #[arg(value_name = "OUT", default_value = "restest-out")]
    path: PathBuf,
}

impl ReportSource {
    fn read(&self) -> Result<Report, Failure> {
        report::read(&self.path).map_err(Failure::usage)
    }
}

#[derive(clap::Args)]
pub struct ReportCommand {
    #[command(flatten)]
    source: ReportSource,
    /// The reports to make, separated by commas
    #[arg(
        long,
        value_name = "FORMATS",
        value_delimiter = ',',
        ignore_case = true,
        required = true
    )]
    report: Vec<Format>,
    /// Where they are written [default: beside report.json]
    #[arg(long, value_name = "DIRECTORY")]
    out: Option<PathBuf>,
}

impl ReportCommand {
    pub fn execute(self) -> Exit {
        let report = self.source.read()?;
        let source = report::report_file(&self.source.path);
        let directory = self.out.as_deref().or(source.parent()).unwrap_or(Path::new(""));
        let mut names = self.report.iter().map(|format| format.file_name());
        names.try_for_each(|name| report::check_free(directory, name)).map_err(Failure::usage)?;
        for format in self.report {
            let path = directory.join(format.file_name());
            let file = report::save(&path, |to| format.write(&report, to));
            print(&screen::files(&[file.map_err(Failure::broken)?]))?;
        }
        Ok(0)
    }
}

#[derive(clap::Args)]
pub struct DoctorCommand {
    #[command(flatten)]
    source: ReportSource,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl DoctorCommand {
    pub fn execute(self) -> Exit {
        let report = self.source.read()?;
        let diagnosis = Diagnosis::of(&report);
        let mut out = anstream::stdout().lock();
        written(match self.json {
            true => report::json(&diagnosis, &mut out),
            false => std::io::Write::write_all(&mut out, diagnosis.text().as_bytes()),
        })
    }
}

#[derive(clap::Args)]
pub struct BaselineCommand {
    #[command(flatten)]
    source: ReportSource,
    /// The file to write; `-` is standard output
    #[arg(
        long,
        visible_alias = "out",
        value_name = "FILE",
        default_value = "restest-baseline.json"
    )]
    to: PathBuf,
    /// Drop the file's entries that this run did not meet
    #[arg(long)]
    prune: bool,
}

impl BaselineCommand {
    pub fn execute(self) -> Exit {
        let report = self.source.read()?;
        if matches!(report.verdict, Verdict::NothingTested | Verdict::NothingAnswered) {
            let why = report.verdict.meaning();
            return Err(Failure::nothing_tested(format!("that run is no baseline. {why}")));
        }
        // A soak run ends by a signal.
        if self.prune && !report.verdict.is_whole() && report.verdict != Verdict::Stopped {
            let why = report.verdict.meaning();
            return Err(Failure::nothing_tested(format!("--prune needs a whole run. {why}")));
        }
        if self.to == Path::new("-") {
            return written(report::json(
                &BaselineFile::of(&report, None, false),
                &mut std::io::stdout(),
            ));
        }
        let has_content = self.to.metadata().is_ok_and(|file| file.len() > 0);
        let earlier = has_content.then(|| baseline::read(&self.to)).transpose().map_err(|why| {
            Failure::usage(format!(
                "not replacing a file that is no baseline; choose another --to\n{why}"
            ))
        })?;
        let file = BaselineFile::of(&report, earlier.as_ref(), self.prune);
        report::save(&self.to, |to| report::json(&file, to)).map_err(Failure::broken)?;
        let (path, entries) = (self.to.display(), file.count());
        let count = counted(entries, "known bug");
        let mut said = format!("Wrote {path} with {count}. Use it with --baseline {path}\n");
        if let unmet @ 1.. = entries - BaselineFile::of(&report, earlier.as_ref(), true).count() {
            said += &format!(
                "This run did not meet {unmet} of them, or they are causes and not bugs; --prune drops those.\n"
            );
        }
        print(&said)
    }
}
