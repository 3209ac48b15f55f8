//! The replies that an operation declares.

use openapiv3::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::bodies::media;
use super::links::Targets;
use super::part::Part;
use super::reader::Reader;
use super::{Media, Reply, Status};

impl<'a> Reader<'a, '_> {
    /// Also says whether some could not be read.
    pub fn replies(&mut self, operation: &Part<'a>, targets: &Targets) -> (Vec<Reply>, bool) {
        let mut declared = operation.members_of("responses");
        declared.retain(|(key, _)| !key.starts_with("x-"));
        let replies: Vec<_> = declared
            .iter()
            .filter_map(|(key, part)| self.reply(key, part, operation, targets))
            .collect();
        let read_in_part = replies.len() < declared.len();
        (replies, read_in_part)
    }

    fn reply(
        &mut self,
        key: &str,
        written: &Part<'a>,
        operation: &Part,
        targets: &Targets,
    ) -> Option<Reply> {
        let status = match StatusCode::deserialize(Value::from(key)) {
            Ok(StatusCode::Code(code)) => Status::Exact(code),
            Ok(StatusCode::Range(hundreds)) => Status::Range(hundreds),
            // Some generators write the default reply as status 0.
            Err(_) if key.eq_ignore_ascii_case("default") || key == "0" => Status::Default,
            Err(_) => {
                self.degrade(
                    written,
                    format!("\"{key}\" is not a status, so this reply is left out"),
                );
                return None;
            }
        };
        let mut reply =
            Reply { status, content: Vec::new(), headers: Vec::new(), links: Vec::new() };
        if written.value.is_null() {
            return Some(reply);
        }
        let part = self.object(written, "reply")?;
        reply.content = match part.get("schema") {
            Some(schema) => self.produced(&part, &schema, operation),
            None => self.content(&part),
        };
        for (name, header) in part.members_of("headers") {
            if !name.eq_ignore_ascii_case("content-type")
                && let Some(header) = self.object(&header, "header")
            {
                reply.headers.extend(self.parameter(&header, name.to_owned(), "header"));
            }
        }
        for (_, link) in [part.members_of("links"), part.members_of("x-links")].concat() {
            reply.links.extend(self.link(&link, status, operation, targets));
        }
        Some(reply)
    }

    /// A 2.0 reply has one schema for all the media types that the operation produces.
    fn produced(&mut self, reply: &Part, schema: &Part<'a>, operation: &Part) -> Vec<Media> {
        let is_file = schema.text("type").is_some_and(|kind| kind == "file");
        let schema = (!is_file).then(|| self.schema(schema));
        let mut produces = self.media_types(operation, "produces");
        if produces.is_empty() {
            produces.push("*/*".to_owned());
        }
        let examples = reply.members_of("examples");
        let examples = || examples.iter().map(|(_, example)| example.value.clone()).collect();
        produces.iter().map(|kind| Media { examples: examples(), ..media(kind, schema) }).collect()
    }
}
