//! Which operations make what an input names.

use super::{Graph, RouteId};
use crate::document::{Api, Location, OpId};
use crate::exchange::{Place, Spot};
use crate::knowledge::want::{Need, StatedLink, Want};
use crate::names::Words;
use crate::safety::Effect;
use crate::steering::Steering;
use indexmap::{IndexMap, IndexSet};

impl Graph {
    pub(super) fn state_links(&mut self, api: &Api, steering: &Steering) {
        for producer in &api.operations {
            let links = producer.replies.iter().flat_map(|reply| &reply.links);
            for link in links {
                for (name, expression) in &link.parameters {
                    let name =
                        name.strip_prefix("path.").or(name.strip_prefix("query.")).unwrap_or(name);
                    let Some(from) = spot_of(expression) else { continue };
                    let stated = |route| StatedLink {
                        producer: producer.id,
                        route,
                        from: Some(from.clone()),
                        forbidden: false,
                        hint: None,
                    };
                    self.state(producer.id, link.target, |place| place.name() == name, stated);
                }
            }
        }
        for link in &steering.links {
            if link.to.is_none() && !link.forbidden {
                self.profiles[link.consumer.0].after.push(link.producer);
                link.hint.used.store(true, std::sync::atomic::Ordering::Relaxed);
                continue;
            }
            let stated = |route| StatedLink {
                producer: link.producer,
                route,
                from: link.from.clone(),
                forbidden: link.forbidden,
                hint: Some(link.hint.clone()),
            };
            let is_target = |place: &Place| link.to.as_ref().is_none_or(|to| to == place);
            self.state(link.producer, link.consumer, is_target, stated);
        }
    }

    pub(super) fn state(
        &mut self,
        producer: OpId,
        consumer: OpId,
        is_target: impl Fn(&Place) -> bool,
        link: impl Fn(RouteId) -> StatedLink,
    ) {
        let route = self.profile(producer).route;
        if let Some(Spot::Header(name)) = link(route).from {
            self.profiles[producer.0].headers_read.push(name);
        }
        for want in self.profiles[consumer.0].wants.iter_mut().filter(|want| is_target(&want.place))
        {
            let link = link(route);
            if want.need == Need::Plain && !link.forbidden {
                (want.need, want.names_new_thing) = (Need::Reference, false);
            }
            want.stated.push(link);
            // What is stated for one operation says nothing of its neighbours.
            want.slot = self.slots;
            self.slots += 1;
        }
    }

    pub(super) fn find_makers(&mut self, api: &Api) {
        let makers = api
            .operations
            .iter()
            .filter(|op| self.profile(op.id).makes && self.profile(op.id).is_sent_to);
        let mut by_noun: IndexMap<&Words, Vec<OpId>> = IndexMap::new();
        for maker in makers {
            for noun in &self.nouns[self.profile(maker.id).route.0] {
                by_noun.entry(noun).or_default().push(maker.id);
            }
        }
        let mut known: IndexMap<_, Vec<OpId>> = IndexMap::new();
        let mut found = Vec::new();
        for (consumer, profile) in self.profiles.iter().enumerate() {
            for (at, want) in
                profile.wants.iter().enumerate().filter(|(_, want)| want.need != Need::Plain)
            {
                let nouns: Vec<&Words> = want.nouns.iter().map(|(noun, _)| noun).collect();
                let ranked = known
                    .entry((want.home, nouns))
                    .or_insert_with(|| self.rank_makers(want, &by_noun));
                let stated =
                    want.stated.iter().filter(|link| !link.forbidden).map(|link| link.producer);
                let is_barred = |maker: OpId| {
                    let forbids = |link: &StatedLink| link.forbidden && link.producer == maker;
                    maker.0 == consumer
                        || !self.profile(maker).is_sent_to
                        || want.stated.iter().any(forbids)
                };
                let makers: IndexSet<OpId> =
                    stated.chain(ranked.iter().copied()).filter(|&op| !is_barred(op)).collect();
                found.push((consumer, at, makers.into_iter().take(4).collect()));
            }
        }
        for (consumer, at, makers) in found {
            self.profiles[consumer].wants[at].makers = makers;
        }
    }

    pub(super) fn rank_makers(
        &self,
        want: &Want,
        by_noun: &IndexMap<&Words, Vec<OpId>>,
    ) -> Vec<OpId> {
        let mut scored: Vec<(f32, OpId)> = Vec::new();
        for (noun, makers) in by_noun {
            let likeness = want.fancies(noun);
            for &maker in makers {
                let profile = self.profile(maker);
                let at_home = Some(profile.route) == want.home;
                if at_home || likeness >= 0.5 {
                    let effort = profile.keys as f32 * 0.06
                        + f32::from(profile.effect != Effect::Creates) * 0.25;
                    // A copy of a thing is no way to get the first one.
                    let is_copy = want.home.is_some()
                        && !profile.ends_in_key
                        && profile.last_key().is_some_and(|key| key.home == want.home);
                    scored.push((
                        likeness + f32::from(at_home) - effort - 2.0 * f32::from(is_copy),
                        maker,
                    ));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = scored.first().map_or(0.0, |(score, _)| score.min(1.0));
        scored.into_iter().filter(|(score, _)| *score >= best - 0.3).map(|(_, op)| op).collect()
    }
}

/// The place that a link's runtime expression names.
fn spot_of(expression: &str) -> Option<Spot> {
    let parameter = |location, name: &str| Spot::Request(Place::parameter(location, &name.into()));
    let body =
        expression.strip_prefix("$response.body#").map(|pointer| Spot::Reply(pointer.to_owned()));
    body.or_else(|| Some(Spot::Header(expression.strip_prefix("$response.header.")?.to_owned())))
        .or_else(|| Some(parameter(Location::Path, expression.strip_prefix("$request.path.")?)))
}
