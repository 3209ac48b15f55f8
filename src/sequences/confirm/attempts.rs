//! A small allowance of requests for bringing one fault back, with nothing else in flight.

use std::sync::Arc;

use super::Confirmations;
use super::shrink::{Edit, reversion};
use crate::checks::{Sighting, is_a_key, with_prerequisites};
use crate::document::Location;
use crate::exchange::json::same_key;
use crate::exchange::{Exchange, Hold, Id, Input, Origin, Place, Step, TestCase, inputs};
use crate::generate::unused_key;
use crate::names::may_identify;
use crate::sequences::playback::Playback;
use crate::sequences::{Answer, SequenceContext};

/// The requests before the failing one.
#[derive(Clone)]
pub struct Setup {
    pub cases: Vec<Arc<TestCase>>,
    /// Those of them that stay even if no value comes from them.
    pub writes: Vec<Arc<TestCase>>,
    /// As they left it.
    pub playback: Playback,
}

pub struct Attempts {
    pub context: SequenceContext,
    pub sighting: Arc<Sighting>,
    pub shared: Confirmations,
    pub blank: Playback,
    /// How many attempts were answered, with the fault or without.
    pub answered: usize,
    /// How many of them were answered without it.
    pub passed: usize,
    /// Creating the resources anew failed, which says nothing against the steps on a fresh server.
    pub could_not_set_up: bool,
    /// The API may be going down, so nothing more is sent.
    pub is_called_off: bool,
    /// Creations go with the keys that they had, and so may only find the old resources again.
    pub keeps_chosen_keys: bool,
    /// The steps write to singletons, which are therefore put back before each playing.
    pub sets_settings: bool,
    health_read: Option<Arc<TestCase>>,
    left: usize,
}

impl Attempts {
    pub fn new(
        context: &SequenceContext,
        sighting: Arc<Sighting>,
        shared: Confirmations,
        health_read: Option<Arc<TestCase>>,
    ) -> Self {
        let seed = context.seed_for(&sighting.exchange) ^ sighting.fault.cause.number as u64;
        let (answered, passed, could_not_set_up, is_called_off, left) = Default::default();
        let (context, blank) = (context.clone(), Playback::in_run(context, seed));
        Self {
            context,
            sighting,
            shared,
            blank,
            answered,
            passed,
            could_not_set_up,
            is_called_off,
            keeps_chosen_keys: false,
            sets_settings: false,
            health_read,
            left,
        }
    }

    pub fn allow(&mut self, attempts: usize) {
        self.left = attempts;
    }

    pub fn allow_one_more(&mut self) {
        self.left += 1;
    }

    pub fn can_go_on(&self) -> bool {
        self.left > 0 && !self.is_called_off
    }

    /// An API that is down fails every request in the same way, so that would confirm nothing.
    pub async fn is_api_up(&mut self) -> bool {
        let is_other = |read: &&Arc<TestCase>| read.op != self.sighting.exchange.op();
        if let Some(read) = self.health_read.as_ref().filter(is_other) {
            let answer =
                self.context.send(Step { alone: true, ..Step::exact(TestCase::clone(read)) }).await;
            self.is_called_off |= answer.is_some_and(|it| it.interaction.outcome.is_outage());
        }
        !self.is_called_off
    }

    /// Steps show a fault from nothing only while the singletons are as the run found them. From
    /// here on, no other request may change them.
    pub async fn put_settings_back(&self) {
        for way_back in &self.sighting.history.settings.ways_back {
            self.context.hold(Hold::Everything);
            self.context.send(Step { alone: true, ..Step::exact(TestCase::clone(way_back)) }).await;
        }
    }

    /// Sends these writes, after whatever they and the failing request need.
    pub async fn set_up(&mut self, writes: &[Arc<TestCase>]) -> Option<Setup> {
        let failing = &self.sighting.exchange.interaction.test_case;
        let mut cases = with_prerequisites([failing].into_iter().chain(writes));
        cases.retain(|case| case.id != failing.id);
        let to_renew = if self.keeps_chosen_keys { Vec::new() } else { self.chosen_keys() };
        for (id, Input { place, schema, .. }) in to_renew {
            let shape = self.context.graph.api.schemas.shape(schema);
            if let Some(case) = cases.iter_mut().find(|case| case.id == id)
                && let Some(key) = unused_key(shape, self.blank.rng())
            {
                Edit(place, Some((key, Origin::FRESH))).apply(Arc::make_mut(case));
            }
        }
        self.play(cases, writes.to_vec()).await
    }

