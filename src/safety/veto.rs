//! Why a request may not leave.

use serde_json::Value;

use crate::exchange::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Veto {
    HeldBack,
    ReadOnly,
    Stopped,
    NotOwn,
    ExistingParent,
    NaturalKey,
    Unaimed,
    ReachesOthers,
    HoldsOthers,
    Displaces,
    Busy,
    SignIn,
    NotRead,
    Untried,
    Irreversible,
    NotJournalled,
}

impl Veto {
    /// Its name in the report, and the reason in words.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::HeldBack => ("heldBack", "its operation is held back"),
            Self::ReadOnly => ("readOnly", "it could change something, and the run is read-only"),
            Self::Stopped => ("stopped", "its operation moved existing data, and was stopped"),
            Self::NotOwn => {
                ("notOwn", "it would change a resource that is not proved to be the run's own")
            }
            Self::ExistingParent => {
                ("existingParent", "it would add to a resource that was there before")
            }
            Self::NaturalKey => {
                ("naturalKey", "it could overwrite an existing resource that has the same key")
            }
            Self::Unaimed => ("unaimed", "it names no resource, so it could change any"),
            Self::ReachesOthers => (
                "reachesOthers",
                "a flag, filter or range in it reaches resources that it does not name",
            ),
            Self::HoldsOthers => {
                ("holdsOthers", "it would delete a container that holds others' resources")
            }
            Self::Displaces => ("displaces", "it could stop what the caller has running already"),
            Self::Busy => ("busy", "it would free an id that another request is still using"),
            Self::SignIn => ("signIn", "it could lock an account, or change how the run signs in"),
            Self::NotRead => ("notRead", "what it overwrites has not been read"),
            Self::Untried => ("untried", "putting back what it overwrites has not been tried yet"),
            Self::Irreversible => {
                ("irreversible", "what it overwrites cannot be read and put back whole")
            }
            Self::NotJournalled => {
                ("notJournalled", "what it overwrites could not be saved to disk")
            }
        }
    }

    /// Whether `--allow` lets such a request go.
    pub fn yields_to_allow(self) -> bool {
        matches!(
            self,
            Self::Stopped
                | Self::Unaimed
                | Self::Displaces
                | Self::NotRead
                | Self::Untried
                | Self::Irreversible
                | Self::NaturalKey
        )
    }
}

/// One thing that stands in a request's way.
#[derive(Debug)]
pub struct Objection {
    pub veto: Veto,
    pub mend: Mend,
}

/// What would remove an objection.
#[derive(Debug)]
pub enum Mend {
    Nothing,
    /// Leaving the place out, or else a key that names nothing.
    Unname(Place),
    Omit(Place),
    Set(Place, Value),
    /// Keeping only the first item of this list.
    Shorten(Place),
}
