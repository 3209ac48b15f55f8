//! The weights of dividing a budget.

use std::time::Duration;

/// From here on, confirming a bug goes before finding another.
pub const QUIET_PART_FROM: f64 = 0.85;
/// The last part of the budget, in which `--destructive` applies.
pub const LAST_PART_FROM: f64 = 0.9;
/// What stands for the budget of a run that has none, in deciding what comes late.
pub const NOMINAL_BUDGET: Duration = Duration::from_secs(1200);

/// Up to each part of the budget, the most that reach may take. Finding faults needs the rest.
pub const MOST_REACH_SHARE: [(f64, f64); 3] = [(0.4, 1.0), (0.6, 0.3), (f64::INFINITY, 0.1)];
/// A resource or a state that comes later may open an operation, so reach never ends.
pub const LEAST_REACH_SHARE: f64 = 0.08;
/// Reach has half its share after this many requests, and one for each operation, with no gain.
pub const DROUGHT: usize = 100;
/// From this share on, ordinary turns wait for reach.
pub const REACH_EXCLUDES_FROM: f64 = 0.9;
/// The checks, and the confirmations of bugs, get these shares of what reach leaves and a tenth more.
pub const CONFIRMATION_SHARE: f64 = 0.15;
pub const CHECKS_SHARE: f64 = 0.12;
pub const CHECKS_FLOOR: f64 = 0.1;
/// The checks of the faults that answer 200 get this share, and this part of it even during reach.
pub const LOGIC_SHARE: f64 = 0.3;
pub const LOGIC_FLOOR: f64 = 0.25;
/// Or this share of the slots besides the first, since their scripts wait for each reply.
pub const LOGIC_SLOT_SHARE: f64 = 0.5;
/// With fewer requests for each operation, crashes are the cheaper find, and that share shrinks to this part.
pub const PLENTY_OF_REQUESTS: f64 = 80.0;
pub const LEAST_PLENTY: f64 = 0.2;
pub const SLOTS_FOR_ONE_MORE_LOGIC_CHECK: usize = 2;
/// The share is worked out anew after so many requests.
pub const REQUESTS_BETWEEN_UPDATES: usize = 8;
/// What is not spent of a share can be saved up for about this many requests.
pub const MOST_SAVED: f64 = 50.0;
/// No other values will change a 401, 403, 405 or 501, so it counts as so many tries.
pub const COST_OF_A_HOPELESS_TRY: f64 = 8.0;
/// After so many of those in a row, each doubles the wait for its operation's next round.
pub const HOPELESS_AFTER: u32 = 6;
pub const MOST_DOUBLINGS: u32 = 16;
/// After so many rounds, the wait for the next grows with their square.
pub const ROUNDS_WITHOUT_REST: usize = 8;
/// A prerequisite serves other operations too.
pub const COST_OF_A_PREREQUISITE: f64 = 0.3;
/// The power by which its cost so far puts an operation's next round off.
pub const WEIGHT_OF_COST: f64 = 0.4;

/// What a request costs besides the API's time, so that the fastest operation does not get all.
pub const OVERHEAD: Duration = Duration::from_millis(2);
/// An operation's worth: the least, plus its prospect times the weight, plus its novelty.
pub const LEAST_WORTH: f32 = 0.15;
pub const WORTH_OF_A_PROSPECT: f32 = 30.0;
pub const FIRST_PROSPECT: f32 = 0.05;
/// An unreached operation refuses most requests before they get anywhere.
pub const UNREACHED_WORTH: f32 = 0.25;
/// Each new error adds one to the novelty, and each request leaves this much of it.
pub const NOVELTY_KEPT: f32 = 0.95;
pub const MOST_NOVELTY: f32 = 3.0;
/// Past the free ones, each turn in a row on which nothing left adds a stride.
pub const FREE_BLANKS: u32 = 3;
pub const MOST_BLANKS: u32 = 100;
/// Strides are whole numbers.
pub const STRIDE_UNIT: f64 = 1000.0;
/// A mutation operator's promise weighs as much as this many results.
pub const STRENGTH_OF_A_PROMISE: f32 = 25.0;

/// So many scripts may be under way however low the concurrency is.
pub const LEAST_SCRIPTS: usize = 4;
pub const SLOTS_FOR_ONE_MORE_CHECK: usize = 8;
/// Turns that miss the same resource come in bursts, which a few creations satisfy.
pub const MOST_SUPPLIES_WAITING: usize = 4;
/// A step is skipped rather than wait longer for its operation.
pub const LONGEST_PARKED: Duration = Duration::from_secs(5);
/// The chance that an accepted mutation's resource is then used, which thins out over time.
pub const FOLLOWS_A_MUTATION: f32 = 0.25;
pub const WRITES_BEFORE_THINNING: f32 = 200.0;
