//! Wording that few servers use, kept apart so that each table's worth can be measured.

/// Further members that hold messages, as `names::folded` spells them.
pub const RARE_CARRIERS: &[&str] = &["exceptiondetail"];

/// Words that ask for a domain name with its final dot.
pub const ABSOLUTE_DOMAIN: &[&str] = &["dns", "fqdn", "trailing dot", "fully qualified"];

/// Phrases that the exact length of a vector follows.
pub const VECTOR_LENGTHS: &[&str] = &["dimension of"];

/// Patterns for the statement that a database library quotes in its error.
pub const SQL_DUMPS: &[&str] = &[
    r#"\b(?:select|insert into|update|delete from) (?:distinct |count\()?["`*].*? - "#,
    r"\b(?:SELECT|INSERT INTO|UPDATE|DELETE FROM) .*? - ",
    r"\[SQL: .*",
];

/// What is left of a statement that `SQL_DUMPS` took out only in part.
pub const DUMP_REMAINS: &str = r#"\b(?:with "|select |INTERVAL ).*(?:… | - )"#;

/// Pydantic's error, which goes on to list whichever fields were wrong. It captures the model.
pub const LISTS_FIELDS: &str = r"validation errors? for (\w+).*";
