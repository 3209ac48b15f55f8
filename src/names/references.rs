//! The words by which an input or a field points at a resource.

/// What follows a field's name in a filter, as in `id.in`.
pub const FILTER_OPERATORS: &[&str] = &["in", "eq", "any", "all", "not", "is", "exact"];

/// In a change, these give the resource a new name rather than say which one is meant.
pub const RENAMING: &[&str] = &["name", "slug", "key", "code", "login", "handle", "path"];

/// In a creation, these are the new account's own.
pub const ACCOUNT_NAMES: &[&str] = &["email", "username"];

/// A change that requires one of these wants the value from the last read.
pub const VERSIONS: &[&str] = &["version", "revision", "rev", "etag", "checksum", "digest"];

/// What a reply may call a resource's name.
pub const LIKE_A_NAME: &[&str] = &["login", "slug", "handle"];

/// What a path's key mostly is, when it is named after its resource alone.
pub const READABLE_KEYS: &[&str] = &["name", "login", "slug"];

/// What a path may call the field that a reply calls `number`.
pub const LIKE_A_NUMBER: &[&str] = &["index", "no"];

/// Texts that are no identifiers by name, and that some APIs look resources up by.
pub const OCCASIONAL_KEYS: &[&str] = &["title", "secret", "token"];

/// The member in which Kubernetes and its like keep a resource's own name.
pub const OWN_PART: &str = "metadata";

/// Last words of inputs that take a resource's whole address.
pub const ADDRESSES: &[&str] = &["href", "url", "uri", "link"];

/// Resources that stand for work which goes on after the reply.
pub const TASKS: &[&str] = &["task", "job", "operation"];
pub const UNFINISHED: &[&str] = &[
    "accepted",
    "enqueued",
    "inprogress",
    "notstarted",
    "pending",
    "processing",
    "queued",
    "running",
    "scheduled",
    "started",
    "waiting",
];
/// What a task calls that which it made.
pub const RESULTS: &[&str] = &["result", "resource", "response", "created", "output", "target"];

pub const STATES: &[&str] = &["status", "state", "stage", "phase"];
pub const EXPORTS: &[&str] = &["export", "download", "backup", "dump"];
pub const IMPORTS: &[&str] = &["import", "upload", "restore", "load"];
