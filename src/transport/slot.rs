//! One request in flight: an awc client with one connection, and the deadlines over it.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Poll, ready};
use std::time::Duration;

use actix_service::fn_service;
use actix_tls::connect::{ConnectError as DialError, ConnectInfo, Connection};
use awc::SendClientRequest;
use awc::body::MessageBody;
use awc::error::{ConnectError, SendRequestError};
use awc::http::Uri;
use awc::http::header::DATE;
use futures_util::StreamExt;
use tokio::time::{Instant, Sleep, sleep_until};

use super::body::Received;
use super::route::Route;
use super::tap::{KeepAlive, Phase, Tap, Watch};
use super::tls;
use crate::document::media_type::is_sequential;
use crate::exchange::{Awaited, Header, Outcome};
use crate::settings::{EngineSettings, duration};

/// A stream need never end, so this much of it stands for the reply.
const STREAM_SAMPLE: Duration = Duration::from_millis(250);
/// A success of any other type and of no stated length is taken for a stream after this long.
const LONGEST_UNSIZED_BODY: Duration = Duration::from_secs(3);

pub struct Slot {
    pub client: awc::Client,
    watch: Rc<RefCell<Watch>>,
    /// Never later than the true deadline, and only moved when it rings: most requests touch no
    /// timer at all.
    alarm: Pin<Box<Sleep>>,
    last_status: Option<u16>,
    /// How many requests its connection has had.
    uses: u64,
    keep_alive: Rc<KeepAlive>,
}

pub struct Attempt {
    pub outcome: Outcome,
    pub doubt: Doubt,
}

/// What came, or failed to, may belong to the kept connection's past and not to this request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    None,
    /// Whether the server acted on it cannot be known.
    MayBeLost,
}

