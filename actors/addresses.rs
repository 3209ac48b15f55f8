//! Whom the Planner writes to.

use actix::{Addr, Recipient};

use super::memory::Memory;
use super::messages::{Finish, HintUsed, Notice, Progress, SignedIn, Taught};
use super::oracle::Oracle;
use super::plugin::Plugins;
use super::recorder::Recorder;
use super::scripts::Scripts;
use super::sender::Sender;

pub struct Addresses {
    pub memory: Addr<Memory>,
    pub scripts: Addr<Scripts>,
    pub sender: Addr<Sender>,
    pub oracle: Addr<Oracle>,
    pub recorder: Option<Addr<Recorder>>,
    pub plugins: Plugins,
    /// The rest are the Reporter's, or a sink's.
    pub notices: Recipient<Notice>,
    pub progress: Recipient<Progress>,
    pub hints: Recipient<HintUsed>,
    pub sign_ins: Recipient<SignedIn>,
    pub lessons: Recipient<Taught>,
    pub finish: Option<Recipient<Finish>>,
}
