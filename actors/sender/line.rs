//! The one way out: every request keeps the rate here.

use std::cell::RefCell;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::sleep_until;

use crate::exchange::time::Clock;
use crate::run::Run;
use crate::schedule::Pace;

pub struct Line {
    clock: Clock,
    is_limited: bool,
    pace: RefCell<Pace>,
    /// Held by the request whose turn is next. It is fair, so requests leave in their order.
    front: Mutex<()>,
}

impl Line {
    pub fn new(run: &Run) -> Self {
        Self {
            clock: run.clock,
            is_limited: run.settings.engine.limit_the_rate,
            pace: RefCell::new(Pace::new(&run.settings)),
            front: Mutex::new(()),
        }
    }

    pub fn is_limited(&self) -> bool {
        self.is_limited
    }

    pub fn now(&self) -> Duration {
        self.clock.started.elapsed()
    }

    /// Waits until the rate allows one more request, which must then leave at once.
    pub async fn turn(&self) {
        if self.is_limited {
            let _front = self.front.lock().await;
            let next = self.pace.borrow().next();
            sleep_until((self.clock.started + next).into()).await;
            self.pace.borrow_mut().sent(self.now());
        }
    }
}
