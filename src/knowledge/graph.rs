//! What the document implies about which operation can feed which.

use indexmap::{IndexMap, IndexSet};

use super::hazard;
use super::lifecycle::{self, Lifecycle};
use super::role::{self, Role};
use super::want::{Need, StatedLink, Want, subject};
use super::words::Words;
use crate::document::{Api, Location, Method, OpId, Operation, Status};
use crate::exchange::{Input, Place, Spot, inputs};
use crate::run::Standing;
use crate::schema::{SchemaId, Shape};
use crate::steering::Steering;

/// A collection: the paths that differ only in their last keys and words such as `search`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RouteId(pub usize);

/// What is known of one operation before the run.
#[derive(Debug)]
pub struct Profile {
    pub role: Role,
    pub route: RouteId,
    pub is_sent_to: bool,
    pub ends_in_key: bool,
    /// It may make a thing: a POST, or a PUT of something new.
    pub makes: bool,
    pub inputs: Vec<Input>,
    /// The keys first, in the path's order.
    pub wants: Vec<Want>,
    pub keys: usize,
    /// Places that stay empty, since they would change how the run signs in.
    pub withheld: Vec<Place>,
    /// Operations that the user says must come first.
    pub after: Vec<OpId>,
    /// The reply's headers that a stated link reads.
    pub headers_read: Vec<String>,
}

impl Profile {
    /// Whether the thing that its last key names is no good to build on afterwards.
    pub fn spoils_last_key(&self) -> bool {
        self.last_key().is_some_and(|key| key.guarded)
    }

    pub fn last_key(&self) -> Option<&Want> {
        self.wants[..self.keys].last()
    }
}

#[derive(Debug, Default)]
pub struct Graph {
    pub profiles: Vec<Profile>,
    /// For each route, what its things are called: by the path first, then by schemas.
    pub nouns: Vec<Vec<Words>>,
    pub slots: usize,
    lifecycles: Vec<Option<Lifecycle>>,
}

#[derive(Default)]
struct Builder {
    routes: IndexMap<String, Vec<Words>>,
    positions: IndexSet<String>,
    slots: IndexSet<(usize, String)>,
}

impl Graph {
    pub fn new(api: &Api, standings: &[Standing], steering: &Steering) -> Self {
        let mut builder = Builder::default();
        let routes: Vec<RouteId> =
            api.operations.iter().map(|op| builder.route_of(api, op)).collect();
        let nouns: IndexSet<Words> =
            builder.routes.values().filter_map(|nouns| nouns.first().cloned()).collect();
        let nouns: Vec<Words> = nouns.into_iter().filter(|noun| !noun.is_empty()).collect();
        let profiles = api.operations.iter().map(|operation| {
            let at = operation.id.0;
            builder.profile(api, operation, routes[at], standings[at] == Standing::Testable, &nouns)
        });
        let mut graph = Self { profiles: profiles.collect(), ..Self::default() };
        graph.slots = builder.slots.len();
        graph.nouns = builder.routes.into_values().collect();
        graph.state_links(api, steering);
        graph.find_makers(api);
        graph.lifecycles = api.operations.iter().map(|op| lifecycle::of(api, &graph, op)).collect();
        graph
    }

    pub fn profile(&self, op: OpId) -> &Profile {
        &self.profiles[op.0]
    }

    /// `None` if the operation makes nothing.
    pub fn lifecycle(&self, create: OpId) -> Option<&Lifecycle> {
        self.lifecycles[create.0].as_ref()
    }

    /// Whether other operations' paths name what this one makes.
    pub fn is_built_on(&self, maker: OpId) -> bool {
        self.profiles
            .iter()
            .filter(|profile| profile.is_sent_to && !profile.ends_in_key)
            .filter_map(Profile::last_key)
            .any(|key| key.makers.contains(&maker))
    }

    /// Each consumer and place, with the operations that make what it names or else list it.
    pub fn links(&self) -> impl Iterator<Item = (OpId, &Place, Vec<OpId>)> {
        let all = || self.profiles.iter().enumerate().map(|(op, profile)| (OpId(op), profile));
        let wants = all()
            .flat_map(|(consumer, profile)| profile.wants.iter().map(move |want| (consumer, want)));
        wants.filter_map(move |(consumer, want)| {
            let lists = all().filter(|(op, other)| {
                *op != consumer
                    && other.role == Role::Reads
                    && !other.ends_in_key
                    && Some(other.route) == want.home
            });
            let producers: Vec<OpId> =
                want.makers.iter().copied().chain(lists.map(|(op, _)| op)).collect();
            (!producers.is_empty()).then_some((consumer, &want.place, producers))
        })
    }