    /// Where a creation was sent a key that the failing request's path has, and that playing it again
    /// would not renew.
    pub fn chosen_keys(&self) -> Vec<(Id, Input)> {
        let (failing, api) = (self.sighting.exchange.case(), &self.context.graph.api);
        let in_path = failing.origins().filter(|(place, _)| place.location == Location::Path);
        // A list gives the same key again.
        let is_made_anew = |place: &Place, origin: &Origin| {
            let source = origin.derivation().and_then(|it| it.recipe.as_ref());
            let is_listed =
                source.is_some_and(|it| api.operation(it.test_case.op).method.is_safe());
            is_a_key(place, origin) && !(is_listed && place.location == Location::Body)
        };
        let chosen = in_path.filter_map(|(place, origin)| {
            let creation = &origin.derivation().filter(|it| it.own)?.recipe.as_ref()?.test_case;
            let key = failing.get(&place)?;
            let is_chosen = |place: &Place| {
                let origin = creation.origin(place).filter(|it| !is_made_anew(place, it));
                creation.get(place).is_some_and(|sent| same_key(sent, key))
                    && origin.is_some_and(|it| !it.is_given() && !it.is(&Origin::FRESH))
            };
            let mut inputs = inputs(api, api.operation(creation.op)).into_iter();
            let input = inputs.find(|it| may_identify(it.place.name()) && is_chosen(&it.place))?;
            Some((creation.id, input))
        });
        chosen.collect()
    }

    /// Only what the failing request needs must be accepted again.
    pub async fn play(
        &mut self,
        mut cases: Vec<Arc<TestCase>>,
        writes: Vec<Arc<TestCase>>,
    ) -> Option<Setup> {
        let needed = with_prerequisites([&self.sighting.exchange.interaction.test_case]);
        let mut playback = self.blank.fork();
        if self.sets_settings {
            self.put_settings_back().await;
        }
        for case in &mut cases {
            self.can_go_on().then_some(())?;
            let is_needed = needed.iter().any(|one| one.id == case.id);
            let mut is_done = self.is_accepted(&mut playback, case).await;
            // An odd name may be taken by now.
            if !is_done
                && is_needed
                && let Some(plain) = self.made_plain(case)
            {
                *case = Arc::new(plain);
                is_done = self.is_accepted(&mut playback, case).await;
            }
            if !is_done && is_needed {
                self.could_not_set_up = true;
                return None;
            }
        }
        Some(Setup { cases, writes, playback })
    }

    async fn is_accepted(&self, playback: &mut Playback, case: &TestCase) -> bool {
        !self.context.graph.steering.operations[case.op.0].create_once
            && playback.play(case).await.is_some_and(|it| it.exchange.succeeded())
    }

    /// With the values of an accepted request for its odd ones, if it has any.
    fn made_plain(&self, case: &TestCase) -> Option<TestCase> {
        let edits: Vec<_> =
            case.probed_places().filter_map(|place| reversion(self, case, &place)).collect();
        let mut plain = case.clone();
        edits.iter().for_each(|edit| edit.apply(&mut plain));
        (!edits.is_empty()).then_some(plain)
    }

    /// The exchange, if it shows the cause.
    pub async fn send(
        &mut self,
        playback: &mut Playback,
        case: &TestCase,
        copies: usize,
    ) -> Option<Arc<Exchange>> {
        self.can_go_on().then_some(())?;
        self.left -= 1;
        let Answer { exchange, faults } = playback.play_last(case, copies).await?;
        let shows = faults.iter().any(|fault| fault.cause.is_like(&self.sighting.fault.cause));
        let is_turned_away =
            exchange.interaction.outcome.is_outage() || exchange.status() == Some(429);
        self.is_called_off |= is_turned_away && !shows && copies == 1;
        self.answered += 1;
        self.passed += usize::from(!shows);
        shows.then_some(exchange)
    }
}
