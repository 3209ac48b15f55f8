//! Values that travel as named texts: in a query, a form, headers or cookies.

use std::borrow::Cow;

use super::{Allowed, Conformance, Forbidden, Unclear, judge_value};
use crate::document::{Encoding, Style};
use crate::exchange::Segment;
use crate::schema::{SchemaId, Schemas, Type, word};

/// Choices within choices are followed this deep.
const DEEPEST: usize = 3;

pub(super) struct SentField<'r> {
    pub name: Cow<'r, str>,
    /// `None` for a file, or for a text that servers decode in different ways.
    pub text: Option<Cow<'r, str>>,
}

/// What the document says of the fields of one name.
#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    pub name: &'a str,
    pub schema: SchemaId,
    pub required: bool,
    pub separator: Option<char>,
}

pub(super) fn separator(style: Style, explode: bool) -> Option<char> {
    match style {
        Style::Simple => Some(','),
        _ if explode => None,
        Style::SpaceDelimited => Some(' '),
        Style::PipeDelimited => Some('|'),
        Style::TabDelimited => Some('\t'),
        _ => Some(','),
    }
}

pub(super) struct SentFields<'a> {
    pub schemas: &'a Schemas,
    pub sent: &'a [SentField<'a>],
}

impl SentFields<'_> {
    pub fn judge(&self, named: Named, focus: &[Segment], depth: usize) -> Conformance {
        let (mut texts, mut has_members) = (Vec::new(), false);
        for field in self.sent {
            let Some(rest) = field.name.strip_prefix(named.name) else { continue };
            match (rest.trim_matches(|c: char| c.is_ascii_digit() || "[]".contains(c)), &field.text)
            {
                _ if !rest.is_empty() && !rest.starts_with(['[', '.']) => {}
                ("", Some(text)) => texts.push(&**text),
                ("", None) => return Unclear,
                _ => has_members = true,
            }
        }
        let shape = self.schemas.shape(named.schema);
        if has_members {
            return match shape.main_type {
                Some(Type::Object) => self.members(named.schema, named.name, &[], focus, depth + 1),
                _ => Unclear,
            };
        }
        if texts.is_empty() {
            // An object may have gone as its members, and an empty array goes as nothing.
            let mut shapes =
                shape.alternatives.iter().map(|id| self.schemas.shape(*id)).chain([shape]);
            let may_be_unseen = shapes.any(|shape| match shape.main_type {
                Some(Type::Array) => shape.min_items.unwrap_or(0) == 0,
                Some(Type::Object) => true,
                _ => shape.types.has(Type::Null),
            });
            return match (named.required, may_be_unseen) {
                (false, _) if focus.is_empty() => Allowed,
                (true, false) => Forbidden(format!("\"{}\" is required", named.name)),
                _ => Unclear,
            };
        }
        // `name=` is also how OpenAPI writes a value that is not defined.
        if texts == [""] && !named.required && shape.main_type != Some(Type::String) {
            return Unclear;
        }
        let Some(value) = self.schemas.read_texts(named.schema, &texts, named.separator) else {
            return Unclear;
        };
        match judge_value(self.schemas, named.schema, &value, focus, |_| false) {
            Allowed
                if !value.is_array()
                    && (texts.len() > 1 || word(&value).as_deref() != Some(texts[0])) =>
            {
                Unclear
            }
            verdict => verdict,
        }
    }

    /// Judges an object whose members are the fields `holder[member]`, or `member` with no holder.
    pub fn members(
        &self,
        schema: SchemaId,
        holder: &str,
        encodings: &[Encoding],
        focus: &[Segment],
        depth: usize,
    ) -> Conformance {
        let shape = self.schemas.shape(schema);
        if depth > DEEPEST || shape.properties.is_empty() && shape.alternatives.is_empty() {
            return Unclear;
        }
        if !shape.alternatives.is_empty() {
            // The branch that lacks the member at the focus may be ruled out by any other.
            let branches = shape.alternatives.iter();
            let branches = branches.map(|id| self.members(*id, holder, encodings, &[], depth + 1));
            return branches.min().unwrap_or(Unclear);
        }
        let (wanted, below) = focus.split_first().unzip();
        let properties = shape.properties.iter().filter(|property| {
            wanted.is_none_or(|wanted| *wanted == Segment::Member(property.name.clone()))
        });
        let verdicts = properties.map(|property| {
            let dotted = format!("{holder}.{}", property.name);
            let name = match holder {
                "" => property.name.to_string(),
                _ if self.sent.iter().any(|field| field.name.starts_with(&dotted)) => dotted,
                _ => format!("{holder}[{}]", property.name),
            };
            let encoding = encodings.iter().find(|encoding| encoding.property == name);
            let separator = encoding.and_then(|encoding| {
                let style = encoding.style.unwrap_or(Style::Form);
                separator(style, encoding.explode.unwrap_or(style == Style::Form))
            });
            let required = property.required && !self.schemas.shape(property.schema).read_only;
            let named = Named { name: &name, schema: property.schema, required, separator };
            self.judge(named, below.unwrap_or_default(), depth)
        });
        let rules_between = shape.needs_checking || !shape.dependent_required.is_empty();
        verdicts.max().unwrap_or(Unclear).max(if rules_between { Unclear } else { Allowed })
    }
}
