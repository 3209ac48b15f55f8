//! An expression of CEL, in jq or in Python. What has no faithful counterpart is a gap.

use ::cel::IdedExpr;
use ::cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, operators};

use super::*;
use crate::report::export::rules::{literal_of, parse};

#[derive(Clone, Copy)]
pub enum Dialect {
    Jq,
    Python,
}

/// A name, the number of its operands, and its form in each dialect. A method's target is operand 0.
/// `loose` and `pointed` are not CEL's: they are how a workflow's criterion reads and compares.
const FUNCTIONS: [(&str, usize, &str, &str); 32] = [
    (operators::CONDITIONAL, 3, "(if §0 then §1 else §2 end)", "(§1 if §0 else §2)"),
    (operators::LOGICAL_AND, 2, "(§0 and §1)", "(§0 and §1)"),
    (operators::LOGICAL_OR, 2, "(§0 or §1)", "(§0 or §1)"),
    (operators::LOGICAL_NOT, 1, "(§0 | not)", "(not §0)"),
    (operators::NEGATE, 1, "(-§0)", "(-§0)"),
    (operators::ADD, 2, "(§0 + §1)", "(§0 + §1)"),
    (operators::SUBSTRACT, 2, "(§0 - §1)", "(§0 - §1)"),
    (operators::MULTIPLY, 2, "(§0 * §1)", "(§0 * §1)"),
    (operators::DIVIDE, 2, "(§0 / §1)", "(§0 / §1)"),
    (operators::MODULO, 2, "(§0 % §1)", "math.fmod(§0, §1)"),
    (operators::EQUALS, 2, "(§0 == §1)", "(§0 == §1)"),
    (operators::NOT_EQUALS, 2, "(§0 != §1)", "(§0 != §1)"),
    (operators::LESS, 2, "(§0 < §1)", "(§0 < §1)"),
    (operators::LESS_EQUALS, 2, "(§0 <= §1)", "(§0 <= §1)"),
    (operators::GREATER, 2, "(§0 > §1)", "(§0 > §1)"),
    (operators::GREATER_EQUALS, 2, "(§0 >= §1)", "(§0 >= §1)"),
    (operators::INDEX, 2, "(§0 | at(§1))", "§0[§1]"),
    (operators::IN, 2, "(§0 | IN(§1 | (objects | keys[]), arrays[]))", "(§0 in §1)"),
    ("size", 1, "(§0 | length)", "len(§0)"),
    ("sum", 1, "(§0 | add // 0)", "sum(§0)"),
    ("math.abs", 1, "(§0 | fabs)", "abs(§0)"),
    ("double", 1, "(§0 | tonumber)", "float(§0)"),
    ("string", 1, "(§0 | tostring)", "spelt(§0)"),
    ("startsWith", 2, "(§0 | startswith(§1))", "§0.startswith(§1)"),
    ("endsWith", 2, "(§0 | endswith(§1))", "§0.endswith(§1)"),
    ("contains", 2, "(§0 | contains(§1))", "(§1 in §0)"),
    ("matches", 2, "(§0 | test(§1))", "bool(re.search(§1, §0))"),
    ("lowerAscii", 1, "(§0 | ascii_downcase)", "§0.lower()"),
    ("upperAscii", 1, "(§0 | ascii_upcase)", "§0.upper()"),
    ("timestamp", 1, "(§0 | moment)", "moment(§0)"),
    ("loose", 1, "(§0 | plain)", "plain(§0)"),
    ("pointed", 2, "(§0 | pointed(§1))", "at(§0, §1)"),
];
const VARIABLES: [&str; 3] = ["value", "request", "response"];

impl Dialect {
    pub fn translate(self, source: &str) -> Result<String, Gap> {
        self.expression(&parse(source)?)
    }

