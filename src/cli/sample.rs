//! `restest sample`.

use std::io::{BufWriter, Write};
use std::sync::Arc;

use fastrand::Rng;
use serde::Serialize;

use super::exit::written;
use super::options::{ApiOptions, SettingsOptions, parse_seed, random_seed, steer, steering_files};
use super::{Exit, Failure, base_url, say};
use crate::auth::Masker;
use crate::document::{Api, Operation};
use crate::exchange::{Id, Request, RequestSize, TestCase};
use crate::generate::{Brief, Generator};
use crate::project::Project;
use crate::steering::{SteeringOptions, StrategyKind, ValueSource};
use crate::text::did_you_mean;
use crate::wire::Writer;

/// Where the requests point when neither the user nor the document names a test server.
const STAND_IN: &str = "http://localhost";
/// A request with optional parts can fail to build where the next one does not.
const ATTEMPTS: usize = 8;

#[derive(clap::Args)]
pub struct SampleCommand {
    /// The OpenAPI document: a file or a URL, JSON or YAML
    document: String,
    /// Only this operation: its name, or "METHOD /path"
    #[arg(long, value_name = "NAME")]
    operation: Option<String>,
    /// Requests for each operation. The first has only what is required
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Fixes every random choice
    #[arg(long, value_name = "NUMBER", value_parser = parse_seed, allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Send bodies in the media type that holds this text, such as xml, where there is one
    #[arg(long, value_name = "TYPE")]
    media_type: Option<String>,
    #[command(flatten)]
    api: ApiOptions,
    #[command(flatten)]
    steering: SteeringOptions,
    #[command(flatten)]
    settings: SettingsOptions,
}

#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    test_case: TestCase,
    request: Request,
}

impl SampleCommand {
    pub fn execute(self, project: &Project) -> Exit {
        let settings = Arc::new(self.settings.resolve(project)?);
        let files = steering_files(&self.steering, project)?;
        let mut api = self.api.load(&self.document, &settings, project)?;
        let steering = Arc::new(steer(files, &mut api, &settings)?);
        let api = Arc::new(api);
        let base_url = self.base_url(&api)?;
        let mut operations = self.chosen(&api)?;
        operations.retain(|operation| !steering.operations[operation.id.0].left_alone);
        let nominal = steering.strategies.iter().find(|one| one.kind == StrategyKind::Nominal);
        let sources = nominal.map_or(&[ValueSource::Random][..], |strategy| &strategy.sources);
        let seed = self.seed.unwrap_or_else(random_seed);

        let mut out = BufWriter::new(std::io::stdout().lock());
        let masker = Masker::of_texts(&steering.secrets);
        let mut printed = 0;
        for operation in operations {
            if let Some(why) = &operation.untestable {
                say(&format!("{} cannot be tested: {why}", operation.name));
                continue;
            }
            let mut generator =
                Generator::new(api.clone(), operation.id, settings.clone(), steering.clone());
            let writer = Writer::new(api.clone(), operation.id, &base_url, &settings);
            // An operation's requests are the same with and without --operation.
            let mut rng = Rng::with_seed(seed.wrapping_add(operation.id.0 as u64)).fork();
            let media = self.media(operation);
            for index in 0..self.count {
                let ranked = index == 0;
                let size = if ranked { RequestSize::Least } else { RequestSize::Usual };
                let brief = Brief { sources, ranked, media, ..Brief::invented(size) };
                let mut attempt = || -> Result<Line, String> {
                    let mut test_case = generator.build(&brief, &mut rng).map_err(|why| why.0)?;
                    test_case.id = Id(printed + 1);
                    Ok(Line { request: writer.write(&test_case).map_err(|why| why.0)?, test_case })
                };
                match (1..ATTEMPTS).fold(attempt(), |line, _| line.or_else(|_| attempt())) {
                    Ok(line) => {
                        let mut line = serde_json::to_string(&line).map_err(Failure::broken)?;
                        masker.text(&mut line);
                        if let Err(error) = writeln!(out, "{line}") {
                            return written(Err(error));
                        }
                        printed += 1;
                    }
                    Err(why) => {
                        say(&format!("no request for {}: {why}", operation.name));
                        break;
                    }
                }
            }
        }
        if printed == 0 {
            let document = &self.document;
            return Err(Failure::nothing_tested(format!("{document} has no operation to sample")));
        }
        written(out.flush())
    }

    fn chosen<'a>(&self, api: &'a Api) -> Result<Vec<&'a Operation>, Failure> {
        let Some(name) = &self.operation else { return Ok(api.operations.iter().collect()) };
        let found = api.find(name).ok_or_else(|| {
            let hint = did_you_mean(name, api.operations.iter().map(|operation| &*operation.name));
            let hint = if hint.is_empty() { "; `restest list` names them all" } else { &hint };
            Failure::usage(format!("no operation is called \"{name}\"{hint}"))
        });
        Ok(vec![found?])
    }

    fn media(&self, operation: &Operation) -> usize {
        let mut content = operation.body.iter().flat_map(|body| &body.content);
        let wanted = self.media_type.as_deref().unwrap_or_default();
        content.position(|media| media.media_type.contains(wanted)).unwrap_or(0)
    }

    fn base_url(&self, api: &Api) -> Result<String, Failure> {
        let at = |url: &str| base_url::choose(Some(&base_url::parse(url)?), api);
        match &self.api.url {
            Some(url) => at(url),
            None => base_url::choose(None, api).or_else(|_| at(STAND_IN)),
        }
        .map_err(Failure::nothing_tested)
    }
}
