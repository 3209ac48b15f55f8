mod command;
mod server;

pub use command::{Finished, Restest, document};
pub use server::{Reply, Seen, Server};
