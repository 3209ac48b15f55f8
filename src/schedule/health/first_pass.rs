//! The evidence for the 401 stop.

#[derive(Debug, Default)]
pub struct FirstPassWatch {
    refusals: usize,
    has_heard_otherwise: bool,
}

impl FirstPassWatch {
    pub fn observe(&mut self, in_first_pass: bool, status: Option<u16>) {
        self.refusals += usize::from(in_first_pass && status == Some(401));
        self.has_heard_otherwise |= status != Some(401) && (in_first_pass || status.is_some());
    }

    pub fn is_all_refused(&self) -> bool {
        self.refusals > 0 && !self.has_heard_otherwise
    }
}
