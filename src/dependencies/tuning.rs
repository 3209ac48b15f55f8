//! The weights of guessing from names. Likenesses and weights run from 0 to 1.

/// `repo` and `repository`.
pub const ABBREVIATED: f32 = 0.9;
/// `owner` and `assignee`: roles of one kind of resource.
pub const BOTH_PEOPLE: f32 = 0.8;
/// `parent task` and `task`.
pub const SAME_ENDING: f32 = 0.7;
/// `config` and `server configuration`.
pub const LAST_WORD_ABBREVIATED: f32 = 0.35;
/// `task` and `task queue`.
pub const CONTAINED: f32 = 0.3;
/// Shorter beginnings are shared by chance.
pub const SHORTEST_ABBREVIATION: usize = 3;

/// In `/repos/{owner}/{repo}` the first key only qualifies the second, so it is less surely a repo.
pub const COLLECTION_OF_A_QUALIFIER: f32 = 0.6;
/// In `/a/b/{key}`, it may be `/a` that produces what the key names.
pub const OUTER_COLLECTION: f32 = 0.5;
/// A field named after another noun may still name one more of the operation's own kind.
pub const SUBJECT_OF_THE_PATH: f32 = 0.3;
/// The first nouns in an input's description, in their order.
pub const DESCRIBED: [f32; 3] = [0.6, 0.3, 0.3];
/// Further on, a description speaks of other matters.
pub const DESCRIPTION_READ: usize = 120;

/// An operation in another collection is a producer only from this likeness on.
pub const LEAST_PRODUCER_LIKENESS: f32 = 0.5;
/// Each key in a producer's path is one more resource to create first.
pub const COST_OF_A_KEY: f32 = 0.06;
/// An action or a PUT only may create something.
pub const COST_OF_NO_CREATION: f32 = 0.25;
/// A copy of a resource is no way to get the first one.
pub const COST_OF_A_COPY: f32 = 2.0;
/// Producers further behind the best are not worth a try.
pub const MOST_BEHIND_THE_BEST: f32 = 0.3;
pub const MOST_PRODUCERS: usize = 4;

/// How much likelier a transition helps if it shares a segment below the key, or the error names it.
pub const RELATED_TRANSITION: f32 = 8.0;
/// `publish` and `published` share so many letters.
pub const STEM_LENGTH: usize = 5;
