//! The evidence for the 401 stop.

/// Where the API has a login, a few operations are open to all: that one, a sign-up, a health check.
const NEARLY_ALL: f64 = 0.75;
const FEWEST_REFUSALS: usize = 3;

#[derive(Debug, Default)]
pub struct FirstPassWatch {
    has_login: bool,
    refusals: usize,
    others: usize,
    has_heard_otherwise: bool,
}

impl FirstPassWatch {
    pub fn new(has_login: bool) -> Self {
        Self { has_login, ..Self::default() }
    }

    /// `is_public`: the document says that its operation needs no credential.
    pub fn observe(&mut self, in_first_pass: bool, is_public: bool, status: Option<u16>) {
        self.refusals += usize::from(in_first_pass && status == Some(401));
        self.others += usize::from(in_first_pass && status != Some(401) && !is_public);
        self.has_heard_otherwise |= status != Some(401) && (in_first_pass || status.is_some());
    }

    pub fn is_all_refused(&self) -> bool {
        let share = self.refusals as f64 / (self.refusals + self.others) as f64;
        self.refusals > 0 && !self.has_heard_otherwise
            || self.has_login && self.refusals >= FEWEST_REFUSALS && share >= NEARLY_ALL
    }
}
