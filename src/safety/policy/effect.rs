//! What an operation does. It reads or creates only on evidence; what is unknown is a change.

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::{Api, Location, Method, OpId, Operation, Reply, Status};
use crate::names::{Verb, Words};
use crate::safety::path::{self, is_key, is_plural, outline, segments};
use crate::schema::{Property, Shape, Type};

/// From the least harm to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    Reads,
    /// Makes a resource, and leaves what is there in place.
    Creates,
    Changes,
    Removes,
}

/// The operations of a document by the outline of their path.
pub struct Paths<'a> {
    api: &'a Api,
    by_outline: FxHashMap<String, Vec<OpId>>,
    /// The outlines from which some path goes on with a key.
    has_items: FxHashSet<String>,
    /// Some POST declares a success that is not 201.
    tells_creations_apart: bool,
    /// No operation names, lists or changes anything: the API works out answers and keeps none.
    shows_no_data: bool,
}

impl<'a> Paths<'a> {
    pub fn new(api: &'a Api) -> Self {
        let posts = api.operations.iter().filter(|one| one.method == Method::Post);
        let tells_creations_apart =
            posts.flat_map(successes).any(|reply| reply.status != Status::Exact(201));
        let mut paths = Self {
            api,
            by_outline: Default::default(),
            has_items: Default::default(),
            tells_creations_apart,
            shows_no_data: !api.operations.iter().any(|one| hints_at_data(api, one)),
        };
        for operation in &api.operations {
            let whole = outline(segments(operation));
            for (at, _) in whole.match_indices("/{}") {
                paths.has_items.insert(whole[..at].to_owned());
            }
            paths.by_outline.entry(whole).or_default().push(operation.id);
        }
        paths
    }

    pub fn at(&self, outline: &str, method: Method) -> Option<&'a Operation> {
        let operations = self.by_outline.get(outline)?.iter().map(|&op| self.api.operation(op));
        operations.into_iter().find(|operation| operation.method == method)
    }

    pub fn beside(&self, operation: &Operation, method: Method) -> Option<&'a Operation> {
        self.at(&outline(segments(operation)), method)
    }

    pub fn has_items(&self, operation: &Operation) -> bool {
        self.has_items.contains(&outline(segments(operation)))
    }
}

/// What the document says of one operation.
pub struct Evidence {
    /// In the last segment, unless that names a collection.
    path: Option<Verb>,
    /// In the `operationId` and the summary.
    prose: Vec<Verb>,
    /// The document shows a collection at its path: items below it, or a list beside it.
    pub is_collection: bool,
    /// A GET at its path shows one resource.
    pub is_singleton: bool,
    is_plural: bool,
    /// Its path asks, in a word that could not also be done to a resource.
    is_question: bool,
    /// Its only success has no content, and it is not the test for what a PUT beside it makes.
    shows_nothing: bool,
    says_everything: bool,
    /// The GET at its path takes the same inputs: it is that read, for when they are long.
    repeats_a_read: bool,
    declares_creation: bool,
    /// It imports into a collection, and answers 201 with the one resource that it made.
    imports_one: bool,
    /// It needs data in its body, and either says that it hands that in, or the API keeps none.
    takes_a_submission: bool,
    takes_a_list: bool,
    is_put: bool,
}

