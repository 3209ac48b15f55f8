//! End-to-end tests: the real binary against real sockets. One binary, so that it links once.

mod auth;
mod checks;
mod command_line;
mod demo;
mod dictionaries;
mod doctor;
mod documents;
mod generated;
mod hostile;
mod keeping;
mod masking;
mod mutations;
mod networks;
mod out_folder;
mod plans;
mod reach;
mod report;
mod report_sums;
mod requests;
mod safety;
mod settings;
mod sign_in;
mod supervision;
mod support;
mod transport;
mod values;
