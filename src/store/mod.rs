//! `run.sqlite`.
