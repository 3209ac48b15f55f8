//! Values that travel as files.

use serde_json::Value;

use super::builder::ValueBuilder;
use super::field::SchemaField;
use super::files::FileKind;
use crate::exchange::Segment;
use crate::names::Spelling;
use crate::schema::{Shape, Type};
use crate::wire::{self, Syntax};

const FILE_NAMES: &[&str] = &[
    "file",
    "image",
    "photo",
    "picture",
    "avatar",
    "logo",
    "cover",
    "attachment",
    "document",
    "upload",
];

/// Whether the value being built travels as a file.
pub fn is_upload(builder: &ValueBuilder, shape: &Shape) -> bool {
    match builder.media {
        Some((_, Syntax::Json | Syntax::Form)) | None => false,
        Some((_, Syntax::Multipart)) => builder.depth <= 1 && wire::is_file(shape),
        Some(_) => builder.path.is_empty() && wire::is_file(shape),
    }
}

pub fn file(builder: &mut ValueBuilder, field: &SchemaField, shape: &Shape) -> Option<Value> {
    let (media, syntax) = builder.media.filter(|(_, syntax)| *syntax != Syntax::Json)?;
    let asked = match builder.path.first() {
        Some(Segment::Member(name)) if syntax == Syntax::Multipart && builder.depth == 1 => {
            let encoding = media.encodings.iter().find(|one| one.property == **name);
            encoding.and_then(|encoding| encoding.content_type.as_deref())
        }
        None if syntax != Syntax::Multipart => Some(&*media.media_type),
        _ => None,
    };
    let asked = asked.or(shape.content_media_type.as_deref());
    let first_asked = asked.and_then(|list| list.split(',').next()).map(str::trim);
    // A picture or a table is a file, even where the schema says only "string", or nothing.
    let is_file_type = matches!(shape.main_type, None | Some(Type::String))
        && shape.format.is_none()
        && matches!(syntax, Syntax::Raw | Syntax::Multipart)
        && first_asked.is_some_and(|name| {
            Syntax::of(name) == Syntax::Raw
                && (name.contains("csv") || !name.starts_with("text/") && !name.contains('*'))
                || name.starts_with("image/")
        });
    // A generator may describe a file by what replies show of it, which is its address.
    let is_named_a_file = syntax == Syntax::Multipart
        && builder.depth == 1
        && shape.format.as_deref() == Some("uri")
        && Spelling::of(&field.name).ends_in(FILE_NAMES);
    if !is_file_type && !is_named_a_file && !is_upload(builder, shape) {
        return None;
    }
    let kind = first_asked.and_then(FileKind::asked_for_by).or(field.clues(shape).file);
    let kind = kind.or_else(|| FileKind::asked_for_by(&field.name));
    let media_type = first_asked.filter(|name| !name.contains('*'));
    Some(
        kind.unwrap_or(FileKind::plain_text())
            .upload(media_type, field.description(shape), builder.rng)
            .into(),
    )
}
