//! Valid values from a schema.
//!
//! A [`Generator`] has `request` choose the parameters and the body, and `value` make each value:
//! from `sources`, or else by the file for its type. `builder` holds the state of that walk.

mod archives;
mod array;
mod brief;
mod builder;
mod choice;
mod conform;
mod ecma;
mod field;
mod files;
mod formats;
mod free_form;
mod generator;
pub mod idl;
mod implied;
mod number;
mod object;
mod patch;
mod pattern;
mod preset;
mod prose;
mod request;
mod sources;
mod survey;
mod text;
mod text_plan;
mod tuning;
mod unused;
mod upload;
mod value;

pub use brief::{Brief, Declined};
pub use builder::pick;
pub use conform::{as_a_request, disarmed};
pub use files::FileKind;
pub use formats::{formatted, fresh_word, is_fresh_format};
pub use free_form::is_free_form;
pub use generator::Generator;
pub use pattern::matching;
pub use preset::with_fresh_ending;
pub use survey::{reconsider, survey};
pub use unused::{unused_key, unused_value};
