//! End-to-end tests: the real binary against real sockets. One binary, so that it links once.

mod command_line;
mod demo;
mod dictionaries;
mod generated;
mod plans;
mod settings;
mod documents;
mod mutations;
mod support;
mod transport;
