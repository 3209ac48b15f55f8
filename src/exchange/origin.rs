//! Where a value came from, and how to obtain it again.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Id, Place, Source, TestCase};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Origin {
    Declared { stated: Stated },
    Generated(Source),
    Derived(Arc<Derivation>),
}

impl Origin {
    pub const RANDOM: Self = Self::Generated(Source::Random);
    pub const FRESH: Self = Self::Generated(Source::Fresh);
    pub const ABSENT: Self = Self::Generated(Source::Absent);
    pub const LEARNED: Self = Self::Generated(Source::Learned);
    /// For a drafted value that should be the key of something, though nothing says of what.
    pub const SOUGHT: Self = Self::generated("sought");

    /// For a value that a refusal said was missing.
    pub const SUPPLIED: Self = Self::generated("supplied");

    /// The name of the source of what a workflow has written out.
    pub const WORKFLOW: &str = "workflow";

    /// From the tool's own source of this name.
    pub const fn generated(name: &'static str) -> Self {
        Self::Generated(Source::built_in(name))
    }

    /// From the user's dictionary or plan of this name.
    pub fn given(name: &str) -> Self {
        Self::Generated(Source::Given(name.to_owned()))
    }

    pub fn is_given(&self) -> bool {
        matches!(self, Self::Generated(Source::Given(_)))
    }

    /// Chosen to try the API, by a mutation or by fuzzing, and not to be a usual value.
    pub fn is_probe(&self) -> bool {
        matches!(self, Self::Generated(Source::Other(_)))
            && !self.is(&Self::SUPPLIED)
            && !self.is(&Self::SOUGHT)
    }

    pub fn is_given_by(&self, name: &str) -> bool {
        matches!(self, Self::Generated(Source::Given(own)) if own == name)
    }

    /// Whether both were generated, and by the same source.
    pub fn is(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Generated(a), Self::Generated(b)) if a == b)
    }

    pub fn derivation(&self) -> Option<&Arc<Derivation>> {
        match self {
            Self::Derived(derivation) => Some(derivation),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Stated {
    Default,
    Enumeration,
    Example,
}

/// A value taken from an earlier exchange.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Derivation {
    pub from: Id,
    pub description: String,
    pub at: Spot,
    /// It is a key of a resource that the run made, or of that resource's parents.
    pub own: bool,
    /// Absent in a value read from a file.
    #[serde(skip)]
    pub recipe: Option<Arc<Recipe>>,
}

/// A place in an exchange.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Spot {
    /// A JSON Pointer into the reply's body.
    Reply(String),
    Header(String),
    /// The last segment of the `Location` header's path.
    LocationEnd,
    Request(Place),
    /// The last segment of the address or path that the reply's body has at this JSON Pointer.
    ReplyEnd(String),
    /// The texts at these, one after the other.
    Joined(Vec<Spot>),
    /// A part of `Joined` that is always the same.
    Fixed(String),
}

impl Spot {
    /// The name of the member, header or parameter that it reads.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Reply(pointer) => pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()),
            Self::Header(name) => Some(name),
            Self::Request(place) => Some(place.name()),
            Self::Joined(parts) => parts.iter().find_map(Self::name),
            Self::LocationEnd | Self::ReplyEnd(_) | Self::Fixed(_) => None,
        }
    }
}

/// How to have an exchange again. The origins of its values lead to its parents' recipes.
#[derive(Debug)]
pub struct Recipe {
    pub exchange: Id,
    pub test_case: Arc<TestCase>,
    /// The length of the longest chain of recipes behind it.
    pub depth: usize,
}

/// The writes that may have led up to a reply: accepted ones, and a few that crashed.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// To the resources that the request named, and to what stands under them or refers to them.
    pub writes: Vec<Arc<Recipe>>,
    /// To its collection.
    pub nearby: Vec<Arc<Recipe>>,
    /// The latest to any collection, newest first, if the reply is a server error.
    pub anywhere: Vec<Arc<Recipe>>,
    pub settings: ChangedSettings,
    /// A made-up key happened to name a resource, which no step would create.
    pub is_unknown: bool,
    /// The names under which the operation has accepted the request's own value, each with the
    /// fewest values that such a request had.
    pub accepted: Vec<(String, usize)>,
}

/// What the run has done to the API's singletons, on which any reply may depend.
#[derive(Clone, Debug, Default)]
pub struct ChangedSettings {
    /// Since each was last put back.
    pub writes: Vec<Arc<TestCase>>,
    pub ways_back: Vec<Arc<TestCase>>,
}

impl History {
    pub fn fewest_values_with(&self, name: &str) -> Option<usize> {
        self.accepted.iter().find(|(known, _)| known == name).map(|(_, fewest)| *fewest)
    }
}
