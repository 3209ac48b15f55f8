//! `restest merge`.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::exit::written;
use super::run::parse_percent;
use super::{Exit, Failure, earlier_run, say};
use crate::report::merge::{self, MergeTerms, Part};
use crate::report::{baseline, screen};
use crate::run::Format;

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 no errors, 1 errors found, 2 bad usage, 3 a run or a shard is missing or unfinished."
)]
pub struct MergeCommand {
    /// The --out directories of the runs: shards, other seeds, or other APIs
    #[arg(value_name = "DIRECTORY", required = true)]
    runs: Vec<PathBuf>,
    /// Where the merged run is written
    #[arg(long, value_name = "DIRECTORY", default_value = "restest-merged")]
    out: PathBuf,
    /// Further reports, separated by commas
    #[arg(long, value_name = "FORMATS", value_delimiter = ',', ignore_case = true)]
    report: Vec<Format>,
    /// Known bugs, which do not fail the whole [default: those that each run knew]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Fail if a smaller share of the operations answered 2xx
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_reach: Option<f64>,
}

impl MergeCommand {
    pub fn execute(self) -> Exit {
        let baseline = self.baseline.as_deref().map(baseline::read).transpose();
        let baseline = baseline.map_err(Failure::usage)?;
        let (mut parts, mut unreadable) = (Vec::<Part>::new(), Vec::new());
        for path in &self.runs {
            earlier_run::check_apart(&earlier_run::directory(path), &self.out)?;
            let (found, lacking) =
                merge::read_parts(path).unwrap_or_else(|why| (vec![], vec![why]));
            unreadable.extend(lacking);
            for part in found {
                match parts.iter().find(|it| it.name() == part.name()) {
                    Some(Part { source, .. }) => {
                        say(&format!("{} is the same run as {source}; it counts once", part.source))
                    }
                    None => parts.push(part),
                }
            }
        }
        if parts.is_empty() {
            return Err(Failure::usage(unreadable.join("\n")));
        }
        let terms =
            MergeTerms { baseline: baseline.as_ref(), min_reach: self.min_reach, unreadable };
        conclude(&parts, terms, &self.out, &self.report)
    }
}

/// Merges, writes the reports and the summary, and gives the exit code of the whole.
pub fn conclude(parts: &[Part], terms: MergeTerms, out: &Path, formats: &[Format]) -> Exit {
    let mut report =
        merge::merge(parts, terms).ok_or(Failure::usage("there is no run to merge"))?;
    report.run.out = Some(out.display().to_string());
    let files = merge::write(out, &report, parts, formats).map_err(Failure::usage)?;
    let _ = write!(std::io::stderr(), "{}", screen::complaints(&report));
    let text = screen::merged(&report) + &screen::summary(&report, &files);
    written(anstream::stdout().write_all(text.as_bytes()))?;
    Ok(report.exit_code.unwrap_or(4))
}
