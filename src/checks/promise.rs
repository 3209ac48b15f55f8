//! What the document promised of a reply that broke it, kept so that a test can ask for it again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    FaultCode, HEADER_OFF_SCHEMA, REPLY_OFF_SCHEMA, Subject, UNDECLARED_CONTENT_TYPE,
    reply_headers, reply_shape,
};
use crate::document::Api;
use crate::exchange::Exchange;
use crate::schema::SchemaRule;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Promise {
    /// The body is JSON.
    Json,
    /// The value at this JSON Pointer keeps the rule.
    Value {
        at: String,
        rule: SchemaRule,
    },
    MediaTypes(Vec<String>),
    /// The header of this name is there.
    Header(String),
}

impl Promise {
    pub fn broken_by(api: &Api, exchange: &Exchange, code: FaultCode) -> Option<Self> {
        let subject = Subject::new(api, exchange);
        match code {
            REPLY_OFF_SCHEMA if exchange.json().is_none() => Some(Self::Json),
            REPLY_OFF_SCHEMA => {
                let violation = reply_shape::violations(&subject, 1).pop()?;
                let (below, rule) = violation.rule?;
                Some(Self::Value { at: violation.at + &below, rule })
            }
            UNDECLARED_CONTENT_TYPE => {
                let declared = subject.reply?.content.iter();
                Some(Self::MediaTypes(declared.map(|it| it.media_type.to_string()).collect()))
            }
            HEADER_OFF_SCHEMA => match reply_headers::offender(&subject)? {
                (header, None) => Some(Self::Header(header.name.to_string())),
                _ => None,
            },
            _ => None,
        }
    }
}
