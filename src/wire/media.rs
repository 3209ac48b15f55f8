//! What a media type means for the one who writes it.

use std::sync::Arc;

use super::is_header_text;
use crate::document::Media;
use crate::schema::{Schemas, Shape, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Json,
    /// One JSON value a line.
    JsonLines,
    Form,
    Multipart,
    Xml,
    /// A string or a file as it is. Any other value is JSON, which is YAML too.
    Raw,
}

impl Syntax {
    pub fn of(media_type: &str) -> Self {
        let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let ending = essence.rsplit(['/', '+']).next().unwrap_or_default();
        match ending.trim_start_matches("x-") {
            "json" => Self::Json,
            "ndjson" | "jsonl" | "jsonlines" | "json-seq" => Self::JsonLines,
            "www-form-urlencoded" => Self::Form,
            "xml" if !essence.starts_with("image/") => Self::Xml,
            _ if essence.starts_with("multipart/") => Self::Multipart,
            _ => Self::Raw,
        }
    }
}

/// The type under which a declared one is sent: a range such as `*/*` becomes one of its members.
pub fn concrete_type(schemas: &Schemas, media: &Media) -> Arc<str> {
    let declared = &media.media_type;
    if declared.contains('/') && !declared.contains('*') && is_header_text(declared) {
        return declared.clone();
    }
    let shape = schemas.shape(media.schema.unwrap_or(Schemas::ANY));
    let name = match declared.split('/').next() {
        Some("image") => "image/png",
        Some("audio") => "audio/wav",
        Some("video") => "video/mp4",
        Some("text") => "text/plain",
        Some("multipart") => "multipart/form-data",
        _ if declared.contains("+xml") => "application/xml",
        _ if is_file(shape) => "application/octet-stream",
        _ => "application/json",
    };
    name.into()
}

/// Whether a schema stands for the bytes of a file.
pub fn is_file(shape: &Shape) -> bool {
    let by_format = match shape.format.as_deref() {
        Some(format) => matches!(format, "binary" | "file"),
        None => shape.content_media_type.as_ref().is_some_and(|of| Syntax::of(of) != Syntax::Json),
    };
    by_format && matches!(shape.main_type, None | Some(Type::String))
}
