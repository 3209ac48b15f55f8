//! What a run knows of an API: things, the links between fields, and lessons from refusals.
//!
//! [`Graph`] is what the document implies. [`Memory`] holds what replies showed, and puts real
//! values into requests. An [`Author`] holds what one operation has taught, and drafts its requests.

mod affinity;
mod author;
mod catalogue;
mod choosing;
mod filing;
mod filling;
mod graph;
mod guesses;
mod invention;
mod lessons;
mod lifecycle;
mod likeness;
mod links;
mod memory;
mod mending;
mod mining;
mod options;
mod probing;
mod register;
mod remedy;
pub mod renewal;
mod step;
mod thing;
mod want;

pub use author::{Author, Draft, opening_sources};
pub use filling::{Choosing, Filled, Lack, Order};
pub use graph::{Graph, Profile};
pub use invention::unused_key;
pub use lifecycle::Lifecycle;
pub use memory::{Memory, ScriptId};
pub use step::{Content, Pursuit, Step, Task};
