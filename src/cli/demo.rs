//! `restest demo`.

use std::net::{Ipv4Addr, TcpListener};

use super::run::RunOptions;
use super::{Exit, Failure, print};
use crate::demo::{DOCUMENT_PATH, serve};
use crate::exchange::time::Clock;
use crate::project::Project;

#[derive(clap::Args)]
#[command(
    mut_arg("budget", |budget| budget.default_value("3s")),
    mut_arg("out", |out| out.default_value("restest-demo")),
    mut_arg("url", |url| url.hide(true))
)]
pub struct DemoCommand {
    /// Only serve the practice API, until Ctrl-C
    #[arg(long)]
    serve: bool,
    /// The practice API's port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    options: RunOptions,
}

impl DemoCommand {
    pub fn execute(mut self, clock: Clock) -> Exit {
        if self.options.api.url.is_some() {
            return Err(Failure::usage(
                "the demo tests its own API; to test another, use `restest run`",
            ));
        }
        let port = self.port.unwrap_or(0);
        let cannot_serve = |error| {
            Failure::nothing_tested(format!(
                "cannot serve on port {port}: {error}; choose another --port"
            ))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_serve)?;
        let document =
            format!("http://{}{DOCUMENT_PATH}", listener.local_addr().map_err(cannot_serve)?);
        if self.serve {
            print(&format!(
                "The practice API is up until Ctrl-C. In another terminal:\n  restest run {document} --budget 5s\n"
            ))?;
            return serve(listener).map(|()| 0).map_err(cannot_serve);
        }
        std::thread::spawn(|| serve(listener));
        // Nothing in the library lags, and the demo is short.
        self.options.settings.set.insert(0, "checks.settleTime=50ms".to_owned());
        self.options.is_practice = !self.options.clean_up;
        let is_json = self.options.is_json();
        match self.options.test(&document, &Project::default(), clock)? {
            // Finding the planted faults is the demo's success. Events must tell the true code.
            1 if !is_json => print(
                "\nThose faults were planted in a practice API; `restest run` would exit with 1.\n\
                 To test your own: restest run openapi.yaml --url http://localhost:8080\n",
            ),
            code => Ok(code),
        }
    }
}
