//! A value as XML, laid out by its schema's `xml` objects.

use quick_xml::escape::escape;
use serde_json::Value;

use super::style::plain;
use crate::schema::{SchemaId, Schemas, Shape};

pub fn write(schemas: &Schemas, schema: SchemaId, value: &Value) -> String {
    // An example of an XML body is usually the document itself.
    if let Some(text) = value.as_str().filter(|text| text.trim_start().starts_with('<')) {
        return text.to_owned();
    }
    let mut xml = Xml { schemas, out: r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned() };
    let shape = schemas.shape(schema);
    xml.element(shape, shape.name.as_deref().unwrap_or("root"), value);
    xml.out
}

struct Xml<'a> {
    schemas: &'a Schemas,
    out: String,
}

#[derive(PartialEq)]
enum Node {
    Element,
    Attribute,
    Text,
}

impl<'a> Xml<'a> {
    fn element(&mut self, shape: &'a Shape, fallback: &str, value: &Value) {
        let name = qualified_name(shape, fallback);
        self.out.push('<');
        self.out.push_str(&name);
        let mut declared = Vec::new();
        self.declare_namespace(shape, &mut declared);
        let members = value.as_object().into_iter().flatten().filter(|(_, item)| !item.is_null());
        let members: Vec<_> =
            members.map(|(key, item)| (self.member_shape(shape, key), key, item)).collect();
        for (shape, key, item) in &members {
            if node(shape) == Node::Attribute {
                if said(shape, "prefix").is_some() {
                    self.declare_namespace(shape, &mut declared);
                }
                self.attribute(&qualified_name(shape, key), &plain(item));
            }
        }
        self.out.push('>');
        match value {
            Value::Object(_) => {
                members.iter().for_each(|(shape, key, item)| self.member(shape, key, item));
            }
            Value::Array(items) => {
                self.items(shape, said(shape, "name").unwrap_or(fallback), items)
            }
            _ => self.out.push_str(&escape(plain(value))),
        }
        self.out.push_str("</");
        self.out.push_str(&name);
        self.out.push('>');
    }

    fn member(&mut self, shape: &'a Shape, key: &str, value: &Value) {
        let wrapped = is_set(shape, "wrapped") || said(shape, "nodeType") == Some("element");
        match (node(shape), value) {
            (Node::Attribute, _) => {}
            (Node::Text, _) => self.out.push_str(&escape(plain(value))),
            (_, Value::Array(items)) if !wrapped => self.items(shape, key, items),
            _ => self.element(shape, key, value),
        }
    }

    fn items(&mut self, array: &Shape, fallback: &str, items: &[Value]) {
        for (index, item) in items.iter().enumerate() {
            let schema = array.prefix_items.get(index).copied().or(array.items);
            self.element(self.schemas.shape(schema.unwrap_or(Schemas::ANY)), fallback, item);
        }
    }

    fn member_shape(&self, holder: &'a Shape, key: &str) -> &'a Shape {
        let branches = holder.alternatives.iter().map(|&branch| self.schemas.shape(branch));
        let mut properties = [holder].into_iter().chain(branches).flat_map(|one| &one.properties);
        let declared = properties.find(|one| *one.name == *key).map(|one| one.schema);
        self.schemas.shape(declared.or(holder.additional).unwrap_or(Schemas::ANY))
    }

    fn declare_namespace(&mut self, shape: &Shape, declared: &mut Vec<String>) {
        let Some(namespace) = said(shape, "namespace") else { return };
        let name = said(shape, "prefix")
            .map_or("xmlns".to_owned(), |prefix| format!("xmlns:{}", legal_name(prefix)));
        if !declared.contains(&name) {
            self.attribute(&name, namespace);
            declared.push(name);
        }
    }

    fn attribute(&mut self, name: &str, text: &str) {
        self.out.extend([" ", name, "=\"", &escape(text), "\""]);
    }
}

fn said<'s>(shape: &'s Shape, key: &str) -> Option<&'s str> {
    shape.xml.as_ref()?.get(key)?.as_str()
}

fn is_set(shape: &Shape, key: &str) -> bool {
    shape.xml.as_ref().is_some_and(|xml| xml[key] == true)
}

fn node(shape: &Shape) -> Node {
    match said(shape, "nodeType") {
        Some("attribute") => Node::Attribute,
        Some("text" | "cdata") => Node::Text,
        _ if is_set(shape, "attribute") => Node::Attribute,
        _ if is_set(shape, "x-text") => Node::Text,
        _ => Node::Element,
    }
}

fn qualified_name(shape: &Shape, fallback: &str) -> String {
    let name = legal_name(said(shape, "name").unwrap_or(fallback));
    match said(shape, "prefix") {
        Some(prefix) => format!("{}:{name}", legal_name(prefix)),
        None => name,
    }
}

fn legal_name(name: &str) -> String {
    let legal = name.replace(|one: char| !one.is_alphanumeric() && !"-._:".contains(one), "_");
    if legal.starts_with(|one: char| one.is_alphabetic() || one == '_') {
        legal
    } else {
        format!("_{legal}")
    }
}
