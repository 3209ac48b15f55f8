//! The weights and allowances of sequences.

use std::time::Duration;

/// In operations. A larger API has no time for what need not be.
pub const SMALL_API: usize = 100;

/// How many prerequisites may wait for each other.
pub const LONGEST_CHAIN: usize = 8;
/// A step gives up after creating so many prerequisites, or so many by one producer.
pub const MOST_PREREQUISITES: usize = 6;
pub const MOST_FROM_ONE_PRODUCER: usize = 2;
pub const MOST_REPAIRS: usize = 10;
/// How many repairs in a row may leave the error as it is: if it is about a precondition, about
/// fields, about a body that the document lacks, or only perhaps about the request.
pub const PATIENCE_WITH_A_PRECONDITION: u32 = 2;
pub const PATIENCE_WITH_FIELDS: u32 = 3;
pub const PATIENCE_WITHOUT_FIELDS: u32 = 1;
pub const PATIENCE_IN_DOUBT: u32 = 2;
/// The pause between polls doubles, up to about six seconds.
pub const MOST_POLLS: u32 = 8;
pub const FIRST_POLL_GAP: Duration = Duration::from_millis(50);
/// A walk through states has up to two transitions, and one more each so many rounds.
pub const ROUNDS_FOR_A_TRANSITION: usize = 4;
pub const MOST_TRANSITIONS: usize = 4;
pub const MOST_STATUSES: usize = 6;
/// What the API gave is sent back in one round of so many, beginning with the first.
pub const ROUNDS_FOR_SENDING_BACK: usize = 3;

/// The share of sequence turns that go to a state test.
pub const STATE_TESTS: f32 = 0.4;
/// How many operations a state test tries on its resource, besides the usual ones.
pub const OTHER_USES: usize = 2;

/// Failing requests for each part of a confirmation. The steps before each come on top.
pub const ATTEMPTS_TO_CONFIRM: usize = 14;
pub const ATTEMPTS_TO_SHORTEN_A_HISTORY: usize = 12;
pub const ATTEMPTS_TO_SHRINK: usize = 8;
pub const ATTEMPTS_TO_IDENTIFY: usize = 24;
/// How often a trigger that identifies a bug must work again.
pub const CHECKS_OF_AN_IDENTITY: usize = 2;
/// A race is not met each time.
pub const RESENDS_AT_ONCE: usize = 2;
pub const BURSTS_ON_NEW_RESOURCES: usize = 4;
/// Enough to tell a fault that comes and goes from one that needs company.
pub const SINGLE_RESENDS: usize = 4;
/// After so many of a cause's faults have not come back, its others are not tried.
pub const MOST_VAIN_SEARCHES: usize = 4;
/// Of the writes elsewhere that a crash may have come of, so many are kept, and so many of a kind.
pub const MOST_SURROUNDINGS: usize = 18;
pub const WRITES_OF_ONE_KIND: usize = 6;
/// So many creations go before a list that may have crashed on an item.
pub const ITEMS_OF_A_LIST: usize = 6;
