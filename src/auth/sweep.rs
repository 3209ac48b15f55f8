//! Going through every text of an exchange with one way of masking.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use crate::exchange::json::holds;
use crate::exchange::{Body, Header, Outcome, Request, Response, TestCase};

/// Takes bytes and whether they were cut short, and gives them masked if they hold a secret.
pub trait Masking: Fn(&[u8], bool) -> Option<Vec<u8>> {}

impl<F: Fn(&[u8], bool) -> Option<Vec<u8>>> Masking for F {}

/// Each method that gives a `bool` says whether it changed anything.
pub struct Sweep<F>(pub(super) F);

impl<F: Masking> Sweep<F> {
    pub fn outcome(&self, outcome: &mut Outcome) -> bool {
        match outcome {
            Outcome::Answered(response) => self.response(response),
            Outcome::Malformed { response, reason } => self.response(response) | self.text(reason),
            Outcome::Failed { reason, .. } => self.text(reason),
        }
    }

    pub fn request(&self, request: &mut Request) -> bool {
        self.text(&mut request.url)
            | self.headers(&mut request.headers)
            | self.body(&mut request.body)
    }

    /// Many share a test case, so it is copied only if it changes.
    pub fn test_case(&self, case: &mut Arc<TestCase>) -> bool {
        let given = case.clone();
        for (at, parameter) in given.parameters.iter().enumerate() {
            if let Some(masked) = self.masked_value(&parameter.value) {
                Arc::make_mut(case).parameters[at].value = masked;
            }
        }
        if let Some(body) = &given.body {
            let value = self.masked_value(&body.value);
            let text = body.sent_as.as_ref().and_then(|text| self.masked_text(text));
            if (value.is_some() || text.is_some())
                && let Some(body) = &mut Arc::make_mut(case).body
            {
                body.value = value.unwrap_or_else(|| body.value.take());
                body.sent_as = text.or(body.sent_as.take());
            }
        }
        if let Some(masked) =
            given.mutation.as_ref().and_then(|it| self.masked_text(&it.description))
            && let Some(mutation) = &mut Arc::make_mut(case).mutation
        {
            mutation.description = masked;
        }
        !Arc::ptr_eq(case, &given)
    }

    pub fn text(&self, text: &mut String) -> bool {
        self.masked_text(text).map(|masked| *text = masked).is_some()
    }

    pub fn value(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => any_changed(items.iter_mut().map(|item| self.value(item))),
            Value::Object(members) => {
                any_changed(members.values_mut().map(|member| self.value(member)))
            }
            _ => false,
        }
    }

    fn response(&self, response: &mut Response) -> bool {
        let in_status = response.status_text.as_mut().is_some_and(|text| self.name(text));
        in_status | self.headers(&mut response.headers) | self.body(&mut response.body)
    }

    fn headers(&self, headers: &mut [Header]) -> bool {
        any_changed(
            headers.iter_mut().map(|one| self.name(&mut one.name) | self.text(&mut one.value)),
        )
    }

    fn name(&self, text: &mut Cow<'static, str>) -> bool {
        self.masked_text(text).map(|masked| *text = masked.into()).is_some()
    }

    fn body(&self, body: &mut Option<Body>) -> bool {
        let Some(body) = body else { return false };
        if let Some(masked) = self.masked_text(&body.media_type) {
            body.media_type = masked.into();
        }
        let masked = self.0(&body.bytes, body.wire_length.is_some());
        masked.map(|masked| body.bytes = masked.into()).is_some()
    }

    fn masked_value(&self, value: &Value) -> Option<Value> {
        let is_masked = |text: &str| self.0(text.as_bytes(), false).is_some();
        holds(value, &|_, it| it.as_str().is_some_and(is_masked)).then(|| {
            let mut masked = value.clone();
            self.value(&mut masked);
            masked
        })
    }

    fn masked_text(&self, text: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.0(text.as_bytes(), false)?).into_owned())
    }
}

/// Goes through all of them.
pub fn any_changed(changes: impl Iterator<Item = bool>) -> bool {
    changes.fold(false, |any, this| any | this)
}
