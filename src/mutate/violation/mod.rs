//! Changes to an accepted request that the document forbids.

pub(super) mod changes;
mod edit;
mod mutator;
mod site;
#[cfg(test)]
mod tests;
pub(super) mod values;

pub use mutator::Mutator;
