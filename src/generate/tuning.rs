//! The weights of generation that are no settings, and the words that some servers need.

/// After this much work a request gets nothing more that is optional. A value counts for one.
pub const ENOUGH_WORK: usize = 500;
/// A request that demands more is declined.
pub const MOST_WORK: usize = 50_000;
/// Tries at a value that only a validator can vouch for.
pub const CHECKED_ATTEMPTS: usize = 24;
/// A schema for which so many rounds of tries found nothing gets one try from then on.
pub const HOPELESS: i32 = -3;
/// Past this, a value that the validator refused is not tried again: the rest needs room too.
pub const MOST_WORK_FOR_RETRIES: usize = MOST_WORK / 10;
/// So many characters cost about as much as one value.
pub const CHARACTERS_PER_WORK: usize = 64;

/// How many levels of a body `RequestSize::WholeBody` fills. Deeper ones mostly earn refusals.
pub const WHOLE_LEVELS: usize = 2;
/// A map gets up to so many members: enough to have several, and still small.
pub const MOST_MAP_MEMBERS: usize = 2;
/// An empty array exercises little, so only one in so many that are drawn empty stays so.
pub const STAYS_EMPTY_ONE_IN: u8 = 4;
/// Words of ordinary length are accepted most; one in so many has any length.
pub const ANY_LENGTH_ONE_IN: u8 = 8;
/// A bound this large is the limit of a machine type, and says nothing of what the API expects.
pub const MACHINE_BOUND: f64 = 2e9;

/// A broken `IF` is mostly mended by its consequence, which sends more; else by its condition.
pub const DROPS_CONDITION_ONE_IN: u8 = 3;
/// A broken count mostly gets the smallest change; sometimes any, since the smallest may be barred.
pub const ANY_COUNT_ONE_IN: u8 = 4;

/// Protobuf durations of whole days, since servers refuse a retention period of less than one.
pub const LONG_DURATIONS: &str = "86400s 259200s";
