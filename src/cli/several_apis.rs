//! Sending to the APIs of a merged run, so that one's address or credential is not used for another.

use super::options::ApiOptions;
use super::{Exit, Failure};
use crate::project::Project;
use crate::report::Report;

impl ApiOptions {
    pub fn is_for_one(&self, project: &Project) -> bool {
        self.url.is_some() || self.auth.is_given() || project.users().is_some()
    }
}

#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ApiChoice {
    /// Of a merged run with several APIs, only this one: its title or its number
    #[arg(long = "api", id = "which_api", value_name = "API")]
    wanted: Option<String>,
}

impl ApiChoice {
    /// Narrows the indexes of the APIs that there is work for. With `is_for_one`, one may be left.
    pub fn among(
        &self,
        report: &Report,
        mut with_work: Vec<usize>,
        is_for_one: bool,
    ) -> Result<Vec<usize>, Failure> {
        let titles: Vec<&str> = match &report.merged {
            Some(merged) => merged.apis.iter().map(|api| api.title.as_str()).collect(),
            None => vec![&report.api.title],
        };
        let listed: String = (1..).zip(&titles).map(|(at, it)| format!("\n  {at}: {it}")).collect();
        if let Some(wanted) = &self.wanted {
            let is_it = |&at: &usize| titles[at] == wanted || (at + 1).to_string() == *wanted;
            let [index] = (0..titles.len()).filter(is_it).collect::<Vec<_>>()[..] else {
                return Err(Failure::usage(format!("--api: \"{wanted}\" is not one of{listed}")));
            };
            with_work.retain(|at| *at == index);
        }
        if with_work.len() > 1 && is_for_one {
            return Err(Failure::usage(format!(
                "an address, a document, a credential or a folder of tests is for one API, and this run has several; \
                 choose one with --api{listed}"
            )));
        }
        Ok(with_work)
    }
}

/// Does each piece of work, unless a signal or bad usage ends it all. Gives the worst exit code.
pub fn worst<T>(all: impl IntoIterator<Item = T>, mut work: impl FnMut(T) -> Exit) -> Exit {
    let mut codes = Vec::new();
    for one in all {
        match work(one) {
            stopped @ (Ok(128..) | Err(Failure { code: 2, .. })) => return stopped,
            Ok(code) => codes.push(code),
            Err(Failure { code, message }) => {
                super::say(&message);
                codes.push(code);
            }
        }
    }
    Ok([4, 5, 1, 3].into_iter().find(|code| codes.contains(code)).unwrap_or(0))
}
