//! What to put in a body whose schema says nothing.

use crate::document::{Api, Method, Operation};
use crate::safety::path::{self, is_key, outline};
use crate::schema::{SchemaId, Shape, Type};

pub fn is_free_form(shape: &Shape) -> bool {
    shape.main_type.is_none_or(|kind| kind == Type::Object)
        && shape.properties.is_empty()
        && shape.alternatives.is_empty()
        && shape.additional.is_none_or(|it| it == crate::schema::Schemas::ANY)
        && !shape.needs_checking
}

/// What another write to the same collection takes, or else what its read shows.
pub fn sibling_schema(api: &Api, operation: &Operation) -> Option<SchemaId> {
    let collection = |one: &Operation| {
        let mut segments: Vec<&str> = path::segments(one).collect();
        segments.pop_if(|last| is_key(last));
        outline(segments.into_iter())
    };
    let ours = collection(operation);
    let siblings: Vec<_> = api.operations.iter().filter(|one| collection(one) == ours).collect();
    let taken = siblings.iter().flat_map(|one| &one.body).flat_map(|body| &body.content);
    let reads = siblings.iter().filter(|one| {
        one.method == Method::Get
            && (path::ends_in_key(one)
                || one.path == operation.path && operation.method != Method::Post)
    });
    let shown = reads.filter_map(|read| read.reply_for(200)).flat_map(|reply| &reply.content);
    let mut schemas = taken.chain(shown).filter_map(|media| media.schema);
    schemas.find(|&schema| !api.schemas.shape(schema).properties.is_empty())
}
