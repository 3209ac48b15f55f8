//! A black-box tester for REST APIs. `docs/architecture.md` maps the modules.

#[path = "../actors/mod.rs"]
pub mod actors;
pub mod auth;
pub mod checks;
pub mod cli;
pub mod demo;
pub mod document;
pub mod exchange;
pub mod feedback;
pub mod generate;
pub mod knowledge;
pub mod mutate;
pub mod names;
pub mod report;
pub mod run;
pub mod safety;
pub mod schedule;
pub mod schema;
pub mod scripts;
pub mod settings;
pub mod steering;
pub mod store;
pub mod text;
pub mod transport;
pub mod wire;
