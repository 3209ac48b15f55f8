//! Changing a test case until it keeps its operation's rules.

use serde_json::Value;

use super::{Quantity, Rule, Sum, rules_of};
use crate::document::{Api, Location, Operation};
use crate::exchange::{Origin, Place, TestCase};
use crate::generate::builder::Builder;
use crate::generate::field::Field;
use crate::generate::wish::{self, Wish};
use crate::generate::{conform, number};
use crate::schema::{Schemas, Type};
use crate::wire;

/// Mending one rule may break another, so the search goes round; this often at most.
const ROUNDS: usize = 200;
/// After so many rounds it starts again from what is required.
const PATIENCE: usize = 10;
const VALUE_ATTEMPTS: usize = 8;

/// The rules of an operation that can be read, and the places that they name.
pub struct Rules {
    rules: Vec<Rule>,
    subjects: Vec<Subject>,
}

struct Subject {
    place: Place,
    field: Field,
    required: bool,
}

impl Rules {
    pub fn new(api: &Api, operation: &Operation) -> Self {
        let rules = rules_of(operation).into_iter().filter_map(|(_, rule)| rule.ok());
        let rules: Vec<Rule> = rules.collect();
        let names: Vec<&str> = rules.iter().flat_map(Rule::names).collect();
        let parameters = operation.parameters.iter().filter(|one| names.contains(&&*one.name));
        let parameters = parameters.map(|one| Subject {
            place: Place::parameter(one.location, &one.name),
            field: Field::described(
                &one.name,
                one.schema,
                one.description.as_deref(),
                &one.examples,
            ),
            required: one.required,
        });
        let body = operation.body.as_ref().filter(|_| !names.is_empty());
        let body = body.and_then(|body| body.content[0].schema).unwrap_or(Schemas::ANY);
        let members = api.schemas.shape(body).properties.iter();
        let members = members.filter(|one| names.contains(&&*one.name)).map(|one| Subject {
            place: Place::body().member(&one.name),
            field: Field::new(&one.name, one.schema),
            required: one.required,
        });
        Self { subjects: parameters.chain(members).collect(), rules }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether the operation has a parameter, or a property of its body, of this name.
    pub fn knows(&self, name: &str) -> bool {
        self.subject(name).is_some()
    }

    /// Rules that contradict each other, or the wishes, are left broken.
    pub fn keep(&self, builder: &mut Builder, case: &mut TestCase, wishes: &[Wish]) {
        let mut search = Search { rules: self, builder, case, wishes };
        for round in 1..=ROUNDS {
            let Some(broken) = self.rules.iter().find(|rule| !search.holds(rule)) else { break };
            if round % PATIENCE == 0 {
                self.subjects.iter().for_each(|subject| search.remove(&subject.field.name));
            } else {
                search.make(broken, true);
            }
        }
    }

    fn subject(&self, name: &str) -> Option<&Subject> {
        self.subjects.iter().find(|subject| *subject.field.name == *name)
    }
}

struct Search<'s, 'b> {
    rules: &'s Rules,
    builder: &'s mut Builder<'b>,
    case: &'s mut TestCase,
    wishes: &'s [Wish<'s>],
}

impl<'s> Search<'s, '_> {
    fn holds(&self, rule: &Rule) -> bool {
        rule.holds(&|name| self.case.get(&self.rules.subject(name)?.place))
    }

    /// One step towards the rule holding, or not holding.
    fn make(&mut self, rule: &Rule, hold: bool) {
        if self.holds(rule) == hold {
            return;
        }
        match rule {
            Rule::Not(rule) => self.make(rule, !hold),
            Rule::If(condition, _) if hold && self.builder.rng.u8(..3) == 0 => {
                self.make(condition, false);
            }
            Rule::If(condition, consequence) => {
                self.make(condition, true);
                self.make(consequence, hold);
            }
            Rule::Count(quantity, rules) => self.make_count(*quantity, rules, hold),
            Rule::Present(name) if hold => self.draw(name),
            Rule::Present(name) => self.remove(name),
            Rule::OneOf(name, values) if hold => {
                let at = self.builder.rng.usize(..values.len());
                self.set(name, &values[at]);
            }
            Rule::Like(name, pattern) if hold => {
                self.set(name, &pattern.replace(['*', '?'], "a").into());
            }
            Rule::OneOf(..) | Rule::Like(..) | Rule::Compare(..) => self.vary(rule, hold),
        }
    }

    fn make_count(&mut self, quantity: Quantity, rules: &[Rule], hold: bool) {
        let mut rules: Vec<&Rule> = rules.iter().collect();
        self.builder.rng.shuffle(&mut rules);
        let holding = rules.iter().filter(|rule| self.holds(rule)).count();
        // Mostly the smallest change; sometimes any, since the smallest may be barred.
        let smallest = self.builder.rng.u8(..4) > 0;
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
    fn vary(&mut self, rule: &Rule, hold: bool) {
        let names = rule.names();
        let mut landmarks = vec![0.0, 1.0];
        if let Rule::Compare(left, _, right) = rule {
            let value_of = |name: &str| self.case.get(&self.rules.subject(name)?.place);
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

    fn wishes_for(&self, place: &Place) -> Vec<Wish<'s>> {
        let inside = self.wishes.iter().filter(|wish| place.holds(wish.place()));
        inside.map(|wish| Wish { below: &wish.below[place.segments.len()..], ..*wish }).collect()
    }

    /// The subject of this name, unless its value has been decided by others.
    fn free(&self, name: &str) -> Option<&'s Subject> {
        self.rules.subject(name).filter(|subject| !wish::insist(&self.wishes_for(&subject.place)))
    }

    fn remove(&mut self, name: &str) {
        if let Some(subject) = self.free(name).filter(|subject| !subject.required) {
            self.case.remove(&subject.place);
        }
    }

    fn draw(&mut self, name: &str) {
        let Some(Subject { place, field, .. }) = self.free(name) else { return };
        let wishes = self.wishes_for(place);
        self.builder.location = place.location;
        self.builder.path = place.segments.to_vec();
        self.builder.depth = usize::from(place.location == Location::Body);
        if let Ok((value, origin)) = self.builder.make(field, &wishes) {
            self.case.set(place, value, origin);
        }
    }

    fn set_number(&mut self, name: &str, number: f64) {
        let Some(Subject { place, field, .. }) = self.free(name) else { return };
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
        let Some(Subject { place, field, .. }) = self.free(name) else { return };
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
