//! Sending requests to one origin.

use std::cell::RefCell;
use std::rc::Rc;

use actix_http::error::HttpError;
use awc::body::{self, EitherBody};
use awc::http::header::{self, HeaderName, HeaderValue};
use awc::http::uri::{Authority, Scheme};
use awc::http::{self, Uri};
use bytes::Bytes;
use tokio::time::Instant;
use url::{Position, Url};

use super::Network;
use super::route::Route;
use super::slot::{Attempt, Doubt, Slot};
use super::tap::KeepAlive;
use crate::document::Method;
use crate::exchange::{Header, Outcome, Request};
use crate::settings::EngineSettings;

const MOST_REDIRECTS: usize = 10;

/// Has a slot for each request in flight; whoever sends bounds their number. Whatever host a
/// request's URL names, it goes to the client's origin.
pub struct Client {
    route: Rc<Route>,
    engine: EngineSettings,
    /// `Host`, and what a proxy wants.
    own_headers: Vec<(HeaderName, HeaderValue)>,
    keep_alive: Rc<KeepAlive>,
    idle: RefCell<Vec<Slot>>,
}

pub struct Sent {
    pub outcome: Outcome,
    /// It left a second time, because a kept connection turned out to be closed.
    pub resent: bool,
}

type Payload = EitherBody<Bytes, body::None>;

impl Client {
    pub fn new(origin: &Url, network: &Network, engine: EngineSettings) -> Self {
        let route = Route::new(origin, network, engine.connect_timeout);
        let password = route.forwarding_proxy().and_then(|proxy| proxy.authorization.as_deref());
        let own_headers =
            [(header::HOST, Some(route.authority())), (header::PROXY_AUTHORIZATION, password)]
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?.parse().ok()?)))
                .collect();
        let (keep_alive, idle) = Default::default();
        Self { route: Rc::new(route), engine, own_headers, keep_alive, idle }
    }

    pub async fn send(&self, request: &Request) -> Sent {
        match self.engine.follow_redirects {
            true => Box::pin(self.follow(&mut request.clone())).await,
            false => self.send_one(request, Instant::now()).await,
        }
    }

    pub fn close_idle_connections(&self) {
        self.idle.borrow_mut().clear();
    }

    async fn send_one(&self, request: &Request, began: Instant) -> Sent {
        let idle = self.idle.borrow_mut().pop();
        let mut slot = idle.unwrap_or_else(|| {
            Slot::new(self.route.clone(), self.keep_alive.clone(), &self.engine)
        });
        let (mut resent, may_repeat) =
            (false, !matches!(request.method, Method::Post | Method::Patch));
        let outcome = loop {
            let (head, body) = match self.prepare(&slot.client, request) {
                Ok(prepared) => prepared,
                Err(error) => break unsent(&format!("the request cannot be sent: {error}")),
            };
            match slot.attempt(head, body, began, &self.engine).await {
                Attempt { doubt: Doubt::MayBeLost, .. } if !resent && may_repeat => resent = true,
                Attempt { outcome, .. } => break outcome,
            }
        };
        self.idle.borrow_mut().push(slot);
        if outcome.status() == Some(407) && self.route.forwarding_proxy().is_some() {
            let reason =
                "the proxy wants a password; write HTTP_PROXY as http://user:password@host:port";
            return Sent { outcome: unsent(reason), resent };
        }
        Sent { outcome, resent }
    }

    fn prepare(
        &self,
        client: &awc::Client,
        request: &Request,
    ) -> Result<(awc::ClientRequest, Payload), HttpError> {
        // The connector knows the host and does TLS, so awc is shown neither.
        let uri = Uri::builder().scheme(Scheme::HTTP).authority(Authority::from_static("api"));
        let uri = match (self.route.forwarding_proxy(), target(&request.url)) {
            (None, path) if path.starts_with('/') => uri.path_and_query(path),
            (None, query) => uri.path_and_query(format!("/{query}")),
            (Some(_), path) => {
                uri.path_and_query(format!("http://{}{path}", self.route.authority()))
            }
        };
        let method = http::Method::from_bytes(request.method.as_str().as_bytes())?;
        let mut head = client.request(method, uri.build()?).camel_case().no_decompress();
        let headers = head.headers_mut();
        for Header { name, value } in &request.headers {
            let name = HeaderName::from_bytes(name.as_bytes())?;
            // awc would wait for a `100 Continue` that the tap drops.
            if name != header::EXPECT {
                headers.append(name, HeaderValue::from_bytes(value.as_bytes())?);
            }
        }
        for (name, value) in &self.own_headers {
            if !headers.contains_key(name) {
                headers.insert(name.clone(), value.clone());
            }
        }
        let payload = match (&request.body, request.method) {
            (Some(body), _) => {
                if !body.media_type.is_empty() && !headers.contains_key(header::CONTENT_TYPE) {
                    headers.insert(header::CONTENT_TYPE, body.media_type.parse()?);
                }
                EitherBody::Left { body: body.bytes.clone() }
            }
            (None, Method::Post | Method::Put | Method::Patch) => {
                EitherBody::Left { body: Bytes::new() }
            }
            (None, _) => EitherBody::Right { body: body::None::new() },
        };
        Ok((head, payload))
    }

    /// A redirect that leads to another origin stands as the reply. `request` becomes the last one sent.
    pub(super) async fn follow(&self, request: &mut Request) -> Sent {
        let began = Instant::now();
        let mut sent = self.send_one(request, began).await;
        for _ in 0..MOST_REDIRECTS {
            let next = sent.outcome.redirection(&request.url);
            let Some(next) = next.filter(|next| next.origin() == self.route.origin.origin()) else {
                break;
            };
            request.url = next[..Position::AfterQuery].to_owned();
            let becomes_a_read = match sent.outcome.status() {
                Some(303) => request.method != Method::Head,
                Some(301 | 302) => request.method == Method::Post,
                _ => false,
            };
            if becomes_a_read {
                (request.method, request.body) = (Method::Get, None);
                request.headers.retain(|header| !header.name.eq_ignore_ascii_case("content-type"));
            }
            sent = self.send_one(request, began).await;
        }
        sent
    }
}

/// The outcome of a request that never reached the API.
pub(super) fn unsent(reason: &str) -> Outcome {
    Outcome::Failed { reason: reason.to_owned(), timed_out_waiting_for: None, connected: false }
}

/// The path and the query.
fn target(url: &str) -> &str {
    let after_scheme = url.split_once('/').and_then(|(_, rest)| rest.get(1..)).unwrap_or_default();
    after_scheme.find(['/', '?']).map_or("", |start| &after_scheme[start..])
}
