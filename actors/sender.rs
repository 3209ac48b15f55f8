//! The Sender pool: signs, sends, times and masks.

mod accounts;
mod line;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Context, Handler, Recipient, ResponseFuture};
use futures_util::FutureExt;
use tokio::sync::{Mutex, Notify};
use url::Url;

use self::accounts::{SignedUser, SignedUsers};
use self::line::Line;
use super::messages::{
    Delivered, Dispatch, Event, HealthCheck, Notice, SignIn, SignedIn, StopSending, guarded,
};
use super::plugin::Plugins;
use crate::auth::{Key, Need, Token, may_start_a_session, takes_credentials};
use crate::checks::{REPLY_OFF_SCHEMA, validate_ahead};
use crate::dependencies::Graph;
use crate::document::OpId;
use crate::exchange::{Exchange, Interaction, Request, Signed, TestCase};
use crate::feedback::status_for_a_session;
use crate::plugins::greeting::Hook;
use crate::plugins::signing;
use crate::run::Run;
use crate::transport::{Client, Sent};

const MOST_RETRIES: u32 = 3;

pub struct Sender(Rc<Pool>);

/// What the requests in flight share. Each is a task of its own, on the Sender's thread.
struct Pool {
    client: Client,
    line: Line,
    accounts: SignedUsers,
    /// For each operation, whether 401 is an everyday answer of it.
    takes_credentials: Vec<bool>,
    /// Under a rate limit one request at a time gets ready, so that its token is still good
    /// when its turn comes.
    queue: Mutex<()>,
    stop: Notify,
    stops: Cell<u32>,
    oracle: Recipient<Delivered>,
}

impl Sender {
    pub fn new(
        run: Arc<Run>,
        graph: Arc<Graph>,
        oracle: Recipient<Delivered>,
        planner: Recipient<Event>,
        sign_ins: Recipient<SignedIn>,
        reporter: Recipient<Notice>,
        plugins: Plugins,
    ) -> Self {
        let base = Url::parse(&run.base_url).expect("the base URL was checked");
        let client = Client::new(&base, &run.network, run.settings.engine.clone());
        let takes_credentials = run.api.operations.iter().map(takes_credentials).collect();
        let line = Line::new(run, graph, planner, sign_ins, reporter, plugins);
        let (accounts, (queue, stop, stops)) = (SignedUsers::new(&line), Default::default());
        Self(Rc::new(Pool {
            client,
            line,
            accounts,
            takes_credentials,
            queue,
            stop,
            stops,
            oracle,
        }))
    }
}

impl Pool {
    async fn deliver(&self, dispatch: Dispatch) {
        let Dispatch { credit, permitted, request, context } = dispatch;
        let test_case = permitted.into_case();
        let Some(mut interaction) = self.exchange(test_case, request).await else { return };
        let echoed_key = self.accounts.masker().interaction(&mut interaction);
        let (plugins, op) = (&self.line.plugins, interaction.test_case.op);
        let objections = match plugins.have(Hook::Judge, Some(op)) {
            true => Box::pin(plugins.judge(&interaction)).await,
            false => Vec::new(),
        };
        let exchange = Arc::new(Exchange::new(interaction, context.conditions));
        // With long replies, this thread has time and the Oracle's has none.
        let (run, in_first_pass) = (&self.line.run, context.in_first_pass);
        let is_on =
            || run.catalogue.enabled(REPLY_OFF_SCHEMA, op, &run.settings, &run.steering).is_some();
        guarded(&self.line.planner, "Sender", || validate_ahead(&run.api, &exchange, is_on));
        self.oracle.do_send(Delivered { credit, exchange, in_first_pass, echoed_key, objections });
    }

    /// `None` if the request was dropped before it left.
    async fn exchange(&self, case: Arc<TestCase>, mut request: Request) -> Option<Interaction> {
        let (line, stops) = (&self.line, self.stops.get());
        let account = self.accounts.get(case.signed == Signed::AsSecondUser);
        let mut retries = 0;
        loop {
            let is_ready = !line.is_limited()
                && case.signed != Signed::WithSpareToken
                && account.session.borrow().need(line.now()) == Need::Nothing;
            let token = match is_ready {
                true => account.token(),
                false => {
                    Box::pin(self.unless_stopped(self.get_ready(account, case.signed))).await??
                }
            };
            let (user, generation) = (account.user(), account.session.borrow().generation());
            let credentials = &line.run.credentials;
            // Of two in one place, the later counts.
            let of_token = credentials.taken(case.op, &token.keys);
            let mut real = [credentials.keys(case.op), &user.fixed, &of_token];
            if credentials.outranks_user(case.op) && case.signed != Signed::AsSecondUser {
                real.rotate_left(1);
            }
            let made_up: Vec<Key>;
            let keys = match case.signed {
                Signed::NotAtAll => Default::default(),
                Signed::Wrongly => {
                    made_up = real.into_iter().flatten().map(Key::made_up).collect();
                    [&made_up[..], &[], &[]]
                }
                _ => real,
            };
            let keys = keys.into_iter().flatten();
            credentials
                .plain_headers()
                .iter()
                .chain(keys.clone())
                .for_each(|key| key.sign(&mut request));

            // A request that tests the lack of a credential goes without a signature too.
            let is_signed = !matches!(case.signed, Signed::NotAtAll | Signed::Wrongly);
            let signed = match is_signed && line.plugins.have(Hook::Sign, Some(case.op)) {
                true => Some(Box::pin(self.signed_by_plugins(case.op, request.clone())).await?),
                false => None,
            };

            let left = line.now();
            let sent = signed.as_ref().map_or(&request, |(signed, _)| signed);
            let Sent { outcome, resent } = self.client.send(sent).await;
            let (sent_at, elapsed) = (line.run.clock.moment(left), line.now() - left);

            let has_session = user.login.is_some()
                && matches!(case.signed, Signed::AsUsual | Signed::AsSecondUser);
            if has_session && matches!(outcome.status(), Some(200..300)) {
                account.session.borrow_mut().accepted(case.op);
                account.witnesses.borrow_mut().accepted(
                    line.run.api.operation(case.op),
                    &case,
                    &request,
                );
                // A login or a sign-up would make the run somebody else.
                if let Some(renewed) =
                    outcome.response().and_then(|it| token.renewed(it, &request.url))
                    && !self.takes_credentials[case.op.0]
                    && !may_start_a_session(line.run.api.operation(case.op))
                    && account.session.borrow().generation() == generation
                {
                    self.accounts.renew_cookies(account, renewed, line);
                }
            }
            if has_session
                && status_for_a_session(&outcome) == Some(401)
                && Box::pin(self.blames_the_token(account, case.op, generation, retries)).await
            {
                line.planner.do_send(Event::SupportRequestSent);
                retries += 1;
                if self.stops.get() == stops {
                    continue;
                }
                return None;
            }
            credentials.plain_headers().iter().chain(keys).for_each(|key| key.hide(&mut request));
            let (id, test_case) = (case.id, case);
            let mut interaction =
                Interaction { id, sent_at, elapsed, test_case, request, outcome, resent };
            signed.inspect(|(_, keys)| signing::record(keys, &mut interaction));
            return Some(interaction);
        }
    }

