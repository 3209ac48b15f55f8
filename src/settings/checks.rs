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
        /// Exit with 1 for warnings as well as errors.
        fail_on_warnings: bool = false;
    }
}
