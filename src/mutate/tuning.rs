//! The weights of mutation, and the words that some servers need. Each operator's promise is in
//! its row of the table of operators.

/// Each try of an arm lowers its prospect by this much: the tenth place of an operation is less
/// likely to show something new than the first.
pub const FADING: f32 = 0.35;
/// How often a boundary mutation may be sent in a request that names nothing.
pub const TRIES_IN_VAIN: u8 = 4;
/// A long enumeration must not take all of an operation's turns.
pub const MOST_VARIANTS: usize = 24;
/// The first branches of a choice show its types.
pub const MOST_BOUNDARY_BRANCHES: usize = 4;
/// Each branch that a violation is drawn from costs a validation.
pub const MOST_VIOLATION_BRANCHES: usize = 8;
/// How many changes one call may build and throw away.
pub const MOST_ATTEMPTS: usize = 64;
/// A pair that keeps failing sits out more rounds each time, up to two to this power.
pub const MOST_MISSES: u32 = 6;

/// Only one object or array in so many is replaced by a fuzz value; the rest get them inside.
pub const FUZZED_WHOLE_ONE_IN: u8 = 10;
/// A value of another type is mostly refused at the door, so only one fuzz value in so many is.
pub const FUZZED_TYPE_ONE_IN: u8 = 6;

/// Upsets what is used as a file's path, and with its ending what is used as a Git reference.
pub const PATH_LIKE: &str = "/.././/.lock";
/// Upsets what is handed to a command-line program as an argument.
pub const OPTION_LIKE: &str = "--";
/// The words by which the names of a range's two ends differ.
pub const RANGE_ENDS: &[(&str, &str)] = &[
    ("start", "end"),
    ("from", "to"),
    ("min", "max"),
    ("since", "before"),
    ("since", "until"),
    ("after", "before"),
    ("begin", "end"),
];
