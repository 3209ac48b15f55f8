//! Takes each pair of violation and place in turn.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::Value;

use super::changes::Situation;
use super::edit::CaseEdit;
use super::site::{self, Site};
use super::values::Breach;
use crate::document::media_type::{declared, is_json};
use crate::document::{Api, Location, OpId, Parameter};
use crate::exchange::{Mutation, Origin, Place, RequestSize, TestCase};
use crate::generate::Generator;
use crate::mutate::operators::{OPERATORS, Operator, Technique};
use crate::mutate::spared::Care;
use crate::mutate::tuning::{MOST_ATTEMPTS, MOST_MISSES};
use crate::schema::{SchemaId, Schemas};
use crate::settings::Settings;
use crate::steering::Steering;
use crate::wire::{Syntax, concrete_type};

/// Mutates the test cases of one operation.
pub struct Mutator {
    api: Arc<Api>,
    op: OpId,
    settings: Arc<Settings>,
    steering: Arc<Steering>,
    /// Made on first use, since many operations never accept a request.
    sites: Vec<Site>,
    /// The pairs of operator and site, in the order of a round.
    pairs: Vec<Pair>,
    next: usize,
    round: usize,
    /// Makes the optional objects that a request lacks, so that their members can be broken.
    generator: Option<Generator>,
}

struct Pair {
    operator: &'static Operator,
    site: usize,
    /// For a value that travels as JSON and as text; worked out when first wanted.
    changes: [Option<Arc<[Breach]>>; 2],
    /// Counts the changes tried, so that each gets its turn.
    tried: usize,
    /// How many times in a row it did not fit the request at hand.
    misses: u32,
}

impl Mutator {
    pub fn new(api: Arc<Api>, op: OpId, settings: Arc<Settings>, steering: Arc<Steering>) -> Self {
        let (sites, pairs) = (Vec::new(), Vec::new());
        Self { api, op, settings, steering, sites, pairs, next: 0, round: 0, generator: None }
    }

    /// Tries every pair of operator and place once before it repeats any. `None` if nothing fits.
    pub fn mutate(&mut self, accepted: &TestCase, rng: &mut Rng) -> Option<TestCase> {
        if self.round == 0 {
            self.prepare(accepted, rng);
        }
        let mut attempts = 0;
        for _ in 0..self.pairs.len() {
            if self.next == self.pairs.len() {
                (self.next, self.round) = (0, self.round + 1);
            }
            let at = self.next;
            self.next += 1;
            if !self.round.is_multiple_of(1 << self.pairs[at].misses) {
                continue;
            }
            let mutated = self.attempt(at, accepted, rng);
            let misses = &mut self.pairs[at].misses;
            *misses = if mutated.is_some() { 0 } else { MOST_MISSES.min(*misses + 1) };
            attempts += 1;
            if mutated.is_some() || attempts == MOST_ATTEMPTS {
                return mutated;
            }
        }
        None
    }

    /// Keeps the pairs that can change something in a request like this one.
    fn prepare(&mut self, accepted: &TestCase, rng: &mut Rng) {
        self.round = 1;
        self.sites = site::sites(&self.api, self.api.operation(self.op), &self.steering);
        let mut content = self.api.operation(self.op).body.iter().flat_map(|body| &body.content);
        let takes_json = content
            .any(|media| Syntax::of(&concrete_type(&self.api.schemas, media)) == Syntax::Json);
        for site in (0..self.sites.len()).filter(|site| self.sites[*site].care != Care::Untouched) {
            let place = &self.sites[site].input.place;
            let is_text = if place.location == Location::Body {
                !takes_json
            } else {
                self.is_text(place, accepted)
            };
            for operator in OPERATORS {
                if !self.changes(operator, site, is_text, accepted).is_empty() {
                    self.pairs.push(Pair {
                        operator,
                        site,
                        changes: [None, None],
                        tried: 0,
                        misses: 0,
                    });
                }
            }
        }
        rng.shuffle(&mut self.pairs);
    }

    fn changes(
        &self,
        operator: &'static Operator,
        site: usize,
        is_text: bool,
        accepted: &TestCase,
    ) -> Arc<[Breach]> {
        let (site, settings) = (&self.sites[site], &self.settings.mutation);
        let situation = Situation {
            api: &self.api,
            operation: self.api.operation(self.op),
            settings,
            site,
            accepted: accepted.get(&site.input.place).filter(|_| site.care == Care::Free),
            is_text,
        };
        match operator.technique {
            Technique::Violation { is_on, breaches, keeps_pins }
                if settings.violations
                    && is_on(settings)
                    && (keeps_pins || site.care == Care::Free) =>
            {
                breaches(&situation).into()
            }
            _ => Arc::default(),
        }
    }

