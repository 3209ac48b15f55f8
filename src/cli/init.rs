//! `restest init`.

use std::io::{ErrorKind, Write};

use super::options::ApiOptions;
use super::{Exit, Failure, base_url, print};
use crate::project::starter::starter;
use crate::project::{NAME, Project};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct InitCommand {
    /// The OpenAPI document: a file or a URL, JSON or YAML
    document: String,
    #[command(flatten)]
    api: ApiOptions,
}

impl InitCommand {
    pub fn execute(self) -> Exit {
        let api = self.api.load(&self.document, &Settings::default(), &Project::default())?;
        let url = match &self.api.url {
            Some(url) => base_url::parse(url).map(|_| Some(url.clone())).map_err(Failure::usage)?,
            None => base_url::choose(None, &api).ok(),
        };
        let document = crate::run::address_of(&api).unwrap_or(self.document);
        let (text, variables) = starter(&api, &document, url.as_deref());
        let written =
            std::fs::File::create_new(NAME).and_then(|mut it| it.write_all(text.as_bytes()));
        written.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                Failure::usage(format!("{NAME} is there already; move it to start anew"))
            }
            _ => Failure::broken(format!("cannot write {NAME}: {error}")),
        })?;
        let mut said = format!("Wrote {NAME}.\n");
        if url.is_none() {
            said += "Set its `url` to the address of a test copy of the API.\n";
        }
        if !variables.is_empty() {
            said +=
                &format!("It signs in with {} from the environment.\n", variables.join(" and "));
        }
        print(&(said + "Then: restest run\n"))
    }
}
