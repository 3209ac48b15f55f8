//! Exchanges for the unit tests of other modules.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::{Body, Exchange, Interaction, Outcome, Request, Response, TestCase};
use crate::document::Api;

/// Sent at the epoch, and answered in a millisecond.
pub fn answered(api: &Api, case: TestCase, status: u16, reply: &Value) -> Exchange {
    let (method, url) = (api.operation(case.op).method, "http://api.test/".to_owned());
    let bytes = reply.to_string().into();
    let body = Some(Body { media_type: "application/json".into(), bytes, wire_length: None });
    let interaction = Interaction {
        id: case.id,
        sent_at: Timestamp::UNIX_EPOCH,
        elapsed: Duration::from_millis(1),
        test_case: case.into(),
        request: Request { method, url, headers: Vec::new(), body: None },
        outcome: Outcome::Answered(Response { status: Some(status), body, ..Response::default() }),
        resent: false,
    };
    Exchange::new(interaction, Default::default())
}
