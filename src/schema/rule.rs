//! The rule that a value broke, in a form that a test can check without a validator.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SchemaRule {
    Has(String),
    Lacks(String),
    Types(Vec<String>),
    OneOf(Vec<Value>),
    Pattern(String),
    Number(Side, Number),
    /// Of a text or an array.
    Length(Side, u64),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Below,
    AtMost,
    AtLeast,
    Above,
}

impl Side {
    pub fn operator(self) -> &'static str {
        match self {
            Self::Below => "<",
            Self::AtMost => "<=",
            Self::AtLeast => ">=",
            Self::Above => ">",
        }
    }
}

impl SchemaRule {
    /// With the JSON Pointer from the error's place to the value that the rule is about.
    pub(super) fn broken_in(error: &ValidationError) -> Option<(String, Self)> {
        let number = |side, limit: &Value| Some(Self::Number(side, limit.as_number()?.clone()));
        let rule = match error.kind() {
            Kind::Required { property } => Self::Has(property.as_str()?.to_owned()),
            Kind::AdditionalProperties { unexpected } => Self::Lacks(unexpected.first()?.clone()),
            Kind::Type { kind: TypeKind::Single(one) } => Self::Types(vec![one.to_string()]),
            Kind::Type { kind: TypeKind::Multiple(all) } => {
                Self::Types(all.iter().map(|one| one.to_string()).collect())
            }
            Kind::Enum { options } => Self::OneOf(options.as_array()?.clone()),
            Kind::Constant { expected_value } => Self::OneOf(vec![Value::clone(expected_value)]),
            Kind::Pattern { pattern } => Self::Pattern(pattern.clone()),
            Kind::Minimum { limit } => number(Side::AtLeast, limit)?,
            Kind::Maximum { limit } => number(Side::AtMost, limit)?,
            Kind::ExclusiveMinimum { limit } => number(Side::Above, limit)?,
            Kind::ExclusiveMaximum { limit } => number(Side::Below, limit)?,
            Kind::MinLength { limit } | Kind::MinItems { limit } => {
                Self::Length(Side::AtLeast, *limit)
            }
            Kind::MaxLength { limit } | Kind::MaxItems { limit } => {
                Self::Length(Side::AtMost, *limit)
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                return Self::of_choice(error.instance_path().as_str(), context);
            }
            _ => return None,
        };
        Some((String::new(), rule))
    }

    /// A choice between types, of which at most one is the value's.
    fn of_choice(at: &str, branches: &[Vec<ValidationError>]) -> Option<(String, Self)> {
        let (mut types, mut of_its_type) = (Vec::new(), Vec::new());
        for error in branches.iter().filter_map(|errors| errors.first()) {
            let (below, rule) = Self::broken_in(error)?;
            match (error.instance_path().as_str().strip_prefix(at)?.to_owned() + &below, rule) {
                (below, Self::Types(more)) if below.is_empty() => types.extend(more),
                other => of_its_type.push(other),
            }
        }
        match of_its_type.len() {
            0 => Some((String::new(), Self::Types(types))),
            1 => of_its_type.pop(),
            _ => None,
        }
    }
}
