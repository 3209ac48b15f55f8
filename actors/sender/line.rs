//! The one way out: every request keeps the rate here.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use actix::Recipient;
use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::actors::messages::{Event, Notice, SignedIn};
use crate::actors::plugin::Plugins;
use crate::auth::SignInChannel;
use crate::dependencies::Graph;
use crate::exchange::{Outcome, Request};
use crate::run::Run;
use crate::schedule::Pace;
use crate::transport::{run_command, send_once};

pub struct Line {
    pub run: Arc<Run>,
    pub graph: Arc<Graph>,
    pub sign_ins: Recipient<SignedIn>,
    pub planner: Recipient<Event>,
    pub reporter: Recipient<Notice>,
    pub plugins: Plugins,
    pace: RefCell<Pace>,
    /// Held by the request whose turn is next. It is fair, so requests leave in their order.
    front: Mutex<()>,
}

impl Line {
    pub fn new(
        run: Arc<Run>,
        graph: Arc<Graph>,
        planner: Recipient<Event>,
        sign_ins: Recipient<SignedIn>,
        reporter: Recipient<Notice>,
        plugins: Plugins,
    ) -> Self {
        let pace = RefCell::new(Pace::new(&run.settings));
        Self { run, graph, planner, sign_ins, reporter, plugins, pace, front: Mutex::new(()) }
    }

    pub fn is_limited(&self) -> bool {
        self.run.settings.engine.limit_the_rate
    }

    pub fn now(&self) -> Duration {
        self.run.clock.started.elapsed()
    }

    pub fn is_in_budget(&self, then: Duration) -> bool {
        self.run.budget.is_none_or(|budget| then < budget)
    }

    pub async fn sleep_until(&self, then: Duration) {
        tokio::time::sleep_until((self.run.clock.started + then).into()).await;
    }

    /// Waits until the rate allows one more request, which must then leave at once.
    pub async fn turn(&self) {
        if self.is_limited() {
            let _front = self.front.lock().await;
            let next = self.pace.borrow().next();
            if next > self.now() {
                self.sleep_until(next).await;
            }
            self.pace.borrow_mut().sent(self.now());
        }
    }
}

impl SignInChannel for Line {
    fn base_url(&self) -> &str {
        &self.run.base_url
    }

    fn time(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn send(&self, mut request: Request) -> Outcome {
        self.run.credentials.sign_errand(&mut request, &self.run.base_url);
        self.turn().await;
        let origin = |url: &str| url::Url::parse(url).ok().map(|url| url.origin());
        if origin(&request.url) == origin(&self.run.base_url)
            && self.plugins.sign(None, &mut request).await.is_none()
        {
            let reason = "a plugin did not sign it".to_owned();
            return Outcome::Failed { reason, timed_out_waiting_for: None, connected: false };
        }
        self.planner.do_send(Event::SupportRequestSent);
        send_once(request, &self.run.network, &self.run.settings.engine).await
    }

    async fn run(&self, command: &[String]) -> Result<String, String> {
        run_command(command, &self.run.settings.engine).await
    }
}
