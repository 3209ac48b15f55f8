group! {
    /// Short sequences of requests about one resource that the run has just created.
    sequences: SequencesSettings {
        /// Delete it, then read it and what was below it.
        read_after_delete: bool = true;
        /// Delete it twice.
        delete_twice: bool = true;
        /// Delete it, then write below it.
        write_under_deleted: bool = true;
        /// Send the same PUT twice, reading after each.
        put_twice: bool = true;
        /// Read it in several ways and see that it has not changed.
        safe_get: bool = true;
        /// Send its creation a second time.
        create_twice: bool = true;
    }
}
