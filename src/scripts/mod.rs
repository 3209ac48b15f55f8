//! Everything that takes several requests.

pub mod aftermath;
pub mod clean_up;
mod inquiries;
pub mod lap;
mod playback;
pub mod proofs;
pub mod pursuit;
pub mod replay;
mod script;
mod stand_ins;
mod tripwire;

pub use crate::knowledge::{Content, Step};
pub use inquiries::Inquiries;
pub use script::{Answer, Heard, Next, Script, Stage, Told};
pub use tripwire::Tripwire;
