//! The checks of one reply, each with its traps. The rules are tested end to end.

mod catalogue;
mod causes;
mod replies;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::{FaultCatalogue, Judge, Judgement};
use crate::document::{self, Api, Location};
use crate::exchange::*;
use crate::settings::Settings;
use crate::steering::Steering;

/// An API of one operation, `GET /a`, and its judge.
struct Bench {
    api: Arc<Api>,
    judge: Judge,
}

impl Bench {
    fn new(replies: Value) -> Self {
        Self::with(replies, Settings::default(), Steering::default())
    }

    fn with(replies: Value, settings: Settings, steering: Steering) -> Self {
        let document = json!({
            "openapi": "3.0.3", "info": {"title": "T", "version": "1"},
            "paths": {"/a": {"get": {"responses": replies}}},
        });
        let api = Arc::new(document::parse(&document.to_string()).unwrap());
        let catalogue = Arc::new(FaultCatalogue::built_in());
        Self {
            judge: Judge::new(catalogue, api.clone(), Arc::new(settings), Arc::new(steering)),
            api,
        }
    }

    /// Its 200 reply is JSON of this schema.
    fn of_schema(schema: Value) -> Self {
        Self::new(
            json!({"200": {"description": "", "content": {"application/json": {"schema": schema}}}}),
        )
    }

    fn exchange(&self, sent: &str, outcome: Outcome) -> Exchange {
        let operation = &self.api.operations[0];
        let mut case = TestCase::new(operation);
        case.set(&Place::parameter(Location::Query, &"q".into()), sent.into(), Origin::RANDOM);
        let request =
            Request { method: operation.method, url: String::new(), headers: vec![], body: None };
        let (id, sent_at, elapsed) = (Id(1), jiff::Timestamp::UNIX_EPOCH, Duration::from_secs(2));
        let test_case = Arc::new(case);
        Exchange::new(
            Interaction { id, sent_at, elapsed, test_case, request, outcome, resent: false },
            Default::default(),
        )
    }

    fn judge(&mut self, sent: &str, outcome: Outcome) -> Judgement {
        self.judge.judge(&self.exchange(sent, outcome))
    }

    fn codes(&mut self, outcome: Outcome) -> Vec<u16> {
        self.judge("", outcome).faults.iter().map(|fault| fault.cause.kind.code).collect()
    }

    fn unjudged(&mut self, outcome: Outcome) -> Vec<(u16, &'static str)> {
        let judgement = self.judge("", outcome);
        assert!(judgement.faults.is_empty());
        judgement.not_checked.iter().map(|one| (one.kind.code, one.reason)).collect()
    }
}

fn response(status: u16, media_type: &str, body: &str) -> Response {
    let bytes = body.to_owned().into();
    let body = (!body.is_empty()).then(|| Body {
        media_type: media_type.into(),
        bytes,
        wire_length: None,
    });
    Response { status: Some(status), body, ..Response::default() }
}

fn reply(status: u16, media_type: &str, body: &str) -> Outcome {
    Outcome::Answered(response(status, media_type, body))
}

fn json_reply(status: u16, body: Value) -> Outcome {
    reply(status, "application/json", &body.to_string())
}

fn bare(status: u16) -> Outcome {
    reply(status, "", "")
}