/// A timeout that has passed: its setting's name, and its length.
struct Late(&'static str, Duration);

impl Slot {
    pub fn new(route: Rc<Route>, keep_alive: Rc<KeepAlive>, engine: &EngineSettings) -> Self {
        let now = Instant::now();
        let watch = Rc::new(RefCell::new(Watch::new(now, false)));
        let shared = (watch.clone(), keep_alive.clone());
        let connect = fn_service(move |to: ConnectInfo<Uri>| {
            let (route, (watch, keep_alive)) = (route.clone(), shared.clone());
            async move {
                watch.borrow_mut().fresh = true;
                let socket = route.open().await.map_err(DialError::Io)?;
                Ok(Connection::new(to.request().clone(), Tap::new(socket, watch, keep_alive)))
            }
        });
        let connector = awc::Connector::new().connector(connect).timeout(engine.connect_timeout);
        let client = awc::Client::builder()
            .connector(connector.limit(1))
            .disable_timeout()
            .disable_redirects()
            .no_default_headers()
            .finish();
        let alarm = Box::pin(sleep_until(now + shortest(engine)));
        Self { client, watch, alarm, last_status: None, uses: 0, keep_alive }
    }

    pub async fn attempt(
        &mut self,
        request: awc::ClientRequest,
        body: impl MessageBody + 'static,
        began: Instant,
        engine: &EngineSettings,
    ) -> Attempt {
        let to_head = request.get_method() == awc::http::Method::HEAD;
        let (mut watch, last_status) =
            (Watch::new(Instant::now(), to_head), self.last_status.take());
        watch.drops_date = !request.headers().contains_key(DATE);
        // Servers hang up after a crash without saying so, and this request must not be sent twice.
        watch.wants_fresh = last_status >= Some(500) && !request.get_method().is_idempotent();
        *self.watch.borrow_mut() = watch;
        let sending: SendClientRequest = request.send_body(body);
        let head = self.in_time(sending, began, engine).await;
        self.uses = if self.watch.borrow().fresh { 1 } else { self.uses + 1 };
        let mut stream = match head {
            Ok(Ok(stream)) => stream,
            Ok(Err(error)) => return self.without_head(&error, last_status),
            Err(late) => return Attempt { outcome: self.timed_out(&late), doubt: Doubt::None },
        };
        let (mut response, framing, fresh) = {
            let mut watch = self.watch.borrow_mut();
            (watch.response.take().unwrap_or_default(), watch.framing, watch.fresh)
        };
        let framing = framing.unwrap_or_default();
        let sample = match Header::find(&response.headers, "content-type") {
            _ if framing.length.is_some() => None,
            Some(media_type) if is_sequential(media_type) => Some(STREAM_SAMPLE),
            _ => matches!(response.status, Some(200..300)).then_some(LONGEST_UNSIZED_BODY),
        };
        let mut received = Received::new(engine.max_retained_response_bytes);
        let reading = async {
            while let Some(chunk) = stream.next().await {
                if !received.add(&chunk?) {
                    return Ok(false);
                }
            }
            Ok::<_, awc::error::PayloadError>(true)
        };
        let sampling = async {
            match sample {
                Some(sample) => tokio::time::timeout(sample, reading).await.unwrap_or(Ok(false)),
                None => reading.await,
            }
        };
        let read = self.in_time(sampling, began, engine).await;
        self.last_status = response.status;
        let inflated = received.finish(&mut response, framing.length, matches!(read, Ok(Ok(true))));
        let broken = match read {
            Err(late) => Some(format!("the body did not end within {late}")),
            Ok(Err(_)) if framing.chunked => Some("the chunks are broken or cut short".to_owned()),
            Ok(Err(_)) => Some("the connection closed before the body's end".to_owned()),
            Ok(Ok(_)) => inflated.err(),
        };
        Attempt {
            // It may be the farewell on a kept connection, or the operation's own answer.
            doubt: if !fresh && response.status == Some(408) {
                Doubt::MayBeLost
            } else {
                Doubt::None
            },
            outcome: match broken {
                Some(reason) => Outcome::Malformed { response, reason },
                None => Outcome::Answered(response),
            },
        }
    }

    async fn in_time<T>(
        &mut self,
        work: impl Future<Output = T>,
        began: Instant,
        engine: &EngineSettings,
    ) -> Result<T, Late> {
        let mut work = pin!(work);
        poll_fn(|cx| {
            if let Poll::Ready(done) = work.as_mut().poll(cx) {
                return Poll::Ready(Ok(done));
            }
            loop {
                ready!(self.alarm.as_mut().poll(cx));
                let (now, (deadline, late)) = (Instant::now(), self.deadline(began, engine));
                if deadline <= now {
                    return Poll::Ready(Err(late));
                }
                self.alarm.as_mut().reset(deadline.min(now + shortest(engine)));
            }
        })
        .await
    }

    fn deadline(&self, began: Instant, engine: &EngineSettings) -> (Instant, Late) {
        let watch = self.watch.borrow();
        let silence = match watch.phase {
            Phase::Connecting => Late("connectTimeout", engine.connect_timeout),
            Phase::Writing => Late("writeTimeout", engine.write_timeout),
            Phase::Reading => Late("readTimeout", engine.read_timeout),
        };
        let call = (began + engine.call_timeout, Late("callTimeout", engine.call_timeout));
        std::cmp::min_by_key((watch.last_progress + silence.1, silence), call, |(at, _)| *at)
    }

    fn timed_out(&self, late: &Late) -> Outcome {
        let (awaited, what) = match self.watch.borrow().phase {
            Phase::Connecting => (Awaited::Connection, "no connection"),
            Phase::Writing => (Awaited::Reply, "the request was not taken"),
            Phase::Reading => (Awaited::Reply, "no reply"),
        };
        Outcome::Failed {
            reason: format!("{what} within {late}"),
            timed_out_waiting_for: Some(awaited),
            connected: awaited == Awaited::Reply,
        }
    }

    fn without_head(&self, error: &SendRequestError, last_status: Option<u16>) -> Attempt {
        let mut watch = self.watch.borrow_mut();
        let connected = watch.phase != Phase::Connecting;
        let is_garbage = watch.broken.is_some() && watch.status().is_none();
        let is_stale = connected && !watch.fresh && (!watch.heard || is_garbage);
        let doubt = if is_stale { Doubt::MayBeLost } else { Doubt::None };
        if is_stale && self.uses == 2 && last_status < Some(500) {
            self.keep_alive.note_early_close();
        }
        if watch.heard {
            let cut = || "the connection closed before the headers' end".to_owned();
            let reason = watch.broken.take().unwrap_or_else(cut);
            let response = watch.response.take().unwrap_or_default();
            return Attempt { outcome: Outcome::Malformed { response, reason }, doubt };
        }
        let (reason, timed_out_waiting_for) = match error {
            _ if connected => {
                let closed = || "the connection closed with no reply".to_owned();
                (watch.failure.take().unwrap_or_else(closed), None)
            }
            SendRequestError::Connect(ConnectError::Io(error))
                if error.kind() != io::ErrorKind::TimedOut =>
            {
                (format!("cannot connect: {}", tls::explain(error)), None)
            }
            SendRequestError::Connect(ConnectError::Timeout | ConnectError::Io(_)) => {
                ("no connection within engine.connectTimeout".to_owned(), Some(Awaited::Connection))
            }
            _ => (format!("the request cannot be sent: {error}"), None),
        };
        Attempt { outcome: Outcome::Failed { reason, timed_out_waiting_for, connected }, doubt }
    }
}

fn shortest(engine: &EngineSettings) -> Duration {
    let waits = engine.connect_timeout.min(engine.write_timeout).min(engine.read_timeout);
    waits.min(engine.call_timeout)
}

impl std::fmt::Display for Late {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} (engine.{})", duration::show(self.1), self.0)
    }
}
