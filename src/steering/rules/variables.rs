//! What a rule sees: JSON as CEL's values.

use std::collections::HashMap;

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString,
};
use cel::common::value::Val;
use serde_json::{Map, Value, json};

use crate::document::Api;
use crate::document::{Location, media_type};
use crate::exchange::{CaseBody, Exchange, Header};
use crate::schema::{SchemaId, Schemas, Type};

/// A variable's value, and its schema or that of its `body`.
pub struct Variable<'v> {
    pub name: &'static str,
    pub value: &'v Value,
    pub schema: SchemaId,
    pub body_schema: Option<SchemaId>,
}

impl<'v> Variable<'v> {
    /// With only the members that `is_read`: converting is most of a rule's cost.
    pub fn to_cel(&self, schemas: &Schemas, is_read: impl Fn(&str) -> bool) -> Box<dyn Val + 'v> {
        let Value::Object(members) = self.value else {
            return to_cel(schemas, self.schema, self.value);
        };
        let schema_of = |name: &str| {
            let body = self.body_schema.filter(|_| name == "body");
            body.unwrap_or_else(|| member_schema(schemas, self.schema, name))
        };
        map(schemas, members.iter().filter(|(name, _)| is_read(name)), schema_of)
    }
}

fn to_cel<'v>(schemas: &Schemas, schema: SchemaId, value: &'v Value) -> Box<dyn Val + 'v> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(switch) => Box::new(CelBool::from(*switch)),
        Value::String(text) => Box::new(CelString::from(text.as_str())),
        // A price of 5 must not be divided as a whole number where one of 5.5 would not be.
        Value::Number(number) => match number.as_i64() {
            Some(whole) if schemas.shape(schema).main_type != Some(Type::Number) => {
                Box::new(CelInt::from(whole))
            }
            _ => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::Array(items) => {
            let schema = schemas.shape(schema).items.unwrap_or(Schemas::ANY);
            let items: Vec<_> = items.iter().map(|item| to_cel(schemas, schema, item)).collect();
            Box::new(CelList::from(items))
        }
        Value::Object(members) => {
            map(schemas, members.iter(), |name| member_schema(schemas, schema, name))
        }
    }
}

fn map<'v>(
    schemas: &Schemas,
    members: impl Iterator<Item = (&'v String, &'v Value)>,
    schema_of: impl Fn(&str) -> SchemaId,
) -> Box<dyn Val + 'v> {
    let entry = |(name, member): (&'v String, _)| {
        (CelMapKey::from(name.as_str()), to_cel(schemas, schema_of(name), member))
    };
    Box::new(CelMap::from(members.map(entry).collect::<HashMap<_, _>>()))
}

pub fn member_schema(schemas: &Schemas, holder: SchemaId, name: &str) -> SchemaId {
    let shape = schemas.shape(holder);
    let declared = shape.properties.iter().find(|property| *property.name == *name);
    declared.map(|property| property.schema).or(shape.additional).unwrap_or(Schemas::ANY)
}

pub fn reply_schema(api: &Api, exchange: &Exchange) -> Option<SchemaId> {
    let reply = api.operation(exchange.op()).reply_for(exchange.status()?)?;
    media_type::declared(&reply.content, &exchange.interaction.outcome.body()?.media_type)?.schema
}

pub fn request_schema(api: &Api, exchange: &Exchange) -> Option<SchemaId> {
    let content = &api.operation(exchange.op()).body.as_ref()?.content;
    media_type::declared(content, &exchange.case().body.as_ref()?.media_type)?.schema
}

pub fn request(exchange: &Exchange) -> Value {
    let (case, request) = (exchange.case(), &exchange.interaction.request);
    let parameters = |location| -> Map<_, _> {
        let there = case.parameters.iter().filter(|one| one.location == location);
        there.map(|one| (one.name.to_string(), one.value.clone())).collect()
    };
    json!({
        "method": request.method,
        "url": request.url,
        "path": parameters(Location::Path),
        "query": parameters(Location::Query),
        "headers": headers(&request.headers),
        "body": case.body.as_ref().map(sent),
    })
}

/// A mutation may have sent another text than the body's value.
fn sent(body: &CaseBody) -> Value {
    let parsed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| text.into());
    body.sent_as.as_deref().map_or_else(|| body.value.clone(), parsed)
}

pub fn response(exchange: &Exchange) -> Value {
    let outcome = &exchange.interaction.outcome;
    let text = || outcome.body()?.text().map(Value::from);
    let mut response = json!({
        "status": exchange.status(),
        "headers": outcome.response().map(|it| headers(&it.headers)),
    });
    response["body"] = exchange.json().cloned().or_else(text).unwrap_or_default();
    response
}

fn headers(all: &[Header]) -> Map<String, Value> {
    let lines = |name| Header::all(all, name).collect::<Vec<_>>().join(", ");
    all.iter().map(|it| (it.name.to_lowercase(), lines(&it.name).into())).collect()
}
