use super::value::MANY;

group! {
    /// What is learnt from replies and used in later requests.
    memory: MemorySettings {
        /// How many resources of one kind are kept, besides those the run made; 0 learns nothing.
        most_values_under_one_name: usize = 20, 0..=MANY;
        /// How many names are learnt, each for up to ten kinds of resource on average.
        most_names: usize = 2000, 0..=MANY;
        /// A value longer than this, written out, is not kept.
        longest_value_kept: usize = 10_000, 0..=MANY;
        /// Nothing is learnt from a reply of more bytes than this.
        longest_reply_read: usize = 524_288, 0..=MANY;
        /// How many levels of a reply are learnt from.
        as_deep_as_a_reply_is_read: usize = 6, 0..=128;
        /// Fill a path parameter with the identifier of the kind of resource its path names.
        identifiers_by_resource: bool = true;
        /// Prefer such an identifier to a value that only shares the parameter's name.
        identifiers_by_resource_first: bool = true;
        /// Learn from the values in accepted requests too.
        remember_accepted_requests: bool = true;
        /// Treat {ids} like {id}.
        plural_identifiers: bool = true;
        /// Fill {productName} with the name of a product.
        names_by_resource: bool = true;
    }
}
