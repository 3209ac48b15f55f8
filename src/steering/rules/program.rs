//! One CEL expression: checked for unknown names, and run with `sum()` and mixed arithmetic.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};
use cel::common::functions::Function;
use cel::common::types::{CelDouble, CelInt, CelList, DYN_TYPE, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, IdedExpr, RuntimeOptions, Value, extensions};
use indexmap::IndexSet;

use crate::text::did_you_mean;

const LONGEST_SOURCE: usize = 10_000;
/// Loops within loops over a long list would hold up the judging of every other reply.
const MOST_ITERATIONS: u64 = 1_000_000;

/// JSON has one kind of number, and CEL will not multiply an int by a double. So each of these
/// operators is replaced by a function that will.
const ARITHMETIC: [(&str, &str, Function); 4] = [
    (operators::ADD, "add", |both| widened(&*both[0], &*both[1], add)),
    (operators::SUBSTRACT, "subtract", |both| {
        widened(&*both[0], &*both[1], |a, b| Some(a.as_subtractor()?.sub(b)))
    }),
    (operators::MULTIPLY, "multiply", |both| {
        widened(&*both[0], &*both[1], |a, b| Some(a.as_multiplier()?.mul(b)))
    }),
    (operators::DIVIDE, "divide", |both| {
        widened(&*both[0], &*both[1], |a, b| Some(a.as_divider()?.div(b)))
    }),
];
const COMPARISONS: [&str; 6] = [
    operators::EQUALS,
    operators::NOT_EQUALS,
    operators::LESS,
    operators::LESS_EQUALS,
    operators::GREATER,
    operators::GREATER_EQUALS,
];

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    let declared = ARITHMETIC
        .into_iter()
        .try_for_each(|(_, name, it)| env.add_overload(name, name, vec![DYN_TYPE, DYN_TYPE], it))
        .and_then(|()| env.add_overload("sum", "sum", vec![LIST_TYPE], sum))
        .and_then(|()| env.add_extension(extensions::strings))
        .and_then(|()| env.add_extension(extensions::lists))
        .and_then(|()| env.add_extension(extensions::math));
    declared.expect("no name is declared twice");
    Arc::new(env)
});

pub fn context<'v>() -> Context<'v, 'v> {
    Context::with_env(ENVIRONMENT.clone())
}

type Evaluated<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;
type BinaryOperator =
    for<'b, 'v> fn(&'b (dyn Val + 'v), &(dyn Val + 'v)) -> Option<Evaluated<'b, 'v>>;

fn add<'b, 'v>(left: &'b (dyn Val + 'v), right: &(dyn Val + 'v)) -> Option<Evaluated<'b, 'v>> {
    Some(left.as_adder()?.add(right))
}

fn widened<'b, 'v>(
    left: &(dyn Val + 'v),
    right: &(dyn Val + 'v),
    operator: BinaryOperator,
) -> Evaluated<'b, 'v> {
    let as_double = |int: &dyn Val, beside: &dyn Val| {
        beside.downcast_ref::<CelDouble>()?;
        Some(CelDouble::from(*int.downcast_ref::<CelInt>()?.inner() as f64))
    };
    let (wide_left, wide_right) = (as_double(left, right), as_double(right, left));
    let result = operator(
        wide_left.as_ref().map_or(left, |it| it),
        wide_right.as_ref().map_or(right, |it| it),
    );
    let types = || [left, right].map(|it| it.get_type().name().to_owned()).into();
    let result =
        result.ok_or_else(|| ExecutionError::no_such_overload("arithmetic", types()))??;
    Ok(CowVal::Owned(result.into_owned()))
}

fn sum<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Evaluated<'b, 'v> {
    let list = arguments[0].downcast_ref::<CelList>();
    let mut items = list.ok_or(ExecutionError::MissingArgumentOrTarget)?.inner().iter();
    items.try_fold(CowVal::owned(CelInt::from(0)), |total, item| widened(&*total, &**item, add))
}

#[derive(Debug)]
pub struct CelProgram {
    expression: IdedExpr,
    /// What it reads of its variables, such as `value.lines`.
    pub paths: IndexSet<Vec<String>>,
}

impl CelProgram {
    pub fn compile(source: &str, variables: &[&str]) -> Result<Self, String> {
        if source.len() > LONGEST_SOURCE {
            return Err(format!("it is longer than {LONGEST_SOURCE} characters"));
        }
        let mut expression = ENVIRONMENT.parser().parse(source).map_err(|errors| {
            let first = errors.errors.first();
            match first.map(|it| format!("column {}: {}", it.pos.1, it.msg)).unwrap_or_default() {
                said if said.contains("Recursion limit") => "it is nested too deeply".to_owned(),
                said => said,
            }
        })?;
        let mut names = NameCheck { variables, bound: Vec::new(), paths: IndexSet::new() };
        names.visit(&mut expression)?;
        Ok(Self { expression, paths: names.paths })
    }

    pub fn holds(&self, context: &Context) -> Result<bool, ExecutionError> {
        match context.resolve(&self.expression)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(ExecutionError::UnexpectedType {
                got: other.type_of().to_string(),
                want: "bool".to_owned(),
            }),
        }
    }

    /// The values on both sides, if it is a comparison of two plain ones.
    pub fn sides(&self, context: &Context) -> Option<[String; 2]> {
        let Expr::Call(call) = &self.expression.expr else { return None };
        COMPARISONS.contains(&call.func_name.as_str()).then_some(())?;
        let side = |at: usize| match context.resolve(&call.args[at]).ok()? {
            Value::Int(number) => Some(number.to_string()),
            Value::UInt(number) => Some(number.to_string()),
            Value::Float(number) => Some(number.to_string()),
            Value::String(text) => Some(serde_json::Value::from(text.as_str()).to_string()),
            _ => None,
        };
        Some([side(0)?, side(1)?])
    }
}

/// The crate finds an unknown name only when it gets there, which may be never.
struct NameCheck<'a> {
    variables: &'a [&'a str],
    /// By the macros around the expression.
    bound: Vec<String>,
    paths: IndexSet<Vec<String>>,
}

