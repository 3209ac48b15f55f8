//! The tally of a run, and one file for each output format.
