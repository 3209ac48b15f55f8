//! The users' tokens: one sign-in at a time, with the requests that need it held meanwhile.

use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use tokio::sync::Mutex;

use super::line::Line;
use crate::actors::messages::{Event, Notice, SignedIn};
use crate::auth::{Masker, Need, Session, Setback, SignUp, Token, User, Witnesses};
use crate::run::Run;

/// How many replaced tokens are still masked.
const MOST_RETIRED: usize = 32;
/// A first sign-in that meets an outage is tried this often.
const FIRST_ATTEMPTS: usize = 3;
/// An account of the run's own making is made anew this often, if the API forgets it.
const MOST_SIGN_UPS: u32 = 20;

pub struct SignedUsers {
    /// The first user, who is nobody unless there is an auth file or a sign-up; then the second.
    all: [SignedUser; 2],
    masker: RefCell<Masker>,
    retired: RefCell<VecDeque<Rc<Token>>>,
    spare: RefCell<Option<Rc<Token>>>,
    sign_ups: Cell<u32>,
}

#[derive(Default)]
pub struct SignedUser {
    user: RefCell<Rc<User>>,
    token: RefCell<Rc<Token>>,
    refresh: RefCell<Option<String>>,
    pub session: RefCell<Session>,
    pub witnesses: RefCell<Witnesses>,
    signing_in: Mutex<()>,
}

impl SignedUser {
    fn of(user: Option<&User>, refresh: Option<String>) -> Self {
        let user = Rc::new(user.cloned().unwrap_or_default()).into();
        Self { user, refresh: refresh.into(), ..Self::default() }
    }

    pub fn user(&self) -> Rc<User> {
        self.user.borrow().clone()
    }

    pub fn token(&self) -> Rc<Token> {
        self.token.borrow().clone()
    }

    pub fn can_sign_in(&self) -> bool {
        self.user.borrow().login.is_some()
    }
}

impl SignedUsers {
    pub fn new(line: &Line) -> Self {
        let credentials = &line.run.credentials;
        let users = credentials.users();
        Self {
            all: [
                SignedUser::of(users.first(), credentials.refresh_token()),
                SignedUser::of(users.get(1), None),
            ],
            masker: Masker::new(credentials.secrets()).into(),
            retired: RefCell::default(),
            spare: RefCell::default(),
            sign_ups: Cell::new(0),
        }
    }

    pub fn get(&self, is_second: bool) -> &SignedUser {
        &self.all[usize::from(is_second)]
    }

