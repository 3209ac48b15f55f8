use super::value::{CHANCE, MANY};

group! {
    /// How values are made up.
    generation: GenerationSettings {
        /// Below this depth a body has only its required parts.
        optional_nesting_depth: usize = 4, 0..=100;
        /// Below this depth nothing is generated.
        hard_nesting_depth: usize = 8, 1..=100;
        /// The longest string made, unless the schema demands more.
        usual_longest_string: usize = 64, 1..=10_000_000;
        /// A schema that demands a longer string than this gets no value.
        longest_string: usize = 10_000, 1..=10_000_000;
        /// Where numbers start when the schema has no minimum.
        lowest_number: f64 = 0.0;
        /// How wide the range of numbers is when the schema leaves an end open.
        room_above_it: f64 = 1000.0, 0.0..=1e18;
        /// Digits after the point, in numbers that need not be whole.
        decimal_places: usize = 2, 0..=15;
        /// The longest array made, unless the schema demands more.
        usual_most_items: usize = 4, 0..=1_000_000;
        /// A schema that demands more items than this gets no value.
        most_items: usize = 100, 1..=1_000_000;
        /// The chance that an optional property is included.
        optional_property_chance: f64 = 0.8, CHANCE;
        /// The chance that an optional body is sent; never with GET or HEAD.
        optional_body_chance: f64 = 0.9, CHANCE;
        /// The chance of adding one more optional parameter.
        optional_parameter_continue_chance: f64 = 0.5, CHANCE;
        /// Draw how many optional parameters to send, then which. Off: each is sent at optionalBodyChance.
        optional_parameters_by_size: bool = true;
        /// A value that may be null is null once in this many times; 0 is never.
        null_in_one_in: usize = 8, 0..=MANY;
        /// Tries at an item that differs from the others, where they must be unique.
        unique_attempts: usize = 8, 1..=10_000;
        /// Tries at a value that can be sent in its place, such as a header.
        sendable_attempts: usize = 8, 1..=10_000;
        /// Tries at a body that its media type can carry.
        writable_body_attempts: usize = 8, 1..=10_000;
        /// Guess a string's format from its name and description.
        implied_formats: bool = true;
        /// The chance that a guessed format is used.
        implied_format_chance: f64 = 0.5, CHANCE;
        /// Leave _links and _embedded out of bodies, at any depth.
        omit_hal_properties: bool = true;
        /// Give some POST bodies new values instead of remembered ones, identifiers apart.
        fresh_where_made: bool = true;
        /// The chance that a POST body is made fresh.
        fresh_where_made_chance: f64 = 0.3, CHANCE;
        /// Tries at changing something in a request that the API accepted.
        changed_value_attempts: usize = 4, 1..=10_000;
        /// The most repeats for a *, + or {n,} in a pattern.
        usual_repetitions: usize = 8, 0..=10_000;
    }
}
