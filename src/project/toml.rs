//! TOML, read into the tree that the user's other files have, with the line of every part.

use toml::de::{DeTable, DeValue};

use crate::settings::file::{Problem, UserFile};
use crate::yaml::{Content, Node};

pub fn parse(name: &str, text: &str) -> Result<UserFile, Problem> {
    let lines = LineEnds(memchr::memchr_iter(b'\n', text.as_bytes()).collect());
    // The error's own display quotes the line, which may hold a secret.
    let table = DeTable::parse(text).map_err(|error| {
        let line = lines.at(error.span().map_or(0, |span| span.start));
        Problem::new(format!("{name}:{line}"), format!("this is not TOML: {}", error.message()))
    })?;
    let root = lines.node(0, &DeValue::Table(table.into_inner()));
    Ok(UserFile { name: name.to_owned(), root })
}

struct LineEnds(Vec<usize>);

impl LineEnds {
    fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }

    fn node(&self, offset: usize, value: &DeValue) -> Node {
        let scalar = |written: String, plain| Content::Scalar { written, plain };
        let content = match value {
            DeValue::String(text) => scalar(text.to_string(), false),
            DeValue::Datetime(moment) => scalar(moment.to_string(), false),
            DeValue::Boolean(switch) => scalar(switch.to_string(), true),
            DeValue::Float(number) => scalar(number.as_str().trim_start_matches('+').into(), true),
            DeValue::Integer(number) => {
                let decimal = i128::from_str_radix(number.as_str(), number.radix());
                scalar(decimal.map_or_else(|_| number.to_string(), |it| it.to_string()), true)
            }
            DeValue::Array(items) => Content::List(
                items.iter().map(|item| self.node(item.span().start, item.get_ref())).collect(),
            ),
            DeValue::Table(members) => {
                let members = members.iter().map(|(key, member)| {
                    (key.get_ref().to_string(), self.node(key.span().start, member.get_ref()))
                });
                Content::Map(members.collect())
            }
        };
        Node { line: self.at(offset), content }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_keep_their_types_and_their_lines() {
        let text = "a = 0x10\r\nb = '7'\r\n\r\n[[c]]\r\nd = [1_000, +2.5, true, 2020-01-02]\r\n";
        let file = parse("f", text).unwrap();
        let expected = json!({"a": 16, "b": "7", "c": [{"d": [1000, 2.5, true, "2020-01-02"]}]});
        assert_eq!(file.root.to_value(), expected);
        assert_eq!([file.node(&["c", "0"]).line, file.node(&["c", "0", "d"]).line], [4, 5]);
    }

    #[test]
    fn a_mistake_has_its_line_and_repeats_no_value() {
        let problem = parse("f", "a = 1\nauth = hunter22").unwrap_err().to_string();
        assert!(problem.starts_with("f:2: ") && !problem.contains("hunter"), "{problem}");
    }
}
