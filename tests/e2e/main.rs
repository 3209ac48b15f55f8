//! End-to-end tests: the real binary against real sockets. One binary, so that it links once.

mod command_line;
mod demo;
mod dictionaries;
mod doctor;
mod documents;
mod generated;
mod keeping;
mod mutations;
mod plans;
mod report;
mod report_sums;
mod settings;
mod support;
mod transport;
