//! Changing a test case until it keeps its operation's rules.

use serde_json::Value;

use super::{IdlRule, Quantity, Sum, prose, rules_of};
use crate::document::{Api, Location, Operation};
use crate::exchange::{Origin, Place, TestCase};
use crate::generate::builder::ValueBuilder;
use crate::generate::field::SchemaField;
use crate::generate::preset::{self, Preset};
use crate::generate::tuning::{ANY_COUNT_ONE_IN, DROPS_CONDITION_ONE_IN};
use crate::generate::{conform, number};
use crate::schema::{Schemas, Shape, Type};
use crate::wire;

/// Mending one rule may break another, so the search goes round; this often at most.
const ROUNDS: usize = 200;
/// After so many rounds it starts again from what is required.
const PATIENCE: usize = 10;
const VALUE_ATTEMPTS: usize = 8;

/// The rules of an operation that can be read, and the places that they name.
pub struct IdlRules {
    rules: Vec<IdlRule>,
    operands: Vec<Operand>,
}

struct Operand {
    place: Place,
    field: SchemaField,
    required: bool,
}

fn body_of<'a>(api: &'a Api, operation: &Operation) -> &'a Shape {
    let body = operation.body.as_ref().and_then(|body| body.content[0].schema);
    api.schemas.shape(body.unwrap_or(Schemas::ANY))
}

impl IdlRules {
    pub fn new(api: &Api, operation: &Operation) -> Self {
        let rules = rules_of(operation).into_iter().filter_map(|(_, rule)| rule.ok());
        let mut rules: Vec<IdlRule> = rules.collect();
        let body = body_of(api, operation);
        let is_optional = |name: &str| {
            operation.parameters.iter().any(|one| *one.name == *name && !one.required)
                || body.properties.iter().any(|one| *one.name == *name && !one.required)
        };
        let members = body.properties.iter().map(|one| &api.schemas.shape(one.schema).description);
        let texts = operation.description.as_deref().into_iter();
        let texts = texts.chain(members.chain([&body.description]).filter_map(|it| it.as_deref()));
        let texts =
            texts.chain(operation.parameters.iter().filter_map(|it| it.description.as_deref()));
        if rules.is_empty() {
            rules.extend(texts.flat_map(|text| prose::rules_in(text, is_optional)));
        }
        Self::of(api, operation, rules)
    }

    pub fn add(&mut self, api: &Api, operation: &Operation, rule: IdlRule) {
        *self = Self::of(api, operation, self.rules.drain(..).chain([rule]).collect());
    }

    pub(super) fn of(api: &Api, operation: &Operation, rules: Vec<IdlRule>) -> Self {
        let names: Vec<&str> = rules.iter().flat_map(IdlRule::names).collect();
        let parameters = operation.parameters.iter().filter(|one| names.contains(&&*one.name));
        let parameters = parameters.map(|one| Operand {
            place: Place::parameter(one.location, &one.name),
            field: SchemaField::described(
                &one.name,
                one.schema,
                one.description.as_deref(),
                &one.examples,
            ),
            required: one.required,
        });
        let members = body_of(api, operation).properties.iter();
        let members = members.filter(|one| names.contains(&&*one.name)).map(|one| Operand {
            place: Place::body().member(&one.name),
            field: SchemaField::new(&one.name, one.schema),
            required: one.required,
        });
        Self { operands: parameters.chain(members).collect(), rules }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether the operation has a parameter, or a property of its body, of this name.
    pub fn knows(&self, name: &str) -> bool {
        self.operand(name).is_some()
    }

    /// IdlRules that contradict each other, or the presets, are left broken.
    pub fn keep(&self, builder: &mut ValueBuilder, case: &mut TestCase, presets: &[Preset]) {
        let mut search = RuleSearch { rules: self, builder, case, presets };
        for round in 1..=ROUNDS {
            let Some(broken) = self.rules.iter().find(|rule| !search.holds(rule)) else { break };
            if round % PATIENCE == 0 {
                self.operands.iter().for_each(|operand| search.remove(&operand.field.name));
            } else {
                search.make(broken, true);
            }
        }
    }

    fn operand(&self, name: &str) -> Option<&Operand> {
        self.operands.iter().find(|operand| *operand.field.name == *name)
    }
}

struct RuleSearch<'s, 'b> {
    rules: &'s IdlRules,
    builder: &'s mut ValueBuilder<'b>,
    case: &'s mut TestCase,
    presets: &'s [Preset<'s>],
}

