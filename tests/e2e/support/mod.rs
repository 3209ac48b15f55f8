mod command;
mod server;
mod shelf;

pub use command::{Finished, Restest, document, row};
pub use server::{Reply, Seen, Server};
pub use shelf::{Shelf, body, collection, keyed, operation};
