//! Fetching a document.

use std::time::Duration;

use jiff::Timestamp;
use url::{Position, Url};

use super::proxy::is_loopback;
use super::{Client, Network, run_command, send_once};
use crate::auth::{AuthOptions, Key, Masker, SignInChannel};
use crate::document::Method;
use crate::exchange::{Header, Outcome, Request};
use crate::settings::{EngineSettings, Settings};

/// Fetches a document and blocks until it is here. Also gives the address that it came from in the end.
/// The credential goes only to `api_url`'s origin.
pub fn fetch(
    url: &Url,
    network: &Network,
    auth: &AuthOptions,
    api_url: Option<&Url>,
    settings: &Settings,
) -> Result<(Url, Vec<u8>), String> {
    let engine = EngineSettings {
        max_retained_response_bytes: settings.document.most_bytes_read,
        ..settings.engine.clone()
    };
    let get_with = |keys: &[Key]| {
        let mut request = get(url, settings);
        keys.iter().for_each(|key| key.sign(&mut request));
        let asked = request.url.clone();
        let engine = patient(engine.clone(), settings.document.fetch_timeout);
        let sent =
            block_on(async { Client::new(url, network, engine).follow(&mut request).await })?;
        let moved = Url::parse(&request.url).ok().filter(|_| request.url != asked);
        Ok::<_, String>((moved.unwrap_or(url.clone()), sent.outcome))
    };
    let is_the_api = api_url.is_some_and(|api| api.origin() == url.origin());
    let mut keys = auth.placed_keys();
    let mut fetched = get_with(if is_the_api { &keys } else { &[] })?;
    // With no --url the API's origin is not known yet, so only this machine gets the benefit of
    // the doubt.
    let is_trusted = is_the_api || api_url.is_none() && is_loopback(url);
    if is_trusted && matches!(fetched.1.status(), Some(401 | 403)) {
        let base_url = api_url.map_or(url.origin().ascii_serialization(), Url::to_string);
        let gate =
            Direct { base_url: base_url.trim_end_matches('/'), network, engine: &settings.engine };
        keys.extend(block_on(auth.further_keys(&gate))??);
        if !keys.is_empty() {
            fetched = get_with(&keys)?;
        }
    }
    let (url, outcome) = fetched;
    document_in(outcome, &url, settings).map(|bytes| (url, bytes)).map_err(|mut words| {
        Masker::for_one_use(keys.into_iter().flat_map(|key| key.secrets)).text(&mut words);
        words
    })
}

/// Signs in before there is a run.
struct Direct<'a> {
    base_url: &'a str,
    network: &'a Network,
    engine: &'a EngineSettings,
}

impl SignInChannel for Direct<'_> {
    fn base_url(&self) -> &str {
        self.base_url
    }

    fn time(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn send(&self, request: Request) -> Outcome {
        send_once(request, self.network, self.engine).await
    }

    async fn run(&self, command: &[String]) -> Result<String, String> {
        run_command(command, self.engine).await
    }
}

fn block_on<T>(task: impl Future<Output = T>) -> Result<T, String> {
    Ok(actix_rt::Runtime::new().map_err(|error| error.to_string())?.block_on(task))
}

/// Whether the API itself answers at `url`, with whatever status; a gateway in front may be up first.
pub fn is_up(
    url: &Url,
    network: &Network,
    settings: &Settings,
    patience: Duration,
) -> Result<(), String> {
    let engine = EngineSettings {
        max_retained_response_bytes: 0,
        follow_redirects: false,
        ..settings.engine.clone()
    };
    let (request, engine) = (get(url, settings), patient(engine, patience));
    match block_on(async { Client::new(url, network, engine).send(&request).await })?.outcome {
        Outcome::Failed { reason, .. } => Err(format!("{url}: {reason}")),
        outcome => match outcome.status() {
            Some(status @ 502..=504) => Err(format!("{url} answered {status}")),
            _ => Ok(()),
        },
    }
}

fn patient(engine: EngineSettings, patience: Duration) -> EngineSettings {
    EngineSettings {
        connect_timeout: patience,
        read_timeout: patience,
        call_timeout: patience,
        ..engine
    }
}

fn get(url: &Url, settings: &Settings) -> Request {
    let header =
        |name: &'static str, value: &str| Header { name: name.into(), value: value.into() };
    Request {
        method: Method::Get,
        url: url[..Position::AfterQuery].to_owned(),
        headers: vec![
            header("Accept", "application/json, application/yaml, */*;q=0.5"),
            header("Accept-Encoding", "gzip"),
            header("User-Agent", &settings.engine.user_agent),
        ],
        body: None,
    }
}

fn document_in(outcome: Outcome, url: &Url, settings: &Settings) -> Result<Vec<u8>, String> {
    if let Some(next) = outcome.redirection(url.as_str()) {
        return Err(format!(
            "the server redirects to {}{}; if the document is there, give that address",
            next.origin().ascii_serialization(),
            next.path()
        ));
    }
    let response = match outcome {
        Outcome::Answered(response) => response,
        Outcome::Malformed { reason, .. } | Outcome::Failed { reason, .. } => {
            return Err(reason
                .replace("engine.connectTimeout", "document.fetchTimeout")
                .replace("engine.readTimeout", "document.fetchTimeout")
                .replace("engine.callTimeout", "document.fetchTimeout"));
        }
    };
    match (response.status.unwrap_or_default(), response.body) {
        (200..300, Some(body)) if body.wire_length.is_some() => Err(format!(
            "it is larger than document.mostBytesRead, which is {}",
            settings.document.most_bytes_read
        )),
        (200..300, body) => Ok(body.map(|body| body.bytes.into()).unwrap_or_default()),
        (status @ (401 | 403), _) => Err(format!(
            "the server answered {status}; give a credential with --auth header:NAME=KEY or \
             --auth-file (it goes only to the origin of --url), or save the document as a file"
        )),
        (status, _) => Err(format!("the server answered {status}")),
    }
}
