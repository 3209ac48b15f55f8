//! Reads the Inter-parameter Dependency Language.

use std::cmp::Ordering::{Equal, Greater, Less};

use serde_json::Value;

use super::{IdlRule, Quantity, Relation, Sum};

const LONGEST_RULE: usize = 4000;
/// Bounds the depth of what is built, and so of every walk over it.
const DEEPEST: usize = 32;

const RELATIONS: [(&str, Relation); 6] = [
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<", &[Less]),
    (">", &[Greater]),
];
const QUANTITIES: [(&str, Quantity); 4] = [
    ("Or", Quantity::AtLeastOne),
    ("OnlyOne", Quantity::OnlyOne),
    ("ZeroOrOne", Quantity::ZeroOrOne),
    ("AllOrNone", Quantity::AllOrNone),
];

/// One rule, or several with `;` between them. The error says what was expected, and where.
pub fn parse(text: &str) -> Result<IdlRule, String> {
    if text.len() > LONGEST_RULE {
        return Err(format!("it is over {LONGEST_RULE} bytes long"));
    }
    let mut parser = Parser { rest: text.trim_start(), depth: 0 };
    let mut rules = Vec::new();
    loop {
        rules.push(match parser.rule()? {
            // Standing alone, `limit <= 50` does not ask for a limit.
            ref rule @ IdlRule::Compare(..) if let [name] = rule.names()[..] => {
                IdlRule::If(IdlRule::Present(name.to_owned()).into(), rule.clone().into())
            }
            rule => rule,
        });
        let ended = parser.sign(";");
        if parser.rest.is_empty() {
            return Ok(joined(Quantity::All, rules));
        } else if !ended {
            return Err(parser.expected("AND, OR or ;"));
        }
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

type ParseResult<T> = Result<T, String>;

impl<'a> Parser<'a> {
    fn rule(&mut self) -> ParseResult<IdlRule> {
        if !self.keyword("IF") {
            return self.predicate();
        }
        let condition = self.predicate()?;
        if !self.keyword("THEN") {
            return Err(self.expected("THEN"));
        }
        Ok(IdlRule::If(condition.into(), self.predicate()?.into()))
    }

    fn predicate(&mut self) -> ParseResult<IdlRule> {
        let conjunction = |parser: &mut Self| {
            Ok(joined(Quantity::All, parser.list(|it| it.keyword("AND"), Self::clause)?))
        };
        Ok(joined(Quantity::AtLeastOne, self.list(|it| it.keyword("OR"), conjunction)?))
    }

    fn clause(&mut self) -> ParseResult<IdlRule> {
        if self.keyword("NOT") {
            return Ok(IdlRule::Not(self.nested(Self::clause)?.into()));
        }
        let start = *self;
        for (word, quantity) in QUANTITIES {
            if self.keyword(word) && self.sign("(") {
                let rules = self.bracketed(|it| it.list(|it| it.sign(","), Self::predicate))?;
                return Ok(IdlRule::Count(quantity, rules));
            }
            *self = start;
        }
        // A bracket opens either arithmetic or a predicate.
        let term = self.term();
        if term.is_err() && start.rest.starts_with('(') {
            *self = start;
            self.sign("(");
            return self.bracketed(Self::predicate);
        }
        term
    }

    fn term(&mut self) -> ParseResult<IdlRule> {
        let left = self.sum()?;
        let relation = RELATIONS.into_iter().find(|(sign, _)| self.sign(sign));
        match (left, relation) {
            (Sum::Parameter(name), None) if self.keyword("LIKE") => {
                Ok(IdlRule::Like(name, self.quoted()?.to_owned()))
            }
            (Sum::Parameter(name), None) => Ok(IdlRule::Present(name)),
            (Sum::Parameter(name), Some((sign @ ("==" | "!="), _)))
                if self.clone().constant().is_ok() =>
            {
                let constants = self.list(|it| it.sign("|"), Self::constant)?;
                let rule = IdlRule::OneOf(name.clone(), constants);
                let differs = || vec![IdlRule::Present(name), IdlRule::Not(rule.clone().into())];
                Ok(if sign == "==" { rule } else { IdlRule::Count(Quantity::All, differs()) })
            }
            (left, Some((_, relation))) => Ok(IdlRule::Compare(left, relation, self.sum()?)),
            (_, None) => Err(self.expected("a comparison")),
        }
    }

    fn sum(&mut self) -> ParseResult<Sum> {
        self.chain(["+", "-"], |parser| parser.chain(["*", "/"], Self::operand))
    }

    fn chain(
        &mut self,
        signs: [&str; 2],
        part: fn(&mut Self) -> ParseResult<Sum>,
    ) -> ParseResult<Sum> {
        let mut sum = part(self)?;
        for _ in 0..DEEPEST {
            let Some(operator) = signs.iter().find(|sign| self.sign(sign)) else { break };
            sum = Sum::Operation(sum.into(), operator.as_bytes()[0].into(), part(self)?.into());
        }
        Ok(sum)
    }

    fn operand(&mut self) -> ParseResult<Sum> {
        if self.sign("(") {
            return self.bracketed(Self::sum);
        }
        if self.sign("[") {
            return Ok(Sum::Parameter(self.up_to(']')?.to_owned()));
        }
        let sign = if self.sign("-") { -1.0 } else { 1.0 };
        let word = self.word();
        let operand = match word.parse::<f64>() {
            Ok(number) if word.starts_with(|first: char| first.is_ascii_digit()) => {
                Sum::Number(sign * number)
            }
            _ if word.is_empty() || sign < 0.0 => return Err(self.expected("a parameter")),
            _ => Sum::Parameter(word.to_owned()),
        };
        self.sign(word);
        Ok(operand)
    }

    fn constant(&mut self) -> ParseResult<Value> {
        match ["true", "false"].into_iter().find(|word| self.keyword(word)) {
            Some(word) => Ok((word == "true").into()),
            None => Ok(self.quoted()?.into()),
        }
    }

    fn quoted(&mut self) -> ParseResult<&'a str> {
        let quote = self.rest.chars().next().filter(|first| matches!(first, '\'' | '"'));
        let quote = quote.ok_or_else(|| self.expected("text in quotes"))?;
        self.rest = &self.rest[1..];
        self.up_to(quote)
    }

    fn up_to(&mut self, end: char) -> ParseResult<&'a str> {
        let (inside, rest) =
            self.rest.split_once(end).ok_or_else(|| self.expected(&format!("a closing {end}")))?;
        self.rest = rest.trim_start();
        Ok(inside)
    }

    fn list<T>(
        &mut self,
        goes_on: impl Fn(&mut Self) -> bool,
        item: impl Fn(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        let mut items = vec![item(self)?];
        while goes_on(self) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// What follows an opening bracket, and the closing one.
    fn bracketed<T>(&mut self, inside: impl Fn(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        let inside = self.nested(inside)?;
        if self.sign(")") { Ok(inside) } else { Err(self.expected("a closing )")) }
    }

    fn nested<T>(&mut self, inside: impl Fn(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        if self.depth == DEEPEST {
            return Err(format!("it is nested over {DEEPEST} deep"));
        }
        self.depth += 1;
        let inside = inside(self);
        self.depth -= 1;
        inside
    }

    fn word(&self) -> &'a str {
        let mut words = self.rest.split(|one: char| !one.is_alphanumeric() && !"_.$".contains(one));
        words.next().unwrap_or_default()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.word() == keyword && self.sign(keyword)
    }

    fn sign(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at its end"),
            rest => format!("expected {what} at \"{rest:.20}\""),
        }
    }
}

fn joined(quantity: Quantity, mut rules: Vec<IdlRule>) -> IdlRule {
    if rules.len() == 1 { rules.remove(0) } else { IdlRule::Count(quantity, rules) }
}
