//! The weights of linking and binding.

/// How likely a field feeds an input, from names alone: from 0 to 1.
pub mod prior {
    /// A value that names no resource is still likelier to be accepted if a reply showed it.
    pub const PLAIN_NAMESAKE: f32 = 0.3;
    /// The same name in another kind of resource, unless that is as vague as `id`.
    pub const TELLING_NAMESAKE: f32 = 0.4;
    /// The resource is of the right kind, but the field names another.
    pub const POINTS_ELSEWHERE: f32 = 0.1;
    /// A nested `owner` is a user.
    pub const NESTED_RESOURCE: f32 = 0.75;
    /// A key may be inside a nested part of the right resource.
    pub const NESTED_PART: f32 = 0.3;
    /// An order's `customer_id` is a customer's id, and less surely a customer's name.
    pub const REFERENCE: f32 = 0.6;
    pub const REFERENCE_BY_OTHER_ATTRIBUTE: f32 = 0.3;
    /// The path puts the key in another collection.
    pub const AWAY_FROM_HOME: f32 = 0.75;
    /// A path seldom takes a made-up key; a body often does.
    pub const INVENTED_KEY: f32 = 0.03;
    pub const INVENTED_VALUE: f32 = 0.2;
    pub const LONG_SHOT: f32 = 0.08;
    /// Below this, there is no link.
    pub const LEAST: f32 = 0.04;
    /// From this on, a link is one that names point to.
    pub const WELL_NAMED: f32 = 0.3;
}

/// How well a field of the right kind of resource suits an input: from 0 to 1.
pub mod fit {
    pub const LOCATION: f32 = 0.7;
    /// An address where nothing asks for one, and a plain key where something does.
    pub const ADDRESS: f32 = 0.4;
    pub const KEY_AS_ADDRESS: f32 = 0.4;
    /// `id` for `petId`, and `categoryId` for it.
    pub const SAME_ATTRIBUTE: f32 = 0.9;
    pub const SAME_ATTRIBUTE_OF_ANOTHER: f32 = 0.4;
    pub const OTHER_ATTRIBUTE_OF_ANOTHER: f32 = 0.15;
    /// `slug` for `name`, and `number` for `index`.
    pub const LIKE_A_NAME: f32 = 0.7;
    pub const LIKE_A_NUMBER: f32 = 0.9;
    /// Both are numbered, or neither is.
    pub const SAME_SORT: f32 = 0.5;
    pub const OTHER_SORT_TEXT: f32 = 0.35;
    pub const OTHER_SORT_NUMBER: f32 = 0.15;
    /// For a key that is named after its resource alone, as `{repo}` is.
    pub const READABLE_KEY: f32 = 0.75;
    pub const ID: f32 = 0.7;
    pub const ANY_IDENTIFIER: f32 = 0.4;
    /// For a field with no identifying word.
    pub const SAME_ENDING: f32 = 0.8;
    pub const OCCASIONAL_KEY: f32 = 0.4;
    pub const ANY_TEXT: f32 = 0.06;
    /// A number where a text is declared: documents often call numeric ids strings.
    pub const NUMBER_AS_ID: f32 = 0.8;
    pub const NUMBER_AS_TEXT: f32 = 0.3;
}

pub const MOST_LINKS: usize = 48;
/// Past this, old results are halved, so that a link which has stopped working is soon given up.
pub const MOST_EVIDENCE: f32 = 30.0;
/// A prior weighs as much as this many results.
pub const PRIOR_STRENGTH: f32 = 2.0;
/// A link that works by luck, as small numbers do, must not outrank a well-named one: this share
/// of its weight stays with its name.
pub const SHARE_OF_THE_NAME: f32 = 0.4;
/// Chances are raised to this power, so that the best link mostly wins.
pub const SHARPNESS: i32 = 4;
/// No result counts against a link that the user stated.
pub const GIVEN_WEIGHT: f32 = 1e6;
/// Below this weight a link is a long shot, and creating the right resource is the better bet.
pub const CREDIBLE: f32 = 0.006;
/// What an error that blames nothing counts against a key's link, and against any other.
pub const UNEXPLAINED_KEY_LOSS: f32 = 0.3;
pub const UNEXPLAINED_LOSS: f32 = 0.4;
/// The belief in a new key for `PUT /files/{name}`, if the resource is what is wanted or not.
pub const NEW_KEY_WHEN_PRODUCING: f32 = 0.9;
pub const NEW_KEY: f32 = 0.45;