    pub fn masker(&self) -> Ref<'_, Masker> {
        self.masker.borrow()
    }

    /// The error is a refusal, in words for the user.
    pub async fn start(&self, line: &Line) -> Result<(), String> {
        for account in &self.all {
            let _alone = account.signing_in.lock().await;
            self.sign_in_first(account, line).await?;
        }
        if let Err(setback) = self.sign_up(line).await {
            line.reporter.do_send(Notice(format!("going on with no account: {}", setback.words())));
        }
        Ok(())
    }

    async fn sign_in_first(&self, account: &SignedUser, line: &Line) -> Result<(), String> {
        let mut attempts = 1;
        while let Err(setback) = self.sign_in(account, line).await {
            account.session.borrow_mut().failed(line.now(), &setback);
            let need = account.session.borrow().need(line.now());
            match (setback, need) {
                // That is no refusal. The run will find the API down, or sign in once it is up.
                (Setback::ApiSilent(words), _) => {
                    line.reporter.do_send(Notice(words));
                    break;
                }
                (_, Need::WaitUntil(then))
                    if attempts < FIRST_ATTEMPTS && line.is_in_budget(then) =>
                {
                    line.sleep_until(then).await;
                }
                (setback, _) => return Err(setback.words().to_owned()),
            }
            attempts += 1;
        }
        Ok(())
    }

    async fn sign_up(&self, line: &Line) -> Result<(), Setback> {
        let Run { settings, base_url, credentials, .. } = &*line.run;
        let Some(sign_up) = SignUp::find(&line.graph, settings, base_url, credentials) else {
            return Ok(());
        };
        let (asked_at, account) = (line.now(), &self.all[0]);
        let (user, token, done) = sign_up.perform(line).await?;
        self.sign_ups.set(self.sign_ups.get() + 1);
        line.reporter.do_send(Notice(format!("{done} (--set auth.signUp=false turns this off)")));
        account.user.replace(Rc::new(user));
        account.session.borrow_mut().signed_in(asked_at, token.lifetime);
        self.replace_token(account, token, line);
        Ok(())
    }

    async fn sign_in(&self, account: &SignedUser, line: &Line) -> Result<(), Setback> {
        let (user, asked_at) = (account.user(), line.now());
        let mut refresh = account.refresh.borrow().clone();
        let is_first = account.session.borrow().generation() == 0;
        account.session.borrow_mut().signing_in(asked_at);
        let token = match is_first {
            true => user.enrol(line, &mut refresh).await,
            false => user.sign_in(line, &mut refresh).await,
        };
        let token = match token {
            // An API that keeps its data in memory forgets its users when it restarts.
            Err(Setback::Refused(_)) if !is_first && user.creation.is_some() => {
                user.enrol(line, &mut refresh).await?
            }
            token => token?,
        };
        account.refresh.replace(refresh);
        account.session.borrow_mut().signed_in(asked_at, token.lifetime);
        if user.login.is_some() {
            self.replace_token(account, token, line);
        }
        Ok(())
    }

    /// Returns once the account's token is as good as it can be made.
    pub async fn make_ready(&self, account: &SignedUser, line: &Line) {
        let _alone = account.signing_in.lock().await;
        loop {
            let need = account.session.borrow().need(line.now());
            match need {
                Need::Nothing => return,
                Need::WaitUntil(then) => line.sleep_until(then).await,
                Need::SignIn if self.renew(account, line).await => return,
                Need::SignIn => {}
            }
        }
    }

    async fn renew(&self, account: &SignedUser, line: &Line) -> bool {
        let is_ours = self.sign_ups.get() > 0;
        let result = match self.sign_in(account, line).await {
            Err(Setback::Refused(_)) if is_ours && self.sign_ups.get() < MOST_SIGN_UPS => {
                self.sign_up(line).await
            }
            result => result,
        };
        let Err(setback) = result else { return true };
        let mut session = account.session.borrow_mut();
        session.failed(line.now(), &setback);
        let words = setback.words();
        match (session.is_over(), is_ours) {
            (false, _) => tracing::info!("{words}"),
            (true, false) => line.planner.do_send(Event::CredentialLost(words.to_owned())),
            (true, true) => {
                line.reporter.do_send(Notice(format!("going on with no account: {words}")));
                self.retire(account.token.take(), line);
            }
        }
        false
    }

    /// A token that a request is free to end. The last one serves again if sign-ins come too fast.
    pub async fn spare(&self, line: &Line) -> Option<Rc<Token>> {
        let account = &self.all[0];
        let _alone = account.signing_in.lock().await;
        let user = account.user();
        if user.login.is_some() && account.session.borrow().can_spare(line.now()) {
            account.session.borrow_mut().signing_in(line.now());
            let mut refresh = account.refresh.borrow().clone().filter(|_| user.lives_on_refresh());
            match user.sign_in(line, &mut refresh).await {
                Ok(token) => {
                    self.retire(self.spare.replace(Some(Rc::new(token))).unwrap_or_default(), line)
                }
                Err(setback) => account.session.borrow_mut().spare_failed(line.now(), &setback),
            }
            if user.lives_on_refresh() {
                account.refresh.replace(refresh);
            }
        }
        self.spare.borrow().clone()
    }

    pub fn renew_cookies(&self, account: &SignedUser, token: Token, line: &Line) {
        self.retire(account.token.replace(Rc::new(token)), line);
    }

    fn replace_token(&self, account: &SignedUser, token: Token, line: &Line) {
        let is_first_user = std::ptr::eq(account, &self.all[0]);
        let credentials = line.run.credentials.signed_in(&account.user(), &token);
        if let Some(credentials) = credentials.filter(|_| is_first_user) {
            line.sign_ins.do_send(SignedIn(credentials.into()));
        }
        self.retire(account.token.replace(Rc::new(token)), line);
    }

    /// Keeps a replaced token among those masked, and starts masking its successor.
    fn retire(&self, token: Rc<Token>, line: &Line) {
        let mut retired = self.retired.borrow_mut();
        retired.push_front(token);
        retired.truncate(MOST_RETIRED);
        let mut secrets = line.run.credentials.secrets();
        secrets.extend(self.all[0].user().all_secrets());
        for live in self.all.iter().map(SignedUser::token).chain(self.spare.borrow().clone()) {
            secrets.extend(live.secrets());
        }
        secrets.extend(retired.iter().flat_map(|token| token.retired_secrets()));
        self.masker.replace(Masker::new(secrets));
    }
}
