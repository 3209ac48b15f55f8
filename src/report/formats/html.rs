//! `report.html`: the report, and the script that draws it, in one file.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use tera::{Context, Tera};

use super::aids::aids;
use crate::report::model::Report;

const TEMPLATE: &str = include_str!("../../../templates/report.html");
/// No title can hold this, since tera escapes its `<`.
const DATA_PLACE: &str = "<the report>";
const STYLE: &str = include_str!("../../../templates/page/style.css");
const SCRIPT: &str = concat!(
    include_str!("../../../templates/page/elements.js"),
    include_str!("../../../templates/page/place.js"),
    include_str!("../../../templates/page/exchange.js"),
    include_str!("../../../templates/page/evidence.js"),
    include_str!("../../../templates/page/bugs.js"),
    include_str!("../../../templates/page/timeline.js"),
    include_str!("../../../templates/page/operations.js"),
    include_str!("../../../templates/page/data.js"),
    include_str!("../../../templates/page/gaps.js"),
    include_str!("../../../templates/page/main.js"),
);

pub fn write(report: &Report, to: &mut impl Write) -> io::Result<()> {
    let hash = |text: &str| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes()));
    let mut context = Context::new();
    context.insert("title", &report.api.title);
    context.insert("meaning", report.verdict.meaning());
    context.insert("style", STYLE);
    context.insert("script", SCRIPT);
    context.insert("style_hash", &hash(STYLE));
    context.insert("script_hash", &hash(SCRIPT));
    // The data may be tens of megabytes, so it is streamed into the places that the page leaves.
    context.insert("data", DATA_PLACE);
    let page = Tera::new().render_str(TEMPLATE, &context, true).map_err(io::Error::other)?;
    let [before, between, after] = page.split(DATA_PLACE).collect::<Vec<_>>()[..] else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    to.write_all(before.as_bytes())?;
    report.serialize(&mut Serializer::with_formatter(&mut *to, WithoutTags))?;
    to.write_all(between.as_bytes())?;
    aids(report).serialize(&mut Serializer::with_formatter(&mut *to, WithoutTags))?;
    to.write_all(after.as_bytes())
}

/// Compact JSON with no `<` in it, so that nothing in the data can end its element.
struct WithoutTags;

impl Formatter for WithoutTags {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        to.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}
