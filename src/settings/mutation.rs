use super::value::MANY;

group! {
    /// How a request that was accepted is broken on purpose.
    mutation: MutationSettings {
        /// Send requests that break the document. Off turns all of this group off.
        violations: bool = true;
        /// Leave out a required parameter or property.
        drop_required: bool = true;
        /// Move a required value between the query, the headers and the cookies.
        wrong_location: bool = true;
        /// Send a value of another type.
        wrong_type: bool = true;
        /// Step just past a limit on a number, a length or a count of items.
        outside_a_bound: bool = true;
        /// Send a value that the enum does not list.
        break_an_enumeration: bool = true;
        /// Send a string that the pattern rejects.
        break_a_pattern: bool = true;
        /// Send something that is almost a date, an email address, a UUID and so on.
        break_a_format: bool = true;
        /// Send null where it is not allowed.
        send_null: bool = true;
        /// Send an empty value where it is not allowed.
        send_empty: bool = true;
        /// Send a string or array far beyond its stated maximum.
        oversize: bool = true;
        /// Send another JSON type as the whole body.
        wrong_root: bool = true;
        /// Send no bytes where a body is required.
        empty_body: bool = true;
        /// Send a JSON body that does not parse.
        not_json: bool = true;
        /// Label the body with a media type that the operation does not take.
        wrong_content_type: bool = true;
        /// Send a number too large for its int32, int64, float or double format.
        beyond_its_width: bool = true;
        /// How many accepted requests are kept per operation to start from; fewer if their bodies are large.
        accepted_kept: usize = 16, 0..=MANY;
        /// The characters or digits in an oversized value.
        oversized_length: usize = 10_000, 1..=10_000_000;
        /// The items in an oversized array.
        oversized_items: usize = 1000, 1..=1_000_000;
    }
}
