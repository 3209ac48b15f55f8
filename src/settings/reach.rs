group! {
    /// The means of getting an operation to answer 2xx, and of going deeper from there.
    reach: ReachSettings {
        /// Keep after operations that have not answered 2xx, before the plan's shares apply.
        pursue: bool = true;
        /// Create the resources that an operation needs, when it needs them.
        make_prerequisites: bool = true;
        /// Read a refusal, mend the request and send it again.
        repair: bool = true;
        /// Prefer the links between fields that have worked.
        score_links: bool = true;
        /// Keep a few resources of each kind safe from deletion and change.
        keep_things_alive: bool = true;
        /// Try other operations on a resource first, when an operation refuses it.
        walk_states: bool = true;
        /// Build some ordinary requests from ones that were accepted.
        vary_accepted: bool = true;
        /// Give more turns to operations that answer fast and still yield something new.
        spend_where_it_pays: bool = true;
        /// Push by changing one value of an accepted request, place by place.
        probe: bool = true;
        /// The part of the budget that passes before NUL and other harsh values are sent.
        harsh_values_after: f64 = 0.6, 0.0..=1.0;
        /// With this many resources of one kind made and not deleted, creating them slows down.
        most_things_of_one_kind: usize = 200, 1..=100_000;
    }
}