    async fn signed_by_plugins(
        &self,
        op: OpId,
        mut request: Request,
    ) -> Option<(Request, Vec<Key>)> {
        let keys =
            self.line.plugins.sign(Some(self.line.run.api.operation(op)), &mut request).await?;
        Some((request, keys))
    }

    async fn get_ready(&self, account: &SignedUser, signed: Signed) -> Option<Rc<Token>> {
        let _first = match self.line.is_limited() {
            true => Some(self.queue.lock().await),
            false => None,
        };
        let spare = match signed {
            Signed::WithSpareToken if account.can_sign_in() => {
                Some(self.accounts.spare(&self.line).await?)
            }
            _ => {
                self.accounts.make_ready(account, &self.line).await;
                None
            }
        };
        self.line.turn().await;
        Some(spare.unwrap_or_else(|| account.token()))
    }

    /// Whether a 401 says more of our token than of the API. Then the request is sent again with
    /// a new token, and only that reply is judged.
    async fn blames_the_token(
        &self,
        account: &SignedUser,
        op: OpId,
        generation: u64,
        retries: u32,
    ) -> bool {
        let is_login = self.takes_credentials[op.0];
        let witness = account.witnesses.borrow_mut().refused(op);
        if let Some((case, request)) = witness.filter(|_| !is_login)
            && !account.session.borrow().has_given_up_on(generation)
        {
            self.check_health(case, request).await;
        }
        let mut session = account.session.borrow_mut();
        match retries {
            0 => session.refused(op, generation, is_login, self.line.now()),
            // The new token may have ended too while the request was on its way.
            _ if session.has_given_up_on(generation) => retries < MOST_RETRIES,
            _ => {
                session.refused_again(op, self.line.now());
                false
            }
        }
    }

    /// Sends a support request, and gives its status.
    async fn check_health(&self, case: Arc<TestCase>, request: Request) -> Option<u16> {
        let interaction = self.exchange(case, request).await?;
        self.line.planner.do_send(Event::SupportRequestSent);
        status_for_a_session(&interaction.outcome)
    }

    async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            done = wait => Some(done),
            () = self.stop.notified() => None,
        }
    }

    /// Runs a task so that a panic costs that task alone, and is reported.
    async fn guard<T>(&self, task: impl Future<Output = T>) -> Option<T> {
        let result = AssertUnwindSafe(task).catch_unwind().await;
        guarded(&self.line.planner, "Sender", || {
            result.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}

impl Actor for Sender {
    type Context = Context<Self>;
}

impl Handler<Dispatch> for Sender {
    type Result = ();
    fn handle(&mut self, dispatch: Dispatch, _: &mut Context<Self>) {
        let pool = self.0.clone();
        // Boxed where it is made: the future is large, and each wrapper would copy it.
        actix_rt::spawn(async move { pool.guard(Box::pin(pool.deliver(dispatch))).await });
    }
}

impl Handler<SignIn> for Sender {
    type Result = ResponseFuture<Result<(), String>>;
    fn handle(&mut self, _: SignIn, _: &mut Context<Self>) -> Self::Result {
        let pool = self.0.clone();
        Box::pin(async move {
            let signing_in = pool.unless_stopped(pool.accounts.start(&pool.line));
            pool.guard(signing_in).await.flatten().unwrap_or(Ok(()))
        })
    }
}

impl Handler<HealthCheck> for Sender {
    type Result = ResponseFuture<Option<u16>>;
    fn handle(
        &mut self,
        HealthCheck(case, request): HealthCheck,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let pool = self.0.clone();
        // A server that serves one connection at a time may only be waiting on one of these.
        pool.client.close_idle_connections();
        Box::pin(async move { pool.guard(pool.check_health(case, request)).await? })
    }
}

impl Handler<StopSending> for Sender {
    type Result = ();
    fn handle(&mut self, _: StopSending, _: &mut Context<Self>) {
        // Tasks run in the order spawned, so those just dispatched are listening by then.
        let pool = self.0.clone();
        actix_rt::spawn(async move {
            pool.stops.update(|stops| stops + 1);
            pool.stop.notify_waiters();
        });
    }
}
