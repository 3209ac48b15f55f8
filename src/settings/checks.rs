use std::time::Duration;

use super::value::WAIT;

group! {
    /// Which faults are looked for.
    checks: ChecksSettings {
        /// Report a 500 (F100).
        internal_server_error: bool = true;
        /// Report other 5xx replies (F121).
        other_server_error: bool = true;
        /// Report a body that does not fit its schema (F200).
        reply_off_schema: bool = true;
        /// Report a 501 from a documented operation (F205).
        not_implemented: bool = true;
        /// Report success for a request that breaks the document (F206).
        invalid_data_accepted: bool = true;
        /// Report a request that gets no reply in time (F312).
        no_reply_in_time: bool = true;
        /// Report a status code that the operation does not declare (F920).
        undeclared_status_code: bool = true;
        /// Report a media type that the reply does not declare (F921).
        undeclared_content_type: bool = true;
        /// Report a resource that can still be read after its deletion (F113).
        deleted_but_readable: bool = true;
        /// Report a refused PUT or PATCH that changed the resource all the same (F114).
        refused_write_applied: bool = true;
        /// Report a resource that is not found just after its creation (F122).
        created_but_not_found: bool = true;
        /// Report a secured operation that serves a missing or wrong credential (F311).
        auth_not_enforced: bool = true;
        /// Report an API that stops answering (F922).
        api_went_down: bool = true;
        /// Report a PUT that does not replace the whole resource (F117).
        partial_put: bool = true;
        /// Report a PUT that changes the resource again when it is repeated (F118).
        put_not_idempotent: bool = true;
        /// Report a creation whose Location header leads nowhere (F120).
        dead_location: bool = true;
        /// Report a readOnly field that a request could set (F303).
        read_only_set: bool = true;
        /// Report a stack trace in a reply (F309).
        stack_trace: bool = true;
        /// Report a child that is served under another parent (F923).
        wrong_parent: bool = true;
        /// Report a writeOnly value in a reply (F924).
        write_only_returned: bool = true;
        /// Report a reply header that is missing or does not fit its schema (F925).
        header_off_schema: bool = true;
        /// Report a request that reliably gets its connection dropped (F926).
        connection_dropped: bool = true;
        /// With two users, report that one can read or change what the other made (F928, F929).
        other_users_thing: bool = true;
        /// Each user's data is that user's alone, so reaching another's is an error (F929).
        users_own_separate_data: bool = false;
        /// Report pages that repeat or skip an item, or pass their size (F930).
        paging: bool = true;
        /// Report a list's total that disagrees with its pages (F931).
        totals: bool = true;
        /// Report a filter or search that gives the wrong items (F932).
        filters: bool = true;
        /// Report a list that is not in the order asked for (F933).
        sorting: bool = true;
        /// Report an accepted value that is not read back (F934).
        round_trip: bool = true;
        /// Report an update that changes too little or too much (F935).
        updates: bool = true;
        /// Report a field that only replies have, and a request could set (F936).
        protected_fields: bool = true;
        /// Report a deleted resource that is still listed, found or counted (F937).
        deleted_but_listed: bool = true;
        /// Report a stale If-Match or version that is accepted, or an ETag that stays (F938).
        conditions: bool = true;
        /// Report an Idempotency-Key that has its effect twice (F939).
        idempotency: bool = true;
        /// Report a duplicate, transition or increment that goes wrong when sent at once (F940).
        races: bool = true;
        /// Report a value that one creation may not repeat, and an update or another case may (F944).
        uniqueness: bool = true;
        /// Report a reply that breaks one of the project's rules (F941).
        rules: bool = true;
        /// Report a step of a workflow that does not meet its criteria (F942).
        workflows: bool = true;
        /// Report what a plugin finds wrong with an exchange (F943).
        plugins: bool = true;
        /// How long an index or a cache may lag behind a write before a check objects.
        settle_time: Duration = Duration::from_secs(2), WAIT;
        /// Report misused statuses and headers, each once for the API (F101 to F112, F201 to F204).
        framework_habits: bool = false;
        /// Report a 400 or 422 for a request that the document allows (F207).
        valid_input_refused: bool = false;
        /// Report a reply that takes longer than slowReplyAfter (F927).
        slow_reply: bool = false;
        /// How long a reply may take, while slowReply is on.
        slow_reply_after: Duration = Duration::from_secs(1), WAIT;
        /// Send a bug's steps again, to confirm it and to find the shortest.
        confirm_and_shrink: bool = true;
        /// Codes that are always errors, separated by commas, such as F200,F206.
        errors: String = String::new();
        /// Codes that are always warnings.
        warnings: String = String::new();
        /// Exit with 1 for warnings as well as errors.
        fail_on_warnings: bool = false;
    }
}
