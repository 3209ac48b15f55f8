//! The single requests and commands that signing in takes.

use std::process::Stdio;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use url::Url;

use super::client::unsent;
use super::{Client, Network};
use crate::exchange::{Header, Outcome, Request};
use crate::settings::{EngineSettings, duration};

const LARGEST_ANSWER: usize = 1 << 20;

/// Sends one request, on a connection of its own, to the origin that it names.
pub async fn send_once(
    mut request: Request,
    network: &Network,
    engine: &EngineSettings,
) -> Outcome {
    let Ok(url) = Url::parse(&request.url) else {
        return unsent("that is not an address");
    };
    for (name, value) in
        [("Accept", "application/json, */*;q=0.5"), ("User-Agent", &engine.user_agent)]
    {
        if Header::find(&request.headers, name).is_none() {
            request.headers.push(Header { name: name.into(), value: value.to_owned() });
        }
    }
    // A login's cookies come with its redirect.
    let engine = EngineSettings {
        follow_redirects: false,
        max_retained_response_bytes: LARGEST_ANSWER,
        ..engine.clone()
    };
    Client::new(&url, network, engine).send(&request).await.outcome
}

/// What a command prints. It is ended if it outlasts `engine.callTimeout`.
pub async fn run_command(words: &[String], engine: &EngineSettings) -> Result<String, String> {
    let failed = |error: std::io::Error| format!("the command cannot be run: {error}");
    let mut child = Command::new(&words[0])
        .args(&words[1..])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(failed)?;
    let (out, err) = (start_of(child.stdout.take()), start_of(child.stderr.take()));
    let whole = async { tokio::join!(out, err, child.wait()) };
    let (out, err, status) =
        tokio::time::timeout(engine.call_timeout, whole).await.map_err(|_| {
            format!(
                "the command took over {} (engine.callTimeout)",
                duration::show(engine.call_timeout)
            )
        })?;
    match status.map_err(failed)? {
        status if status.success() => Ok(out),
        status => Err(format!("the command ended with {status} {err}")),
    }
}

async fn start_of(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        // What came before an error is still what the command said.
        let _ = pipe.take(LARGEST_ANSWER as u64).read_to_end(&mut bytes).await;
    }
    crate::text::decode_lossily(&bytes).into_owned()
}