/// The chance of repeating the last accepted values, in a familiar request and in a usual one.
pub const FAMILIAR_REPEATS: f32 = 0.95;
pub const USUAL_REPEATS: f32 = 0.5;
/// An example's name is taken by the second request, but it may be the only valid one.
pub const RENEWS_AN_EXAMPLE: f32 = 0.7;
/// An optional reference with nothing to name is mostly left out.
pub const DROPS_A_DANGLING_REFERENCE: f32 = 0.7;
/// A value that an error says must exist mostly tries a long shot before the links.
pub const LONG_SHOT_FIRST: f32 = 0.6;
/// A field named like the last key may mean another resource, as in a merge.
pub const REPEATS_THE_LAST_KEY: f32 = 0.3;
/// A reference may mean the path's resource, or another of its kind, as a parent task does.
pub const MEANS_THE_NAMED_RESOURCE: f32 = 0.6;
/// A related resource is used through links with this share of the best prior, and this prior.
pub const RELATED_SHARE_OF_BEST: f32 = 0.55;
pub const RELATED_LEAST_PRIOR: f32 = 0.2;

/// How many links offer a resource: when exploring, and when the best is asked for.
pub const OFFERS_WHEN_EXPLORING: usize = 5;
pub const OFFERS_FOR_THE_BEST: usize = 4;
/// One draw from 0 to 1 decides where to look first: protected, then own, then external resources.
pub const PROTECTED_FIRST_BELOW: f32 = 0.7;
pub const OWN_FIRST_BELOW: f32 = 0.85;
/// The same draw decides whether many resources are compared, in a usual and an exploring request.
pub const COMPARES_BELOW: f32 = 0.35;
pub const EXPLORING_COMPARES_BELOW: f32 = 0.8;
pub const MANY_RIVALS: usize = 12;
pub const FEW_RIVALS: usize = 3;
/// An ordinary turn would rather do without than search a long list.
pub const MOST_LOOKED_AT: usize = 32;
/// A long shot looks at so many fields, the first half of them only near the path's resources.
pub const LONG_SHOT_TRIES: usize = 400;
/// How much chance reorders the kinds that an error names, in words of their names.
pub const LONG_SHOT_JITTER: f32 = 1.5;

/// A resource's merit starts here, and gains one for each operation that has accepted it.
pub const LEAST_MERIT: u32 = 2;
/// A flag that was set at creation often turns a feature on, which more operations need.
pub const MERIT_OF_A_FLAG: u32 = 8;
pub const MOST_FLAGS_COUNTED: usize = 4;
/// The run's own resources can be written to as well.
pub const OWN_MERIT: f32 = 2.0;
/// For a resource that an operation which is not reached yet has refused.
pub const REFUSED_MERIT: f32 = 0.01;
/// What a made-up value has against a resource, whose merit counts by its square root.
pub const INVENTED_MERIT: f32 = 2.0;

/// Shared among the kinds of a large API, since each resource keeps the request that created it.
pub const MOST_RESOURCES: usize = 2500;
pub const LEAST_ROOM: usize = 6;
pub const PROTECTED_UNDER_ONE_PARENT: usize = 3;
pub const PROTECTED_IN_A_COLLECTION: usize = 12;
/// A full collection whose resources can be deleted still gets this share of its creations.
pub const CREATIONS_WHEN_FULL: f64 = 0.1;
/// Creations thin out past this multiple of `reach.mostThingsOfOneKind`.
pub const PLENTY: usize = 5;
/// All of an operation's first replies are read; each so many successes, the gap grows by one.
pub const SUCCESSES_PER_GAP: u64 = 8;
pub const LONGEST_GAP: u64 = 256;
/// A reply counts as one more success for each so many bytes.
pub const BYTES_PER_WEIGHT: u64 = 16 << 10;
