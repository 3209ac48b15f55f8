//! The YAML (or JSON) of settings, plans and dictionaries, with the line of every part.
//!
//! Only `true`, `false`, `null` and JSON numbers are typed, so that `no`, `0x1` or a date stay
//! the text that the user wrote.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

const MOST_LEVELS: usize = 50;
/// What anchors and aliases may copy in all, in roughly the bytes that the copies take.
const MOST_COPIED: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct Node {
    /// For a member of a map, the line of its key.
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// `plain` is false where quotes or a block made it text.
    Scalar {
        written: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
}

/// A line, and what is wrong there.
pub type Mistake = (usize, String);

impl Node {
    pub fn members(&self) -> Option<&IndexMap<String, Node>> {
        match &self.content {
            Content::Map(members) => Some(members),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[Node]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// A member by its name, or an item by its index.
    pub fn get(&self, step: &str) -> Option<&Node> {
        match &self.content {
            Content::Map(members) => members.get(step),
            Content::List(items) => items.get(step.parse::<usize>().ok()?),
            Content::Scalar { .. } => None,
        }
    }

    /// A scalar other than null, as it was written.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { written, .. } if !self.is_null() => Some(written),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.content, Content::Scalar { written, plain: true } if written.is_empty() || written == "null")
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            _ if self.is_null() => Value::Null,
            Content::Scalar { written, plain } => {
                plain.then(|| typed(written)).flatten().unwrap_or_else(|| written.as_str().into())
            }
            Content::List(items) => items.iter().map(Node::to_value).collect(),
            Content::Map(members) => {
                members.iter().map(|(name, member)| (name.clone(), member.to_value())).collect()
            }
        }
    }

    /// The bytes that a copy takes, and the levels that it has.
    fn measure(&self) -> (usize, usize) {
        let own = (size_of::<Node>(), 0);
        let add = |(bytes, levels): (usize, usize), name: &str, child: &Node| {
            let (more, below) = child.measure();
            (bytes + name.len() + more, levels.max(below + 1))
        };
        match &self.content {
            Content::Scalar { written, .. } => (own.0 + written.len(), 0),
            Content::List(items) => items.iter().fold(own, |sum, item| add(sum, "", item)),
            Content::Map(members) => {
                members.iter().fold(own, |sum, (name, member)| add(sum, name, member))
            }
        }
    }
}

/// A number that would lose digits is left as text, which keeps them all.
fn typed(written: &str) -> Option<Value> {
    if let Ok(switch) = written.parse() {
        return Some(Value::Bool(switch));
    }
    let number: Number = written.parse().ok()?;
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    (digits(written) == digits(&number.to_string())).then_some(Value::Number(number))
}

/// Reads one document. An empty text is null.
pub fn parse(text: &str) -> Result<Node, Mistake> {
    let mut reader = Reader {
        text,
        parser: Parser::new_from_str(text),
        anchors: FxHashMap::default(),
        copied: 0,
        undecodable: text.contains(char::REPLACEMENT_CHARACTER),
    };
    let root = reader.node(0)?.unwrap_or(Node {
        line: 1,
        content: Content::Scalar { written: String::new(), plain: true },
    });
    match reader.node(0)? {
        Some(second) if !second.is_null() => {
            Err((second.line, "a second document starts here; keep one in each file".to_owned()))
        }
        _ => Ok(root),
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, Node>,
    copied: usize,
    undecodable: bool,
}

impl Reader<'_> {
    /// The next node, or none at the end of the enclosing list, map or text.
    fn node(&mut self, level: usize) -> Result<Option<Node>, Mistake> {
        while let Some(next) = self.parser.next() {
            let (event, span) = next.map_err(|error| {
                let message = format!(
                    "this is not valid YAML or JSON: {}{}",
                    error.info(),
                    likely_slip(self.text)
                );
                (error.marker().line(), message)
            })?;
            let line = span.start.line();
            let anchor = event.anchor_id();
            let content = match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                Event::SequenceStart { .. } | Event::MappingStart { .. }
                    if level >= MOST_LEVELS =>
                {
                    return Err(too_deep(line));
                }
                Event::SequenceStart { .. } => self.list(level + 1)?,
                Event::MappingStart { .. } => self.map(level + 1)?,
                Event::Alias { anchor_id, .. } => {
                    let Some(original) = self.anchors.get(&anchor_id).cloned() else {
                        return Err((line, "an alias cannot be used inside its own anchor".into()));
                    };
                    self.count_copy(&original, level, line)?;
                    original.content
                }
                Event::Scalar { value, .. }
                    if self.undecodable && value.contains(char::REPLACEMENT_CHARACTER) =>
                {
                    return Err((line, "this text is not UTF-8; save the file as UTF-8".into()));
                }
                Event::Scalar { value, style, tag, .. } => Content::Scalar {
                    // The parser spells a missing value `~`, which is text when it is written.
                    written: match &*value {
                        "~" if matches!(style, ScalarStyle::Plain { .. })
                            && span.slice(self.text) != Some("~") =>
                        {
                            String::new()
                        }
                        _ => value.into_owned(),
                    },
                    plain: matches!(style, ScalarStyle::Plain { .. })
                        && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")),
                },
                _ => continue,
            };
            let node = Node { line, content };
            if let Some(anchor) = anchor {
                self.count_copy(&node, level, line)?;
                self.anchors.insert(anchor, node.clone());
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn list(&mut self, level: usize) -> Result<Content, Mistake> {
        let mut items = Vec::new();
        while let Some(item) = self.node(level)? {
            items.push(item);
        }
        Ok(Content::List(items))
    }

    fn map(&mut self, level: usize) -> Result<Content, Mistake> {
        let mut members = IndexMap::new();
        while let Some(Node { line, content }) = self.node(level)? {
            let Content::Scalar { written: name, .. } = content else {
                return Err((line, "a key must be text; put it in quotes".to_owned()));
            };
            let Some(value) = self.node(level)? else {
                break;
            };
            if let Some(Node { line: first, .. }) = members.get(&name) {
                return Err((
                    line,
                    format!("\"{name}\" is already given on line {first}; keep one of them"),
                ));
            }
            members.insert(name, Node { line, ..value });
        }
        if let Some(Content::Map(merged)) = members.get("<<").map(|node| node.content.clone()) {
            members.shift_remove("<<");
            for (name, member) in merged {
                members.entry(name).or_insert(member);
            }
        }
        Ok(Content::Map(members))
    }

    fn count_copy(&mut self, node: &Node, level: usize, line: usize) -> Result<(), Mistake> {
        let (bytes, levels) = node.measure();
        self.copied += bytes;
        if self.copied > MOST_COPIED {
            return Err((
                line,
                format!("aliases expand to over {} MB; use fewer", MOST_COPIED >> 20),
            ));
        }
        if level + levels > MOST_LEVELS {
            return Err(too_deep(line));
        }
        Ok(())
    }
}

/// What the parser only trips over further down, and a reader cannot see.
fn likely_slip(text: &str) -> String {
    let slip = |(index, line): (usize, &str)| {
        let slip = match line.trim_start() {
            _ if line.contains('\u{a0}') => "has a no-break space; retype it",
            start if start.starts_with("//") => "has a // comment; write #",
            _ => return None,
        };
        Some(format!(" (line {} {slip})", index + 1))
    };
    text.lines().enumerate().find_map(slip).unwrap_or_default()
}

fn too_deep(line: usize) -> Mistake {
    (line, format!("nested more than {MOST_LEVELS} levels deep"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn value(text: &str) -> Value {
        parse(text).unwrap().to_value()
    }

    #[test]
    fn only_what_json_would_type_is_typed() {
        assert_eq!(
            value("[no, on, True, ~, 0x1, 007, 2026-01-02, '8', '', 8, -1.5, 1e3, true, null]"),
            json!([
                "no",
                "on",
                "True",
                "~",
                "0x1",
                "007",
                "2026-01-02",
                "8",
                "",
                8,
                -1.5,
                1e3,
                true,
                null
            ])
        );
        assert_eq!(value("a:\nb: {c: }\nd: ~"), json!({"a": null, "b": {"c": null}, "d": "~"}));
    }

    #[test]
    fn no_digit_of_a_long_number_is_lost() {
        assert_eq!(
            value("[18446744073709551615, 123456789012345678901234567891]"),
            json!([u64::MAX, "123456789012345678901234567891"])
        );
    }

    #[test]
    fn json_is_read_with_its_tabs_and_escapes() {
        assert_eq!(value("{\n\t\"a\":\"\\ud83d\\ude00\\/\"\n}"), json!({"a": "😀/"}));
    }

    #[test]
    fn aliases_and_merges_are_followed() {
        assert_eq!(value("a: &x {k: 1, j: 2}\nb: {<<: *x, j: 3}")["b"], json!({"j": 3, "k": 1}));
    }

    #[test]
    fn duplicates_loops_depth_and_bombs_are_refused_at_their_line() {
        let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let bomb = format!("k0: &a0 x\n{}", (1..12).map(level).collect::<String>());
        for (text, line, words) in [
            ("a: 1\nb: 2\na: 3", 3, "already given on line 1"),
            ("a: &x\n  - *x", 2, "its own anchor"),
            (&"[".repeat(51) as &str, 1, ""),
            ("a: 1\n---\nb: 2", 3, "second document"),
            (&bomb, 7, "aliases expand"),
        ] {
            let mistake = parse(text).unwrap_err();
            assert!(mistake.0 == line && mistake.1.contains(words), "{mistake:?}");
        }
    }
}
