//! What a check knew to be the right answer, as data, so that a replay can judge as the run did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Id, Place, Spot};

/// The step that is to blame for a finding carries it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Expectation {
    /// What is wrong if it does not hold.
    pub summary: String,
    /// The steps from which the right answer is known.
    pub given: Vec<Id>,
    /// The steps that are judged.
    pub seen: Vec<Id>,
    pub claim: Claim,
}

/// Where there is a listing, the seen steps are its pages, in order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Claim {
    /// The pages keep to their size, and show each item of the given pages once.
    EachOnce { listing: Listing },
    /// This spot of each page has the number of items on all of them.
    Total { listing: Listing, at: Spot },
    /// Of the given resources, those that meet all conditions are listed, and no others.
    Selects { listing: Listing, conditions: Vec<Condition> },
    /// Every item meets the conditions.
    AllMatch { listing: Listing, conditions: Vec<Condition> },
    /// None of the given resources is listed.
    Omits { listing: Listing },
    /// The given resources, or with none all items, are listed in the order of this field.
    Ordered { listing: Listing, field: String, descending: bool },
    /// The given resources are listed with the values that they have.
    Agrees { listing: Listing },
    /// The replies show these fields as the given write sent them.
    ReadsBack { fields: Vec<String> },
    /// The reply does not show these fields as the given write sent them.
    Ignores { fields: Vec<String> },
    /// The reply shows these fields as the given one does.
    Keeps { fields: Vec<String> },
    /// The request is refused.
    Refused,
    /// The request is refused, or its reply is of another resource than the given one.
    Another,
    /// The reply has other content than the given one, and so another ETag.
    TagMoves,
    /// At most one request is accepted; or with `by_key`, all that are name one resource.
    OneWins { by_key: bool, at_once: bool },
    /// The given reads differ by one request's effect. Requests at once have that effect each.
    AddsUp { field: String },
    /// The given replies differ by one creation at this spot. After its deletion, it is as before.
    Counts { at: Spot },
    /// The count at this spot does not rise by one from the given reply to each of the others.
    Stays { at: Spot },
    /// The reply meets a criterion of a workflow's step, after retries that waited so long.
    Meets { criterion: CriterionText, values: Vec<NamedValue>, waited_millis: u32 },
}

/// An Arazzo criterion.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CriterionText {
    pub condition: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(rename = "type")]
    pub kind: CriterionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CriterionKind {
    Simple,
    Regex,
    Jsonpath,
}

/// What a criterion takes from an input or an earlier step. A secret has neither member.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NamedValue {
    pub expression: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<serde_json::Value>,
    /// An index into the given steps, and the spot in that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<(usize, Spot)>,
}

impl Claim {
    pub fn listing(&self) -> Option<&Listing> {
        match self {
            Self::EachOnce { listing }
            | Self::Total { listing, .. }
            | Self::Selects { listing, .. }
            | Self::AllMatch { listing, .. }
            | Self::Omits { listing }
            | Self::Ordered { listing, .. }
            | Self::Agrees { listing } => Some(listing),
            _ => None,
        }
    }

    /// Whether the seen writes are copies that left together.
    pub fn is_race(&self) -> bool {
        matches!(self, Self::OneWins { at_once: true, .. } | Self::AddsUp { .. })
    }
}

/// How to read a list, and to turn its pages.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// A JSON Pointer to the array.
    pub items: String,
    /// The member that tells items apart.
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<Place>,
    /// The least that the document allows.
    #[serde(default)]
    pub least_size: usize,
    pub paging: Paging,
    /// Where a page was seen to have the next one's address, and its token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link_at: Option<Spot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor_at: Option<Spot>,
    /// The most items that a page has been seen to hold, since an API may cap the size.
    pub longest_page: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "by", rename_all = "camelCase")]
pub enum Paging {
    /// A `Link` header or a member has the next page's address.
    Link,
    /// The parameter takes a token from the reply.
    Cursor {
        parameter: Place,
    },
    /// The parameter takes the key of the last item.
    Key {
        parameter: Place,
    },
    Offset {
        parameter: Place,
    },
    Page {
        parameter: Place,
        first: i64,
    },
    Nothing,
}

/// What a filter's parameter asks of a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    pub parameter: Place,
    pub field: String,
    pub relation: Comparison,
}

/// Of the field to the parameter. A bound says whether it is included, if the document does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Comparison {
    Equals,
    /// A search may be fuzzy, so this says only what must be found.
    Mentions,
    AtLeast(Option<bool>),
    AtMost(Option<bool>),
}