    /// `§0` and so on stand for the operands.
    fn filled(self, jq: &str, python: &str, operands: &[String]) -> String {
        let mut pieces = [jq, python][self as usize].split('§');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            text + &operands[usize::from(piece.as_bytes()[0] - b'0')] + &piece[1..]
        })
    }

    fn text(self, text: &str) -> String {
        self.filled("\"§0\"", "\"§1\"", &[json_escaped(text), wide_escaped(text)])
    }

    /// The name in a loop must not be a word of the dialect's own.
    fn variable(self, name: &str) -> String {
        let name = if VARIABLES.contains(&name) { name.to_owned() } else { format!("each_{name}") };
        self.filled("$§0", "§0", &[name])
    }

    fn all(self, expressions: &[IdedExpr]) -> Result<Vec<String>, Gap> {
        expressions.iter().map(|it| self.expression(it)).collect()
    }

    fn expression(self, expression: &IdedExpr) -> Result<String, Gap> {
        Ok(match (&expression.expr, literal_of(expression)) {
            (_, Some(Value::String(text))) => self.text(&text),
            (_, Some(Value::Null)) => self.filled("null", "None", &[]),
            (_, Some(Value::Bool(true))) => self.filled("true", "True", &[]),
            (_, Some(Value::Bool(false))) => self.filled("false", "False", &[]),
            (_, Some(number)) => number.to_string(),
            (Expr::Ident(name), _) if is_identifier(name) => self.variable(name),
            (Expr::List(list), _) => format!("[{}]", self.all(&list.elements)?.join(", ")),
            (Expr::Select(select), _) => {
                let operands = [self.expression(&select.operand)?, self.text(&select.field)];
                match select.test {
                    true => self.filled("(§0 | has(§1))", "(§1 in §0)", &operands),
                    false => self.filled("(§0 | at(§1))", "§0[§1]", &operands),
                }
            }
            (Expr::Call(call), _) => self.call(call)?,
            (Expr::Comprehension(each), _) => self.comprehension(each)?,
            _ => return Err("its rule has a map, bytes or a message".to_owned()),
        })
    }

    fn call(self, call: &CallExpr) -> Result<String, Gap> {
        let is_math = matches!(call.target.as_ref().map(|it| &it.expr), Some(Expr::Ident(it)) if it == "math");
        let name = format!("{}{}", if is_math { "math." } else { "" }, call.func_name);
        if name == operators::DIVIDE && !call.args.iter().any(is_a_double) {
            return Err(
                "its rule divides numbers that may be whole; write one of them as a double"
                    .to_owned(),
            );
        }
        let target = call.target.iter().filter(|_| !is_math).map(|it| self.expression(it));
        let operands = [target.collect::<Result<_, _>>()?, self.all(&call.args)?].concat();
        let row = FUNCTIONS.iter().find(|row| (row.0, row.1) == (&name, operands.len()));
        let (.., jq, python) =
            row.ok_or(format!("its rule calls {name}(), which is not translated"))?;
        Ok(self.filled(jq, python, &operands))
    }

    /// The parser has turned a macro into a fold, whose start and step tell which it was.
    fn comprehension(self, each: &ComprehensionExpr) -> Result<String, Gap> {
        let unknown = || "its rule has a macro that is not translated".to_owned();
        let (mut step, mut condition) = (as_call(&each.loop_step).ok_or_else(unknown)?, None);
        if let (operators::CONDITIONAL, [test, then, _]) = (&*step.func_name, &step.args[..]) {
            (step, condition) = (as_call(then).ok_or_else(unknown)?, Some(self.expression(test)?));
        }
        let last = step.args.get(1).filter(|_| each.iter_var2.is_none()).ok_or_else(unknown)?;
        let (body, jq, python) = match (&*step.func_name, &last.expr) {
            (operators::LOGICAL_AND, _) => (last, "(§0 | all)", "all(§0)"),
            (operators::LOGICAL_OR, _) => (last, "(§0 | any)", "any(§0)"),
            (operators::ADD, Expr::List(list)) if list.elements.len() == 1 => {
                (&list.elements[0], "§0", "§0")
            }
            (operators::ADD, Expr::Literal(_)) => (last, "(§0 | length == 1)", "(len(§0) == 1)"),
            _ => return Err(unknown()),
        };
        let operands = [
            self.expression(&each.iter_range)?,
            Some(self.variable(&each.iter_var))
                .filter(|_| is_identifier(&each.iter_var))
                .ok_or_else(unknown)?,
            self.expression(body)?,
            condition.map(|it| self.filled(" | select(§0)", " if §0", &[it])).unwrap_or_default(),
        ];
        let list = self.filled("[(§0 | each) as §1§3 | §2]", "[§2 for §1 in §0§3]", &operands);
        Ok(self.filled(jq, python, &[list]))
    }
}

fn as_call(expression: &IdedExpr) -> Option<&CallExpr> {
    if let Expr::Call(call) = &expression.expr { Some(call) } else { None }
}

/// Otherwise it depends on the document's types whether a division rounds.
fn is_a_double(expression: &IdedExpr) -> bool {
    match &expression.expr {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Double(_)),
        Expr::Call(call) if call.func_name == "double" => true,
        Expr::Call(call) if call.func_name.starts_with('_') => call.args.iter().any(is_a_double),
        _ => false,
    }
}
