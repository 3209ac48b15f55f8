use std::time::Duration;

use super::value::{MANY, WAIT};

group! {
    /// How the OpenAPI document is read.
    document: DocumentSettings {
        /// The longest wait for a document given as a URL.
        fetch_timeout: Duration = Duration::from_secs(10), WAIT;
        /// A document of more bytes than this is refused.
        most_bytes_read: usize = 67_108_864, 1..=MANY;
    }
}