    fn state_links(&mut self, api: &Api, steering: &Steering) {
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

    fn state(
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

    fn find_makers(&mut self, api: &Api) {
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

    fn rank_makers(&self, want: &Want, by_noun: &IndexMap<&Words, Vec<OpId>>) -> Vec<OpId> {
        let mut scored: Vec<(f32, OpId)> = Vec::new();
        for (noun, makers) in by_noun {
            let likeness = want.fancies(noun);
            for &maker in makers {
                let profile = self.profile(maker);
                let at_home = Some(profile.route) == want.home;
                if at_home || likeness >= 0.5 {
                    let effort =
                        profile.keys as f32 * 0.06 + f32::from(profile.role != Role::Adds) * 0.25;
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

impl Builder {
    fn route(&mut self, segments: &[&str]) -> RouteId {
        let nouns = segments.iter().map(|&text| match role::is_key(text) {
            true => Words::default(),
            false => Words::of_segment(text),
        });
        let nouns: Vec<Words> = nouns.collect();
        let end = nouns.iter().rposition(|noun| !noun.is_empty()).map_or(0, |at| at + 1);
        let entry = self.routes.entry(outline(&segments[..end]));
        let id = RouteId(entry.index());
        entry.or_insert_with(|| vec![nouns[..end].last().cloned().unwrap_or_default()]);
        id
    }

    fn route_of(&mut self, api: &Api, operation: &Operation) -> RouteId {
        let route = self.route(&role::segments(operation).collect::<Vec<_>>());
        let name = returned(api, operation).and_then(|shape| shape.name.as_deref());
        let nouns = &mut self.routes[route.0];
        let noun =
            name.map(Words::of_schema).filter(|noun| !noun.is_empty() && !nouns.contains(noun));
        nouns.extend(noun);
        route
    }

    fn profile(
        &mut self,
        api: &Api,
        operation: &Operation,
        route: RouteId,
        is_sent_to: bool,
        nouns: &[Words],
    ) -> Profile {
        let role = Role::of(operation);
        let inputs = inputs(api, operation);
        let mut wants: Vec<Want> =
            inputs.iter().filter_map(|input| Want::of(api, operation, input, nouns)).collect();
        wants.retain(|want| want.need != Need::Key || want.place.segments.len() == 1);
        let keys = wants.iter().filter(|want| want.need == Need::Key).count();
        let names_what_it_removes = wants.iter().any(|want| want.limits_removal);
        for want in &mut wants {
            let scope = if want.need == Need::Key {
                want.guarded = role.is_guarded() && !names_what_it_removes;
                self.place_key(operation, want)
            } else {
                hint_from_reply(api, operation, want);
                usize::MAX - operation.id.0
            };
            want.slot = self.slots.insert_full((scope, want.place.to_string())).0;
        }
        let (path, others) = wants.split_at_mut(keys);
        others.iter_mut().for_each(|want| want.follow_namesake(path));
        let withheld = inputs.iter().filter(|input| {
            hazard::writes_own_account(operation) && hazard::is_sign_in_field(input)
        });
        let ends_in_key = role::ends_in_key(operation);
        let is_put_or_post = matches!(operation.method, Method::Put | Method::Post);
        let may_be_new = is_put_or_post
            && role == Role::Changes
            && (ends_in_key || keys == 0 && operation.method == Method::Put);
        Profile {
            role,
            route,
            is_sent_to,
            ends_in_key,
            makes: role == Role::Adds || may_be_new,
            withheld: withheld.map(|input| input.place.clone()).collect(),
            inputs,
            wants,
            keys,
            after: Vec::new(),
            headers_read: Vec::new(),
        }
    }

    /// Says which collection a key belongs to, and gives its position.
    fn place_key(&mut self, operation: &Operation, want: &mut Want) -> usize {
        let segments: Vec<&str> = role::segments(operation).collect();
        let variable = format!("{{{}}}", want.place.name());
        let at =
            segments.iter().position(|segment| segment.contains(&variable)).unwrap_or_default();
        let above = &segments[..at.min(segments.len())];
        let home = self.route(above);
        let collection = self.routes[home.0][0].clone();
        let (stem, _) = want.name.split();
        let is_qualifier = segments.get(at + 1).is_some_and(|next| role::is_key(next));
        want.nouns.push((collection, if is_qualifier && !stem.is_empty() { 0.6 } else { 1.0 }));
        want.nouns.push((stem, 1.0));
        // In `/wiki/page/{name}`, it may be `/wiki` that makes pages.
        if let [.., outer, inner] = above
            && !role::is_key(outer)
            && !role::is_key(inner)
        {
            want.nouns.push((Words::of_segment(outer), 0.5));
        }
        want.home = Some(home);
        let within =
            segments.get(at).and_then(|segment| segment.find(&variable)).unwrap_or_default();
        let position = self.positions.insert_full(format!("{}/{within}", outline(above))).0;
        want.position = Some(position);
        position
    }
}

/// The path without the names of its keys.
fn outline(segments: &[&str]) -> String {
    let plain = |&segment: &&str| match role::is_key(segment) {
        true => "{}".to_owned(),
        false => Words::of(segment).iter().collect(),
    };
    segments.iter().map(plain).collect::<Vec<_>>().join("/")
}

/// The shape of the thing, or of each thing, that an operation's success returns.
fn returned<'a>(api: &'a Api, operation: &Operation) -> Option<&'a Shape> {
    let successes = operation.replies.iter();
    let successes = successes
        .filter(|reply| matches!(reply.status, Status::Exact(200..300) | Status::Range(2)));
    let schema: SchemaId =
        successes.flat_map(|reply| &reply.content).find_map(|media| media.schema)?;
    let shape = api.schemas.shape(schema);
    Some(shape.items.map_or(shape, |items| api.schemas.shape(items)))
}

/// A request's `base` that comes back as a `Branch` names a branch.
fn hint_from_reply(api: &Api, operation: &Operation, want: &mut Want) {
    let Some(reply) = returned(api, operation).filter(|_| want.place.location == Location::Body)
    else {
        return;
    };
    let same = reply.properties.iter().find(|property| *property.name == *want.place.name());
    let shape = same.map(|property| api.schemas.shape(property.schema));
    let Some(name) =
        shape.filter(|shape| !shape.properties.is_empty()).and_then(|shape| shape.name.as_deref())
    else {
        return;
    };
    let noun = Words::of_schema(name);
    if noun != subject(operation) && !want.names_new_thing {
        want.nouns.push((noun, 1.0));
        want.need = Need::Reference;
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
