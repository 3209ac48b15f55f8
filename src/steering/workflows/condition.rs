//! Arazzo's simple conditions, such as `$statusCode == 200 && $response.body#/state != 'open'`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use serde_json::Value;

use super::RuntimeExpression;

const DEEPEST: usize = 32;
/// The longer signs first, each with the orderings that it accepts.
const RELATIONS: [(&str, &[Ordering]); 5] = [
    ("==", &[Equal]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

#[derive(Debug)]
pub enum SimpleCondition {
    Literal(Value),
    Expression(RuntimeExpression),
    Not(Box<Self>),
    Compare(Box<[Self; 2]>, &'static [Ordering]),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl SimpleCondition {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = ConditionParser { rest: text, depth: 0 };
        let condition = parser.any()?;
        if parser.rest.trim().is_empty() {
            Ok(condition)
        } else {
            Err(parser.expected("an operator"))
        }
    }

    pub fn expressions(&self) -> Vec<&RuntimeExpression> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Expression(expression) => vec![expression],
            Self::Not(inner) => inner.expressions(),
            Self::Compare(sides, _) => sides.iter().flat_map(Self::expressions).collect(),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(Self::expressions).collect()
            }
        }
    }

    pub fn holds(&self, value_of: &impl Fn(&RuntimeExpression) -> Value) -> bool {
        !matches!(self.value(value_of), Value::Null | Value::Bool(false))
    }

    fn value(&self, value_of: &impl Fn(&RuntimeExpression) -> Value) -> Value {
        Value::Bool(match self {
            Self::Literal(value) => return value.clone(),
            Self::Expression(expression) => return value_of(expression),
            Self::Not(inner) => !inner.holds(value_of),
            Self::Compare(sides, accepted) => {
                let [left, right] = sides.each_ref().map(|side| side.value(value_of));
                order(&left, &right, *accepted == [Equal]).is_some_and(|it| accepted.contains(&it))
            }
            Self::All(parts) => parts.iter().all(|part| part.holds(value_of)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(value_of)),
        })
    }
}

/// Texts compare whatever their case, and as numbers where they are beside one or are ordered.
fn order(left: &Value, right: &Value, is_equality: bool) -> Option<Ordering> {
    let as_numbers = || {
        let [left, right] = [left, right].map(|it| crate::wire::plain(it).trim().to_owned());
        let whole = || Some(left.parse::<i128>().ok()?.cmp(&right.parse().ok()?));
        whole().or_else(|| left.parse::<f64>().ok()?.partial_cmp(&right.parse().ok()?))
    };
    match (left, right) {
        (Value::String(left), Value::String(right)) => {
            let as_texts = left.to_lowercase().cmp(&right.to_lowercase());
            as_numbers().filter(|_| !is_equality).or(Some(as_texts))
        }
        (Value::Number(_) | Value::String(_), Value::Number(_) | Value::String(_)) => as_numbers(),
        _ => (left == right).then_some(Equal),
    }
}

struct ConditionParser<'t> {
    rest: &'t str,
    depth: usize,
}

type Parsed = Result<SimpleCondition, String>;

impl ConditionParser<'_> {
    fn take(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the condition"),
            rest => format!("expected {what} at \"{}\"", rest.chars().take(30).collect::<String>()),
        }
    }

    fn any(&mut self) -> Parsed {
        self.several("||", Self::all, SimpleCondition::Any)
    }

    fn all(&mut self) -> Parsed {
        self.several("&&", Self::comparison, SimpleCondition::All)
    }

    fn several(
        &mut self,
        sign: &str,
        part: fn(&mut Self) -> Parsed,
        whole: fn(Vec<SimpleCondition>) -> SimpleCondition,
    ) -> Parsed {
        let mut parts = vec![part(self)?];
        while self.take(sign) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { whole(parts) })
    }

    fn comparison(&mut self) -> Parsed {
        let left = self.operand()?;
        if self.take("!=") {
            let equal = SimpleCondition::Compare([left, self.operand()?].into(), &[Equal]);
            return Ok(SimpleCondition::Not(equal.into()));
        }
        match RELATIONS.into_iter().find(|(sign, _)| self.take(sign)) {
            Some((_, accepted)) => {
                Ok(SimpleCondition::Compare([left, self.operand()?].into(), accepted))
            }
            None => Ok(left),
        }
    }

    fn operand(&mut self) -> Parsed {
        if self.take("!") {
            Ok(SimpleCondition::Not(self.nested(Self::operand)?.into()))
        } else if self.take("(") {
            let inner = self.nested(Self::any)?;
            if self.take(")") { Ok(inner) } else { Err(self.expected("`)`")) }
        } else if self.take("'") {
            self.text()
        } else {
            let rest = self.rest.trim_start();
            let end = rest.find(|it: char| it.is_whitespace() || "=!<>&|()".contains(it));
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            let operand = match serde_json::from_str::<Value>(word) {
                _ if word.starts_with('$') => {
                    SimpleCondition::Expression(RuntimeExpression::parse(word)?)
                }
                Ok(value) if !word.starts_with(['"', '[', '{']) => SimpleCondition::Literal(value),
                _ => {
                    return Err(self.expected("an expression, a number or a text in single quotes"));
                }
            };
            self.rest = after;
            Ok(operand)
        }
    }

    fn nested(&mut self, part: fn(&mut Self) -> Parsed) -> Parsed {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(format!("a condition may have {DEEPEST} levels"));
        }
        part(self).inspect(|_| self.depth -= 1)
    }

    /// After its opening quote. Two quotes stand for one.
    fn text(&mut self) -> Parsed {
        let mut text = String::new();
        loop {
            let (part, rest) =
                self.rest.split_once('\'').ok_or("a text lacks its closing quote")?;
            text += part;
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if !rest.starts_with('\'') {
                return Ok(SimpleCondition::Literal(text.into()));
            }
            text.push('\'');
        }
    }
}
