//! Going through the texts in JSON, without building a tree.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Gives each text after the names of the object that holds it and of its own member.
pub fn for_each<'j, D: Deserializer<'j>>(
    name: &str,
    json: D,
    each: &mut dyn FnMut(&str, &str, &str),
) -> Result<(), D::Error> {
    TextWalk { holder: "", name, each }.deserialize(json)
}

struct TextWalk<'w> {
    holder: &'w str,
    name: &'w str,
    each: &'w mut dyn FnMut(&str, &str, &str),
}

/// Copied only if it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
struct MemberName<'j>(#[serde(borrow)] Cow<'j, str>);

impl<'j> DeserializeSeed<'j> for TextWalk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'j>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'j> Visitor<'j> for TextWalk<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        (self.each)(self.holder, self.name, text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'j>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { holder, name, each } = self;
        while items.next_element_seed(TextWalk { holder, name, each })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'j>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(MemberName(name)) = members.next_key()? {
            members.next_value_seed(TextWalk {
                holder: self.name,
                name: &name,
                each: self.each,
            })?;
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::for_each;

    #[test]
    fn a_text_and_its_tree_give_the_same_texts() {
        let text = r#"{"a": [1, -2, 0.5, null, true, "x"], "b\u0063": {"d": ["y\n", {"e": "z"}]}}"#;
        let (mut read, mut walked) = (Vec::new(), Vec::new());
        let mut reader = serde_json::Deserializer::from_str(text);
        for_each("", &mut reader, &mut |a, b, c| read.push([a, b, c].join("/"))).unwrap();
        let tree: Value = serde_json::from_str(text).unwrap();
        for_each("", &tree, &mut |a, b, c| walked.push([a, b, c].join("/"))).unwrap();
        assert_eq!(read, ["/a/x", "bc/d/y\n", "d/e/z"]);
        assert_eq!(read, walked);
    }
}
