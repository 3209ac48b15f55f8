//! The one reader of YAML, and of JSON as YAML, with the line of every part.

use granit_parser::{Event, Parser, ScalarStyle, StrInput};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::{Number, Value};

/// The depth at which `serde_json` stops, too.
pub const MOST_LEVELS: usize = 128;
/// What anchors and aliases may copy in all, in roughly the bytes that the copies take.
const MOST_COPIED: usize = 128 << 20;
/// A document merged by hand may have `paths`, or one path, twice. Below that, the later key counts.
const DEEPEST_MERGED: usize = 2;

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

    /// As a user's own files are typed.
    pub fn to_value(&self) -> Value {
        self.clone().into_value(as_json_types)
    }

    /// `typed` gives the value of a plain scalar that is no text.
    pub fn into_value(self, typed: fn(&str) -> Option<Value>) -> Value {
        match self.content {
            Content::Scalar { written, plain } => {
                plain.then(|| typed(&written)).flatten().unwrap_or(Value::String(written))
            }
            Content::List(items) => items.into_iter().map(|item| item.into_value(typed)).collect(),
            Content::Map(members) => {
                members.into_iter().map(|(name, member)| (name, member.into_value(typed))).collect()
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

/// Only what JSON would type, so that `no`, `0x1` or a date stay the text that the user wrote. So
/// does a number that would lose digits.
pub fn as_json_types(written: &str) -> Option<Value> {
    match written {
        "" | "null" => return Some(Value::Null),
        "true" | "false" => return Some((written == "true").into()),
        _ => {}
    }
    let number: Number = written.parse().ok()?;
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    (digits(written) == digits(&number.to_string())).then_some(Value::Number(number))
}

/// YAML 1.2's core schema, which OpenAPI asks for. `0680` is a code, and JSON has no infinity.
pub fn as_core_types(written: &str) -> Option<Value> {
    match written {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(true.into()),
        "false" | "False" | "FALSE" => return Some(false.into()),
        _ => {}
    }
    match written.trim_start_matches(['-', '+']).as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(written.get(2..)?, 16).ok().map(Value::from),
        [b'0', b'o', ..] => u64::from_str_radix(written.get(2..)?, 8).ok().map(Value::from),
        [b'0', b'0'..=b'9', ..] => None,
        [b'0'..=b'9' | b'.', ..] => {
            let whole = written.parse().ok().and_then(Number::from_i128);
            whole.or_else(|| Number::from_f64(written.parse().ok()?)).map(Value::Number)
        }
        _ => None,
    }
}

/// Reads one document, in which every key is text and is given once. An empty text is null.
pub fn parse(text: &str) -> Result<Node, Mistake> {
    let (root, flaws) = parse_leniently(text)?;
    flaws.into_iter().next().map_or(Ok(root), Err)
}

/// Also gives the flaws that it read past.
pub fn parse_leniently(text: &str) -> Result<(Node, Vec<Mistake>), Mistake> {
    parse_down_to(text, MOST_LEVELS)
}

/// What lies at the `deepest` level keeps its line, and is empty.
pub fn parse_down_to(text: &str, deepest: usize) -> Result<(Node, Vec<Mistake>), Mistake> {
    let (anchors, copied, flaws) = Default::default();
    let mut reader =
        YamlReader { text, deepest, parser: Parser::new_from_str(text), anchors, copied, flaws };
    let root = reader.node(0)?.unwrap_or(Node {
        line: 1,
        content: Content::Scalar { written: String::new(), plain: true },
    });
    match reader.node(0)? {
        Some(second) if !second.is_null() => {
            Err((second.line, "a second document starts here; keep one in each file".to_owned()))
        }
        _ => Ok((root, reader.flaws)),
    }
}

struct YamlReader<'a> {
    text: &'a str,
    deepest: usize,
    parser: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, Node>,
    copied: usize,
    flaws: Vec<Mistake>,
}

impl YamlReader<'_> {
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
            let is_kept = level < self.deepest || matches!(content, Content::Scalar { .. });
            let node = Node {
                line,
                content: if is_kept { content } else { Content::Map(IndexMap::new()) },
            };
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
        while let Some(key) = self.node(level)? {
            let line = key.line;
            let name = match key.content {
                Content::Scalar { written, .. } => written,
                _ => {
                    self.flaws.push((line, "a key must be text; put it in quotes".to_owned()));
                    key.to_value().to_string()
                }
            };
            let Some(value) = self.node(level)? else {
                break;
            };
            if let Some(Node { line: first, .. }) = members.get(&name) {
                let flaw = format!("\"{name}\" is already given on line {first}; keep one of them");
                self.flaws.push((line, flaw));
            }
            insert(&mut members, name, Node { line, ..value }, level);
        }
        if members.get("<<").is_some_and(|merged| merged.text().is_none())
            && let Some(merged) = members.shift_remove("<<")
        {
            let maps = merged.items().unwrap_or(std::slice::from_ref(&merged));
            for (name, member) in maps.iter().filter_map(Node::members).flatten() {
                members.entry(name.clone()).or_insert_with(|| member.clone());
            }
        }
        members.shrink_to_fit();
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

fn insert(members: &mut IndexMap<String, Node>, name: String, node: Node, level: usize) {
    match (members.get_mut(&name).map(|earlier| &mut earlier.content), node.content) {
        (Some(Content::Map(earlier)), Content::Map(later)) if level <= DEEPEST_MERGED => {
            later.into_iter().for_each(|(name, member)| insert(earlier, name, member, level + 1));
        }
        (_, content) => drop(members.insert(name, Node { line: node.line, content })),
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
        let two = "a: &x {k: 1}\nb: &y {k: 2, j: 2}\nc: {<<: [*x, *y]}";
        assert_eq!(value(two)["c"], json!({"k": 1, "j": 2}));
    }

    #[test]
    fn duplicates_loops_depth_and_bombs_are_refused_at_their_line() {
        let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let bomb = format!("k0: &a0 x\n{}", (1..12).map(level).collect::<String>());
        for (text, line, words) in [
            ("a: 1\nb: 2\na: 3", 3, "already given on line 1"),
            ("a: &x\n  - *x", 2, "its own anchor"),
            (&"[".repeat(129) as &str, 1, ""),
            ("a: 1\n---\nb: 2", 3, "second document"),
            (&bomb, 8, "aliases expand"),
        ] {
            let mistake = parse(text).unwrap_err();
            assert!(mistake.0 == line && mistake.1.contains(words), "{mistake:?}");
        }
    }
}
