//! `report.html`: the report, and the script that draws it, in one file.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use tera::{Context, Tera};

use crate::report::model::Report;

const TEMPLATE: &str = include_str!("../../../templates/report.html");
const STYLE: &str = include_str!("../../../templates/page/style.css");
const SCRIPT: &str = concat!(
    include_str!("../../../templates/page/elements.js"),
    include_str!("../../../templates/page/exchange.js"),
    include_str!("../../../templates/page/causes.js"),
    include_str!("../../../templates/page/timeline.js"),
    include_str!("../../../templates/page/operations.js"),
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
    // With no `<` in it, nothing in the data can end its element.
    context.insert("data", &serde_json::to_string(report)?.replace('<', "\\u003c"));
    Tera::new().render_str_to(TEMPLATE, &context, true, to).map_err(io::Error::other)
}
