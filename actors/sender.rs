//! The Sender pool: signs, sends, times and masks.

mod line;

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient, ResponseFuture};
use futures_util::FutureExt;
use tokio::sync::Notify;
use url::Url;

use self::line::Line;
use super::messages::{Delivered, Dispatch, Event, Notice, Probe, SignIn, StopSending, guarded};
use crate::auth::{Key, Masker};
use crate::exchange::{Interaction, Request, Signed, TestCase};
use crate::run::Run;
use crate::transport::{Client, Sent};

pub struct Sender(Rc<Pool>);

/// What the requests in flight share. Each is a task of its own, on the Sender's thread.
struct Pool {
    run: Arc<Run>,
    client: Client,
    line: Line,
    masker: Masker,
    stop: Notify,
    oracle: Recipient<Delivered>,
    planner: Recipient<Event>,
}

impl Sender {
    pub fn new(
        run: Arc<Run>,
        oracle: Recipient<Delivered>,
        planner: Recipient<Event>,
        _reporter: Recipient<Notice>,
    ) -> Self {
        let base = Url::parse(&run.base_url).expect("the base URL was checked");
        Self(Rc::new(Pool {
            client: Client::new(&base, &run.network, run.settings.engine.clone()),
            line: Line::new(&run),
            masker: Masker::new(run.credentials.secrets()),
            stop: Notify::new(),
            run,
            oracle,
            planner,
        }))
    }
}

impl Pool {
    async fn deliver(&self, dispatch: Dispatch) {
        let Dispatch { credit, test_case, request, context } = dispatch;
        let Some(mut interaction) = self.exchange(test_case, request).await else { return };
        let echoed_key = self.masker.interaction(&mut interaction);
        self.oracle.do_send(Delivered { credit, interaction, context, echoed_key });
    }

    /// `None` if the request was dropped before it left.
    async fn exchange(
        &self,
        test_case: Arc<TestCase>,
        mut request: Request,
    ) -> Option<Interaction> {
        if self.line.is_limited() {
            tokio::select! {
                () = self.line.turn() => {}
                () = self.stop.notified() => return None,
            }
        }
        let credentials = &self.run.credentials;
        let made_up: Vec<_>;
        let keys = match test_case.signed {
            Signed::NotAtAll => &[],
            Signed::Wrongly => {
                made_up = credentials.keys(test_case.op).iter().map(Key::made_up).collect();
                &made_up[..]
            }
            _ => credentials.keys(test_case.op),
        };
        credentials.plain_headers().iter().chain(keys).for_each(|key| key.sign(&mut request));
        let left = self.line.now();
        let Sent { outcome, resent } = self.client.send(&request).await;
        let (sent_at, elapsed) = (self.run.clock.moment(left), self.line.now() - left);
        keys.iter().for_each(|key| key.hide(&mut request));
        Some(Interaction {
            id: test_case.id,
            sent_at,
            elapsed,
            test_case,
            request,
            outcome,
            resent,
        })
    }

    /// Runs a task so that a panic costs that task alone, and is reported.
    async fn guard<T>(&self, task: impl Future<Output = T>) -> Option<T> {
        let result = AssertUnwindSafe(task).catch_unwind().await;
        guarded(&self.planner, "Sender", || result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Actor for Sender {
    type Context = Context<Self>;
}

impl Handler<Dispatch> for Sender {
    type Result = ();
    fn handle(&mut self, dispatch: Dispatch, _: &mut Context<Self>) {
        let pool = self.0.clone();
        actix_rt::spawn(async move { pool.guard(pool.deliver(dispatch)).await });
    }
}

impl Handler<SignIn> for Sender {
    type Result = ResponseFuture<Result<(), String>>;
    fn handle(&mut self, _: SignIn, _: &mut Context<Self>) -> Self::Result {
        Box::pin(async { Ok(()) })
    }
}

impl Handler<Probe> for Sender {
    type Result = ResponseFuture<Option<u16>>;
    fn handle(&mut self, Probe(case, request): Probe, _: &mut Context<Self>) -> Self::Result {
        let pool = self.0.clone();
        Box::pin(async move {
            let interaction = pool.guard(pool.exchange(case, request)).await??;
            pool.planner.do_send(Event::SupportRequestSent);
            interaction.outcome.status()
        })
    }
}

impl Handler<StopSending> for Sender {
    type Result = ();
    fn handle(&mut self, _: StopSending, _: &mut Context<Self>) {
        // Tasks run in the order spawned, so those just dispatched are listening by then.
        let pool = self.0.clone();
        actix_rt::spawn(async move { pool.stop.notify_waiters() });
    }
}
