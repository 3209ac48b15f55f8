//! Signals that come before testing starts, when there is nothing to write.

use libc::{SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

const SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];

/// While this lives, a signal ends the process at once, even in a blocked read.
pub struct EarlySignals([sighandler_t; 3]);

impl EarlySignals {
    pub fn catch() -> Self {
        Self(SIGNALS.map(|signal| {
            let before = handle(signal, stop as *const () as sighandler_t);
            // Under `nohup`.
            if signal == SIGHUP && before == SIG_IGN {
                handle(signal, before);
            }
            before
        }))
    }
}

impl Drop for EarlySignals {
    fn drop(&mut self) {
        for (signal, before) in SIGNALS.into_iter().zip(self.0) {
            handle(signal, before);
        }
    }
}

/// Gives the handler that this one replaces.
fn handle(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: the handler is `stop`, or one that was installed before.
    unsafe { libc::signal(signal, handler) }
}

extern "C" fn stop(signal: c_int) {
    const MESSAGE: &str = "restest: stopped before testing began; nothing was written\n";
    // SAFETY: both calls are allowed in a signal handler, and the message is static.
    unsafe {
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(128 + signal);
    }
}
