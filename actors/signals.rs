//! Signals, as messages to the Planner.

use actix::Recipient;
use libc::{SIG_IGN, SIGHUP, SIGINT, SIGTERM};
use tokio::signal::unix::{SignalKind, signal};

use super::messages::Event;

pub fn forward(planner: Recipient<Event>) {
    for number in [SIGINT, SIGTERM, SIGHUP] {
        // SAFETY: ignoring a signal runs no code. Under `nohup` it was ignored already, and stays so.
        if number == SIGHUP && unsafe { libc::signal(SIGHUP, SIG_IGN) } == SIG_IGN {
            continue;
        }
        let planner = planner.clone();
        let mut arrivals = match signal(SignalKind::from_raw(number)) {
            Ok(arrivals) => arrivals,
            Err(error) => {
                return planner
                    .do_send(Event::ToolFailed(format!("cannot listen for signals: {error}")));
            }
        };
        actix_rt::spawn(async move {
            while arrivals.recv().await.is_some() {
                planner.do_send(Event::Signal(number as u8));
            }
        });
    }
}
