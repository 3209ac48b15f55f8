//! The Reporter's way to the screen.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use tokio::sync::oneshot::Receiver;
use tokio::time::timeout;

use super::blocking_thread::BlockingThread;
use crate::report::screen;

/// Standard output and error, on one thread so that their lines keep their order.
#[derive(Clone)]
pub struct Console {
    thread: BlockingThread,
    /// Standard error is a terminal, which has a progress line to erase.
    pub is_live: bool,
}

impl Console {
    pub fn start() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        Self { thread: BlockingThread::start(), is_live: io::stderr().is_terminal() && !is_dumb }
    }

    pub fn out(&self, text: String) -> Receiver<io::Result<()>> {
        self.print(move || anstream::stdout().write_all(text.as_bytes()))
    }

    pub fn err(&self, text: String) -> Receiver<io::Result<()>> {
        self.print(move || io::stderr().write_all(text.as_bytes()))
    }

    fn print(
        &self,
        write: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) -> Receiver<io::Result<()>> {
        let erase = if self.is_live { "\r\x1b[K" } else { "" };
        self.thread.run(move || {
            let _ = io::stderr().write_all(erase.as_bytes());
            write()
        })
    }

    /// Prints the last words, and waits for them no longer than `patience`.
    pub async fn close(self, err: String, out: String, patience: Duration) {
        self.err(err);
        let problem = match timeout(patience, self.out(out)).await {
            Err(_) => "nothing is reading it".to_owned(),
            // Whoever closed the pipe has read all that they wanted.
            Ok(Ok(Err(error))) if error.kind() != ErrorKind::BrokenPipe => error.to_string(),
            Ok(_) => return,
        };
        let lost = format!("the end of standard output is lost ({problem}); see the report");
        let said = Self::start().err(screen::complaint(&lost));
        let _ = timeout(Duration::from_millis(200), said).await;
    }
}
