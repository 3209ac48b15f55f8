//! Everything that takes several requests.

pub mod aftermath;
pub mod clean_up;
mod inquiries;
pub mod lap;
mod playback;
pub mod pursuit;
mod renewal;
pub mod replay;
mod script;

pub use crate::knowledge::{Content, Step};
pub use inquiries::Inquiries;
pub use script::{Answer, Heard, Next, Script, Stage, Told};
