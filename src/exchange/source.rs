//! What generated a value, and how that is stored.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(into = "WrittenSource", from = "WrittenSource")]
#[schemars(inline)]
pub enum Source {
    Random,
    /// Made up to be new to the API. A replay makes up another.
    Fresh,
    /// Made up to name nothing.
    Absent,
    /// Taken from what an error reply said.
    Learned,
    /// Any other part of the tool, such as a mutation operator.
    Other(Cow<'static, str>),
    /// The user's dictionary or plan of this name, which may be any name at all.
    Given(String),
}

impl Source {
    pub(super) const fn built_in(name: &'static str) -> Self {
        match name.as_bytes() {
            b"random" => Self::Random,
            b"fresh" => Self::Fresh,
            b"absent" => Self::Absent,
            b"lesson" => Self::Learned,
            _ => Self::Other(Cow::Borrowed(name)),
        }
    }

    fn name(&self) -> &str {
        match self {
            Self::Random => "random",
            Self::Fresh => "fresh",
            Self::Absent => "absent",
            Self::Learned => "lesson",
            Self::Other(name) => name,
            Self::Given(name) => name,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
struct WrittenSource {
    /// `random`, `fresh`, `absent`, `lesson`, another part of the tool, or a dictionary's name.
    source: String,
    /// The user gave it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    given: bool,
}

impl From<Source> for WrittenSource {
    fn from(source: Source) -> Self {
        Self { source: source.name().to_owned(), given: matches!(source, Source::Given(_)) }
    }
}

impl From<WrittenSource> for Source {
    fn from(WrittenSource { source, given }: WrittenSource) -> Self {
        if given {
            return Self::Given(source);
        }
        let mut known = [Self::Random, Self::Fresh, Self::Absent, Self::Learned].into_iter();
        known.find(|known| known.name() == source).unwrap_or(Self::Other(source.into()))
    }
}

#[cfg(test)]
mod tests {
    use crate::exchange::Origin;

    #[test]
    fn each_source_is_stored_by_its_name_and_read_back_as_itself_alone() {
        let rows = [
            (Origin::RANDOM, r#""source":"random""#),
            (Origin::FRESH, r#""source":"fresh""#),
            (Origin::ABSENT, r#""source":"absent""#),
            (Origin::LEARNED, r#""source":"lesson""#),
            (Origin::generated("wrongType"), r#""source":"wrongType""#),
            (Origin::given("wrongType"), r#""source":"wrongType","given":true"#),
            (Origin::given("fresh"), r#""source":"fresh","given":true"#),
        ];
        for (origin, members) in &rows {
            let stored = format!(r#"{{"kind":"generated",{members}}}"#);
            assert_eq!(serde_json::to_string(origin).unwrap(), stored);
            let read: Origin = serde_json::from_str(&stored).unwrap();
            for (other, its_members) in &rows {
                assert_eq!(read.is(other), members == its_members, "{members} and {its_members}");
            }
        }
    }
}