impl<'s> RuleSearch<'s, '_> {
    fn holds(&self, rule: &IdlRule) -> bool {
        rule.holds(&|name| self.case.get(&self.rules.operand(name)?.place))
    }

    /// One step towards the rule holding, or not holding.
    fn make(&mut self, rule: &IdlRule, hold: bool) {
        if self.holds(rule) == hold {
            return;
        }
        match rule {
            IdlRule::Not(rule) => self.make(rule, !hold),
            IdlRule::If(condition, _)
                if hold && self.builder.rng.u8(..DROPS_CONDITION_ONE_IN) == 0 =>
            {
                self.make(condition, false);
            }
            IdlRule::If(condition, consequence) => {
                self.make(condition, true);
                self.make(consequence, hold);
            }
            IdlRule::Count(quantity, rules) => self.make_count(*quantity, rules, hold),
            IdlRule::Present(name) if hold => self.draw(name),
            IdlRule::Present(name) => self.remove(name),
            IdlRule::OneOf(name, values) if hold => {
                let at = self.builder.rng.usize(..values.len());
                self.set(name, &values[at]);
            }
            IdlRule::Like(name, pattern) if hold => {
                self.set(name, &pattern.replace(['*', '?'], "a").into());
            }
            IdlRule::OneOf(..) | IdlRule::Like(..) | IdlRule::Compare(..) => self.vary(rule, hold),
        }
    }

    fn make_count(&mut self, quantity: Quantity, rules: &[IdlRule], hold: bool) {
        let mut rules: Vec<&IdlRule> = rules.iter().collect();
        self.builder.rng.shuffle(&mut rules);
        let holding = rules.iter().filter(|rule| self.holds(rule)).count();
        let smallest = self.builder.rng.u8(..ANY_COUNT_ONE_IN) > 0;
        if smallest {
            rules.sort_by_cached_key(|rule| !self.holds(rule));
        }
        let mut counts: Vec<usize> = (0..=rules.len()).collect();
        counts.retain(|count| quantity.allows(*count, rules.len()) == hold);
        self.builder.rng.shuffle(&mut counts);
        let distance = |count: &usize| if smallest { count.abs_diff(holding) } else { 0 };
        let Some(count) = counts.into_iter().min_by_key(distance) else { return };
        for (at, rule) in rules.iter().enumerate().rev() {
            self.make(rule, at < count);
        }
    }

    /// Tries other values for the parameters of a rule about values, and then doing without one.
    fn vary(&mut self, rule: &IdlRule, hold: bool) {
        let names = rule.names();
        let mut landmarks = vec![0.0, 1.0];
        if let IdlRule::Compare(left, _, right) = rule {
            let value_of = |name: &str| self.case.get(&self.rules.operand(name)?.place);
            let sides = [left, right].map(|side: &Sum| side.value(&value_of)?.as_f64());
            landmarks
                .extend(sides.iter().flatten().flat_map(|side| [side - 1.0, *side, side + 1.0]));
        }
        let varied = std::mem::replace(&mut self.builder.varied, true);
        for attempt in 0..VALUE_ATTEMPTS {
            let Some(name) = self.builder.rng.choice(&names) else { break };
            match self.builder.rng.choice(&landmarks).filter(|_| attempt % 2 == 1) {
                Some(number) => self.set_number(name, *number),
                None => self.draw(name),
            }
            if self.holds(rule) == hold {
                break;
            }
        }
        self.builder.varied = varied;
        if self.holds(rule) != hold
            && let Some(name) = self.builder.rng.choice(&names)
        {
            self.remove(name);
        }
    }

    fn presets_for(&self, place: &Place) -> Vec<Preset<'s>> {
        let inside = self.presets.iter().filter(|preset| place.holds(preset.place()));
        inside
            .map(|preset| Preset { below: &preset.below[place.segments.len()..], ..*preset })
            .collect()
    }

    /// The operand of this name, unless its value has been decided by others.
    fn free(&self, name: &str) -> Option<&'s Operand> {
        self.rules
            .operand(name)
            .filter(|operand| !preset::insist(&self.presets_for(&operand.place)))
    }

    fn remove(&mut self, name: &str) {
        if let Some(operand) = self.free(name).filter(|operand| !operand.required) {
            self.case.remove(&operand.place);
        }
    }

    fn draw(&mut self, name: &str) {
        let Some(Operand { place, field, .. }) = self.free(name) else { return };
        let presets = self.presets_for(place);
        self.builder.location = place.location;
        self.builder.path = place.segments.to_vec();
        self.builder.depth = usize::from(place.location == Location::Body);
        if let Ok((value, origin)) = self.builder.make(field, &presets) {
            self.case.set(place, value, origin);
        }
    }

    fn set_number(&mut self, name: &str, number: f64) {
        let Some(Operand { place, field, .. }) = self.free(name) else { return };
        let schemas = self.builder.schemas;
        let kind = schemas.shape(field.schema).main_type;
        let value = number::to_json(number);
        if matches!(kind, Some(Type::Integer | Type::Number))
            && conform::fits(schemas, field.schema, &value)
        {
            self.case.set(place, value, Origin::RANDOM);
        }
    }

    /// Gives a parameter a rule's constant, in the type that its schema asks for.
    fn set(&mut self, name: &str, constant: &Value) {
        let Some(Operand { place, field, .. }) = self.free(name) else { return };
        let text = wire::plain(constant);
        let parsed = text.parse().unwrap_or_else(|_| constant.clone());
        let forms = [constant.clone(), text.into(), parsed, vec![constant.clone()].into()];
        let schemas = self.builder.schemas;
        let fitting = forms.iter().find(|form| conform::fits(schemas, field.schema, form));
        if let Some(value) = fitting {
            self.case.set(place, value.clone(), Origin::RANDOM);
        }
    }
}
