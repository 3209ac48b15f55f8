group! {
    /// How a run signs in.
    auth: AuthSettings {
        /// With no credential given, make an account through the document's sign-up and login operations.
        sign_up: bool = true;
    }
}