impl Evidence {
    pub fn of(api: &Api, paths: &Paths, operation: &Operation) -> Self {
        let last = path::last_fixed(operation);
        let (words, ends_in_key) = (Words::of(last), path::ends_in_key(operation));
        let read = paths.beside(operation, Method::Get);
        let is_list = |shape: &Shape| shape.main_type == Some(Type::Array);
        let is_named_many = is_plural(last) && !words.is_configuration();
        let is_read_as_list = read.is_some_and(|read| returned(api, read).is_some_and(is_list));
        let is_read_as_sent = read.is_some_and(|read| shows_what_is_sent(api, operation, read));
        let has_creation = paths.beside(operation, Method::Post).is_some();
        let lists = !words.is_configuration()
            && (is_read_as_list
                || read.is_some() && is_named_many && has_creation && !is_read_as_sent);
        let is_collection = !ends_in_key && (paths.has_items(operation) || lists);
        // `/merge-requests` is a noun if the document shows a collection, and `/updates` always is.
        let is_noun = is_plural(last)
            && (words.iter().count() == 1
                || ends_in_key
                || paths.has_items(operation)
                || lists && operation.method != Method::Get);
        let shows_something = returned(api, operation).is_some();
        let path = match operation.method.is_safe() {
            _ if is_noun => None,
            // What can be written at the same path is no action.
            true if [Method::Put, Method::Patch, Method::Delete]
                .into_iter()
                .any(|method| paths.beside(operation, method).is_some()) =>
            {
                None
            }
            true => verb_of_a_read(&words, is_plural(last)),
            // As likely, it marks something as read.
            false if matches!(words.last(), "read" | "view") && !shows_something => None,
            false => Verb::in_name(&words),
        };
        let created = operation.replies.iter().find(|reply| reply.status == Status::Exact(201));
        let says_where = created.is_some_and(|reply| {
            let has_id = |shape: &Shape| {
                shape.properties.iter().any(|one| Words::of(&one.name).is_identifier())
            };
            reply.headers.iter().any(|header| header.name.eq_ignore_ascii_case("location"))
                || operation.body.is_some() && returned(api, operation).is_some_and(has_id)
        });
        let has_input = operation.body.is_some() || !operation.parameters.is_empty();
        Self {
            path,
            prose: prose(operation),
            shows_nothing: operation.method != Method::Head
                && !ends_in_key
                && declares_no_content(operation)
                && [Method::Put, Method::Delete]
                    .into_iter()
                    .all(|method| paths.beside(operation, method).is_none()),
            says_everything: words.says_everything(),
            is_question: Verb::only_asks(&words) && !is_collection,
            repeats_a_read: read.is_some_and(|read| takes_the_same(api, operation, read))
                && created.is_none(),
            is_collection,
            is_singleton: read.is_some() && !is_collection,
            is_plural: is_named_many
                && (created.is_some()
                    || words.iter().count() == 1 && (has_input || !words.is_act())),
            takes_a_submission: members(api, operation).any(|member| member.required)
                && (paths.shows_no_data || phrases(operation).iter().any(Words::hands_in)),
            imports_one: says_where
                && outline(segments(operation))
                    .strip_suffix("/import")
                    .is_some_and(|above| paths.has_items.contains(above)),
            // Some frameworks declare 201 for every POST.
            declares_creation: says_where
                || created.is_some() && operation.body.is_some() && paths.tells_creations_apart,
            takes_a_list: operation
                .body
                .as_ref()
                .and_then(|body| body.content[0].schema)
                .is_none_or(|schema| is_list(api.schemas.shape(schema))),
            is_put: operation.method == Method::Put,
        }
    }

    /// `has_key`: the request names a resource that it could be said of.
    pub fn effect(&self, operation: &Operation, has_key: bool) -> Effect {
        let said = self.prose.iter().copied().max();
        let is_upsert = self.prose.contains(&Verb::Creates) && said != Some(Verb::Removes);
        let strongest = self.path.max(said.filter(|_| !is_upsert));
        let is_harmless = |verb| match verb {
            Some(Verb::Asks) => !self.shows_nothing,
            Some(Verb::Computes) => !self.says_everything,
            _ => false,
        };
        let asks = is_harmless(self.path) && (!has_key || self.is_question);
        match operation.method {
            Method::Delete => Effect::Removes,
            Method::Put if is_upsert && self.is_collection && !self.takes_a_list => Effect::Creates,
            Method::Put | Method::Patch => Effect::Changes,
            _ if strongest == Some(Verb::Removes) => Effect::Removes,
            _ if strongest == Some(Verb::Changes) => Effect::Changes,
            Method::Post if self.imports_one && !has_key => Effect::Creates,
            Method::Post if strongest == Some(Verb::MayChange) => Effect::Changes,
            Method::Post if path::ends_in_key(operation) => match asks {
                true => Effect::Reads,
                false => Effect::Changes,
            },
            Method::Post if asks && !is_upsert => Effect::Reads,
            Method::Post if self.repeats_a_read && !self.is_collection && !is_upsert => {
                Effect::Reads
            }
            Method::Post if self.is_collection => Effect::Creates,
            Method::Post if is_harmless(said) && !has_key && !self.is_singleton => Effect::Reads,
            Method::Post if self.is_singleton => Effect::Changes,
            Method::Post if self.is_plural || self.declares_creation => Effect::Creates,
            Method::Post if is_upsert || self.path == Some(Verb::Creates) => Effect::Creates,
            Method::Post if self.takes_a_submission && !has_key => Effect::Creates,
            Method::Post => Effect::Changes,
            // "Update the cache" is no read, whatever its method; "Release notes" is.
            _ if said == Some(Verb::MayChange) && self.path == said => Effect::Changes,
            Method::Get if self.shows_nothing && has_key && self.path.or(said).is_none() => {
                Effect::Changes
            }
            _ => Effect::Reads,
        }
    }

    /// It says that it may overwrite what it finds.
    pub fn upserts(&self) -> bool {
        self.is_put || self.prose.iter().chain(&self.path).any(|verb| *verb >= Verb::MayChange)
    }

    /// Nothing says that it only changes what it names, so it may make something too.
    pub fn is_silent(&self) -> bool {
        self.path < Some(Verb::MayChange)
    }
}

fn members<'a>(api: &'a Api, operation: &Operation) -> impl Iterator<Item = &'a Property> {
    let body = operation.body.as_ref().and_then(|body| body.content[0].schema);
    body.into_iter().flat_map(|schema| &api.schemas.shape(schema).properties)
}