    fn attempt(&mut self, at: usize, accepted: &TestCase, rng: &mut Rng) -> Option<TestCase> {
        let Pair { operator, site, .. } = self.pairs[at];
        let place = self.sites[site].input.place.clone();
        let root = self.root_schema(&place, accepted)?;
        let is_text = self.is_text(&place, accepted);
        let known = self.pairs[at].changes[usize::from(is_text)].clone();
        let changes = known.unwrap_or_else(|| self.changes(operator, site, is_text, accepted));
        let pair = &mut self.pairs[at];
        // A large API gets to each pair once at most.
        let is_worth_keeping = pair.tried >= 2;
        pair.changes[usize::from(is_text)] = Some(changes.clone()).filter(|_| is_worth_keeping);
        pair.tried += 1;
        let (edit, words) = changes.get((pair.tried - 1) % changes.len().max(1))?;

        let mut case = accepted.clone();
        let parent = self.sites[site].parent;
        if let Some(needed) = if edit.needs_a_value() { Some(site) } else { parent } {
            self.fill(needed, &mut case, rng)?;
        }
        edit.apply(&mut case, &place, Origin::generated(operator.name), !is_text)?;
        self.confirm(site, root, edit, &case)?;

        let path = place.to_string();
        (case.intent, case.sequence) = (operator.intent(), None);
        case.mutation = Some(Box::new(Mutation {
            of: accepted.id,
            operator: operator.name.into(),
            location: place.location,
            description: [&path, " ", words].concat(),
            path,
            place,
        }));
        Some(case)
    }

    /// Makes sure that the case has something at a site for a piece to be changed in.
    fn fill(&mut self, site: usize, case: &mut TestCase, rng: &mut Rng) -> Option<()> {
        let holds_pieces = |case: &TestCase, place| match case.get(place) {
            Some(Value::Array(items)) => !items.is_empty(),
            other => other.is_some_and(Value::is_object),
        };
        let Site { input, parent, care } = &self.sites[site];
        let (input, parent, care) = (input.clone(), *parent, *care);
        if holds_pieces(case, &input.place) {
            return Some(());
        }
        if let Some(parent) = parent {
            self.fill(parent, case, rng)?;
        }
        // A made-up whole body would be a second change.
        if !holds_pieces(case, &input.place)
            && care == Care::Free
            && !input.place.segments.is_empty()
        {
            let generator = self.generator.get_or_insert_with(|| {
                Generator::new(
                    self.api.clone(),
                    self.op,
                    self.settings.clone(),
                    self.steering.clone(),
                )
            });
            let value =
                generator.value(input.schema, input.place.name(), RequestSize::Least, rng).ok()?;
            case.set(&input.place, value, Origin::RANDOM);
        }
        case.get(&input.place).filter(|value| value.is_object() || value.is_array()).map(drop)
    }

    /// A change was chosen by the site's own schema. Where that is one of several, or the body has
    /// another media type's schema, the whole value must be forbidden too.
    fn confirm(&self, site: usize, root: SchemaId, edit: &CaseEdit, case: &TestCase) -> Option<()> {
        let own = &self.sites[site].input;
        let above = std::iter::successors(Some(site), |site| self.sites[*site].parent).last()?;
        let top = &self.sites[above].input;
        let is_certain = !own.in_choice
            && top.schema == root
            && self.api.schemas.shape(own.schema).alternatives.is_empty();
        let changes_the_value = matches!(
            edit,
            CaseEdit::Set(_) | CaseEdit::Length(_) | CaseEdit::Count(_) | CaseEdit::Remove
        );
        let is_forbidden =
            || case.get(&top.place).is_none_or(|value| self.api.schemas.forbids(root, value));
        (is_certain || !changes_the_value || is_forbidden()).then_some(())
    }

    /// The schema of the parameter or the body that holds a place; `None` if there is no body.
    fn root_schema(&self, place: &Place, case: &TestCase) -> Option<SchemaId> {
        let operation = self.api.operation(self.op);
        if place.location != Location::Body {
            return self.parameter(place).map(|parameter| parameter.schema);
        }
        let media = declared(&operation.body.as_ref()?.content, &case.body.as_ref()?.media_type)?;
        Some(media.schema.unwrap_or(Schemas::ANY))
    }

    fn is_text(&self, place: &Place, case: &TestCase) -> bool {
        match place.location {
            Location::Body => {
                !case.body.as_ref().is_some_and(|body| Syntax::of(&body.media_type) == Syntax::Json)
            }
            _ => !self
                .parameter(place)
                .and_then(|one| one.media_type.as_deref())
                .is_some_and(is_json),
        }
    }

    fn parameter(&self, place: &Place) -> Option<&Parameter> {
        let (name, mut declared) =
            (place.names().next()?, self.api.operation(self.op).parameters.iter());
        declared.find(|one| one.location == place.location && one.name == *name)
    }
}