impl NameCheck<'_> {
    fn visit(&mut self, expression: &mut IdedExpr) -> Result<(), String> {
        if let Some(path) = path_of(expression) {
            return self.note(path);
        }
        match &mut expression.expr {
            Expr::Select(select) => self.visit(&mut select.operand),
            Expr::List(list) => list.elements.iter_mut().try_for_each(|item| self.visit(item)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(it) => self.visit(&mut it.key).and(self.visit(&mut it.value)),
                EntryExpr::StructField(it) => self.visit(&mut it.value),
            }),
            Expr::Comprehension(it) => {
                self.visit(&mut it.iter_range).and(self.visit(&mut it.accu_init))?;
                let outer = self.bound.len();
                self.bound
                    .extend([&it.iter_var, &it.accu_var].into_iter().chain(&it.iter_var2).cloned());
                let parts = [&mut it.loop_cond, &mut it.loop_step, &mut it.result];
                parts.into_iter().try_for_each(|part| self.visit(part))?;
                self.bound.truncate(outer);
                Ok(())
            }
            Expr::Call(call) => {
                let name = &call.func_name;
                let namespace = call.target.as_deref().and_then(path_of).map(|it| it.join("."));
                let is_known = |name: &str| ENVIRONMENT.function(name).is_some();
                if !namespace.is_some_and(|it| is_known(&format!("{it}.{name}"))) {
                    if name.starts_with(char::is_alphabetic) && !is_known(name) {
                        return Err(format!("there is no function {name}()"));
                    }
                    call.target.iter_mut().try_for_each(|target| self.visit(target))?;
                }
                // The crate builds the result of `map` in place, if it finds its own operator.
                let is_of_a_macro = matches!(call.args.first().map(|it| &it.expr), Some(Expr::Ident(it)) if it.starts_with('@'));
                let arithmetic = ARITHMETIC.iter().find(|it| it.0 == name && !is_of_a_macro);
                if let Some((_, function, _)) = arithmetic {
                    (*function).clone_into(&mut call.func_name);
                }
                call.args.iter_mut().try_for_each(|argument| self.visit(argument))
            }
            Expr::Struct(it) => Err(format!("there is no type {}", it.type_name)),
            Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Ok(()),
        }
    }

    fn note(&mut self, path: Vec<String>) -> Result<(), String> {
        let name = &path[0];
        if self.bound.contains(name) {
            return Ok(());
        } else if self.variables.contains(&name.as_str()) {
            self.paths.insert(path);
        } else if ENVIRONMENT.types().find_type(&path.join(".")).is_none() {
            let (known, advice) =
                (self.variables.join(" and "), did_you_mean(name, self.variables.iter().copied()));
            return Err(format!("there is no `{name}`; this rule has {known}{advice}"));
        }
        Ok(())
    }
}

/// The names of `a.b.c` or `a['b'].c`, or of `has(a.b.c)`.
fn path_of(expression: &IdedExpr) -> Option<Vec<String>> {
    match &expression.expr {
        Expr::Ident(name) => Some(vec![name.clone()]),
        Expr::Select(select) => {
            Some([path_of(&select.operand)?, vec![select.field.clone()]].concat())
        }
        Expr::Call(call) if call.func_name == operators::INDEX => match &call.args[1].expr {
            Expr::Literal(LiteralValue::String(name)) => {
                Some([path_of(&call.args[0])?, vec![name.inner().to_owned()]].concat())
            }
            _ => None,
        },
        _ => None,
    }
}