fn hints_at_data(api: &Api, operation: &Operation) -> bool {
    let names = members(api, operation).map(|one| &one.name);
    let mut names = names.chain(operation.parameters.iter().map(|one| &one.name));
    let shows_data = |shape: &Shape| shape.items.is_some() || !shape.properties.is_empty();
    let verb = Verb::in_name(&Words::of(&segments(operation).collect::<Vec<_>>().join("_")));
    !matches!(operation.method, Method::Get | Method::Post)
        || segments(operation).any(|segment| is_key(segment) || is_plural(segment))
        || names.any(|name| Words::of(name).is_identifier())
        || operation.method == Method::Get
            && !path::last_words(operation).is_about_health()
            && returned(api, operation).is_some_and(shows_data)
        || prose(operation).into_iter().chain(verb).any(|verb| verb >= Verb::MayChange)
}

fn takes_the_same(api: &Api, post: &Operation, read: &Operation) -> bool {
    let query = post.parameters.iter().filter(|one| one.location == Location::Query);
    let names = members(api, post).map(|one| &one.name);
    let names: Vec<_> = names.chain(query.map(|one| &one.name)).collect();
    names.len() >= 2
        && names.iter().all(|name| read.parameters.iter().any(|one| one.name == **name))
}

/// Whether a read is declared to show one object with the members that a write takes.
fn shows_what_is_sent(api: &Api, write: &Operation, read: &Operation) -> bool {
    let body = write.body.as_ref().and_then(|body| body.content[0].schema);
    body.zip(returned(api, read)).is_some_and(|(body, shown)| {
        let sent = &api.schemas.shape(body).properties;
        let has = |name: &str| shown.properties.iter().any(|one| *one.name == *name);
        !sent.is_empty() && sent.iter().all(|one| has(&one.name)) && !has("id")
    })
}

fn declares_no_content(operation: &Operation) -> bool {
    let mut successes = successes(operation).peekable();
    successes.peek().is_some() && successes.all(|reply| reply.status == Status::Exact(204))
}

fn successes(operation: &Operation) -> impl Iterator<Item = &Reply> {
    let replies = operation.replies.iter();
    replies.filter(|reply| matches!(reply.status, Status::Exact(200..300) | Status::Range(2)))
}

/// In a GET, the verb comes first: `/cancel-reasons` and `/reset-status` are nouns.
fn verb_of_a_read(words: &Words, is_plural: bool) -> Option<Verb> {
    const ABOUT: &[&str] =
        &["status", "state", "reason", "log", "history", "preview", "info", "url", "form", "check"];
    let verb = Verb::of(words.iter().next()?).or(Verb::of(words.last()).filter(|_| !is_plural));
    verb.filter(|_| !words.has_any(ABOUT) && !words.is_configuration())
}

fn phrases(operation: &Operation) -> [Words; 2] {
    [&*operation.name, operation.summary.as_deref().unwrap_or_default()].map(Words::of)
}

/// Generators put the path and the method into an `operationId`, which then add nothing.
fn prose(operation: &Operation) -> Vec<Verb> {
    let nouns = segments(operation).filter(|text| !is_key(text) && is_plural(text));
    let nouns = Words::of(&nouns.collect::<Vec<_>>().join("_"));
    let id = Words::of(if operation.name.contains(' ') { "" } else { &operation.name });
    let mut id: Vec<&str> = id.iter().filter(|word| !nouns.has_any(&[word])).collect();
    if operation.method == Method::Post && id.len() > 1 {
        id.pop_if(|last| *last == "create");
    }
    // An id may begin with where the operation is: `repoGetKey`.
    let above = segments(operation).rev().skip(1).collect::<Vec<_>>().join("_");
    let above = Words::of(&[&above, "_", &operation.tags.join("_")].concat());
    let first = id
        .iter()
        .position(|word| Verb::of(word).is_some() || !above.has_any(&[word]))
        .unwrap_or_default();
    let text = operation.summary.as_deref().or(operation.description.as_deref());
    let sentence = text.and_then(|text| text.trim().split(['.', '\n']).next()).unwrap_or_default();
    let sentence = Words::of(&sentence[..sentence.floor_char_boundary(100)]);
    let mut verbs = Verb::in_phrase(sentence.iter());
    verbs.extend(Verb::in_phrase(id[first..].iter().copied()));
    // A GET that is said to get may have a noun such as `reset` in its id.
    if operation.method.is_safe() && verbs.first().is_some_and(|verb| *verb <= Verb::Computes) {
        verbs.clear();
    }
    verbs
}

/// The shape of an operation's success.
pub fn returned<'a>(api: &'a Api, operation: &Operation) -> Option<&'a Shape> {
    let schema =
        successes(operation).flat_map(|reply| &reply.content).find_map(|media| media.schema)?;
    Some(api.schemas.shape(schema))
}
