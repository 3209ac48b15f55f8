//! What keeps a run from changing anything that was there before it.
//!
//! [`Policy`] is what the document says each operation can do. The [`Gate`] judges each request by
//! it, and by what is proved to be the run's own. The [`ledger`] keeps what is to be taken back, and
//! a [`Sample`] notices what no document shows. Nothing here sees a score.

mod existing;
mod gate;
pub mod ledger;
mod owned;
pub mod path;
mod policy;
mod reply;
mod sample;
mod values;
mod veto;

pub use gate::{FAIR_TRIES, Gate, Permitted, REHEARSALS};
pub use owned::{Leftover, Owned, Way};
pub use policy::{
    Aim, Effect, Eligibility, Hazard, KeyVariable, Leave, Meaning, Policy, Rules, returned,
};
pub use reply::rows;
pub use sample::{Disturbance, Movement, Sample, shows};
pub use values::{SMALLEST_UNUSED_NUMBER, is_unguessable, names_nothing};
pub use veto::{Mend, Objection, Veto};

use crate::exchange::TestCase;

/// The values of a path's variables, as texts.
fn path_values(rules: &Rules, case: &TestCase) -> Vec<String> {
    let values = rules.keys.iter().map(|key| case.get(&key.place).and_then(values::text_of));
    values.map(|text| text.unwrap_or_default().into_owned()).collect()
}
