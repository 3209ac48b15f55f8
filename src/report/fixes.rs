//! From the operations that never answered 2xx to a short, ranked list of things to do.

use std::cmp::Reverse;
use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::model::{Addition, Fix, Obstacle, OperationRow, WhyNotReached};
use super::screen::clipped;
use crate::document::Method;
use crate::run::Run;

/// Prerequisites may go round in a circle.
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Copy)]
struct Miss<'r> {
    row: &'r OperationRow,
    why: &'r WhyNotReached,
}

/// Those that would unblock the most come first.
pub fn fixes(run: &Run, operations: &[OperationRow]) -> Vec<Fix> {
    let misses =
        operations.iter().filter_map(|row| Some(Miss { row, why: row.why_not_reached.as_ref()? }));
    let by_name: FxHashMap<&str, Miss> =
        misses.clone().map(|miss| (&*miss.row.operation, miss)).collect();
    let mut groups = IndexMap::<_, (Miss, Vec<String>)>::new();
    for miss in misses {
        let blocker = |miss: &Miss| by_name.get(miss.why.prerequisite.as_deref()?).copied();
        let root =
            std::iter::successors(Some(miss), blocker).take(LONGEST_CHAIN).last().unwrap_or(miss);
        let group =
            groups.entry((root.obstacle(), root.what_is_shared())).or_insert((root, Vec::new()));
        group.1.push(miss.row.operation.clone());
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|(_, unblocks)| Reverse(unblocks.len()));
    let fix = |(index, (root, unblocks)): (usize, (Miss, Vec<String>))| {
        let (advice, additions) = root.remedy(run, operations, &format!("fix-{}", index + 1));
        Fix {
            reason: root.obstacle(),
            operation: root.row.operation.clone(),
            unblocks,
            status: root.status(),
            message: root.why.message.clone(),
            problem: root.problem(),
            advice: advice.to_owned(),
            additions,
        }
    };
    groups.into_iter().enumerate().map(fix).collect()
}

impl<'r> Miss<'r> {
    fn status(self) -> Option<u16> {
        self.why.sample.as_ref()?.status
    }

    /// What stopped its own requests, whatever its prerequisite did.
    fn obstacle(self) -> Obstacle {
        self.why.sample.as_ref().map_or(Obstacle::NothingSent, |sample| Obstacle::of(sample.status))
    }

    /// Misses that agree on this, and on their obstacle, take one fix.
    fn what_is_shared(self) -> String {
        match self.obstacle() {
            Obstacle::NotAuthorised | Obstacle::Redirected => format!("{:?}", self.status()),
            Obstacle::NotFound => self.missing_thing().map_or("", |(path, _)| path).to_owned(),
            Obstacle::RateLimited | Obstacle::NoReply | Obstacle::NothingSent => String::new(),
            _ => self.row.operation.clone(),
        }
    }

    /// The path up to the first variable that is suspected, and that variable.
    fn missing_thing(self) -> Option<(&'r str, &'r str)> {
        let (path, name) = (self.row.path.as_deref()?, &self.why.suspects.first()?.place);
        let variable = format!("{{{name}}}");
        Some((&path[..path.find(&variable)? + variable.len()], name))
    }

    fn problem(self) -> String {
        let name = &self.row.operation;
        let said = self.why.message.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
        match (self.obstacle(), self.status()) {
            (Obstacle::NothingSent, _) => format!("{name} got no request"),
            (_, None) => format!("{name} got no reply{said}"),
            (_, Some(status)) => format!("{name} answered {status}{said}"),
        }
    }

    fn remedy(self, run: &Run, all: &[OperationRow], file: &str) -> (&'static str, Vec<Addition>) {
        let typed = |arguments: &str| vec![Addition { arguments: arguments.into(), file: None }];
        match self.obstacle() {
            Obstacle::NotAuthorised => self.credential(run),
            Obstacle::NotFound => match self.missing_thing() {
                Some((path, name)) => {
                    let pin = self.pin(&format!("{path}*"), 1, file);
                    let advice = "Give the key of a thing that exists (the run may then change or delete it), or say which reply holds one.";
                    (advice, pin.into_iter().chain(link(all, path, name, file)).collect())
                }
                None => (
                    "The server lacks this path, or a thing named in the request. Check the path in --url, and that the document is for this version.",
                    vec![],
                ),
            },
            Obstacle::RefusedValues => match self.pin(&self.row.operation, usize::MAX, file) {
                Some(pin) => (
                    "Give values that the server accepts; delete the lines that are not to blame.",
                    vec![pin],
                ),
                None => (
                    "The server wants something that the document does not declare, or another state. Declare it, or add it with --header.",
                    vec![],
                ),
            },
            Obstacle::RateLimited => (
                "Lift the API's rate limit for the test, or keep below it.",
                typed("--set engine.mostRequestsPerMinute=60"),
            ),
            Obstacle::ServerError => (
                "It fails before it can succeed. Fix the server error; its steps are among the causes.",
                vec![],
            ),
            Obstacle::NotSupported => (
                "The server does not take the method or media type that the document declares. Correct one of them.",
                vec![],
            ),
            Obstacle::Redirected => (
                "Redirects are judged as the reply. Put their target in --url, sign in if they lead to a login, or follow them.",
                typed("--set engine.followRedirects=true"),
            ),
            Obstacle::NoReply => (
                "Check that the API is up at --url. If it is only slow, raise engine.readTimeout.",
                vec![],
            ),
            Obstacle::NothingSent | Obstacle::PrerequisiteFailed => (
                "The run ended before its turn, or no request could be built for it. Give a longer --budget, or try `restest sample` on it.",
                vec![],
            ),
        }
    }

    fn credential(self, run: &Run) -> (&'static str, Vec<Addition>) {
        let operation = run.api.find(&self.row.operation);
        let is_signed = operation.is_some_and(|operation| run.credentials.signs(operation.id));
        // A name from the document is offered for a shell only if it is one plain word.
        let is_plain = |name: &&String| {
            name.starts_with(char::is_alphanumeric)
                && name
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
        };
        let security = operation.and_then(|operation| operation.security.as_ref());
        let schemes = security.into_iter().flatten().find(|names| !names.is_empty());
        let named = schemes.into_iter().flatten().filter(is_plain);
        let arguments = match named.map(|name| format!("--auth {name}=KEY")).collect::<Vec<_>>() {
            words if words.is_empty() => "--auth 'header:Authorization=Bearer TOKEN'".to_owned(),
            words => words.join(" "),
        };
        let advice = match (is_signed, self.status()) {
            (false, _) => "Give a credential; for one that needs a login, use --auth-file.",
            (true, Some(403)) => {
                "The credential is not allowed to do this. Give one with more rights, or switch the feature on in the API."
            }
            (true, _) => "The credential was refused. Give one that is valid for these operations.",
        };
        (advice, vec![Addition { arguments, file: None }])
    }

    /// A dictionary that pins the first few suspects, in the operations that `selector` names.
    fn pin(self, selector: &str, most: usize, name: &str) -> Option<Addition> {
        self.why.suspects.first()?;
        let mut file =
            format!("version: 1\nname: {name}\nkeyedBy: operationAndParameter\npinned:\n");
        let _ = writeln!(file, "  {}:", quoted(selector));
        for suspect in self.why.suspects.iter().take(most) {
            let sent = suspect.value.as_ref().map(|value| clipped(&value.to_string(), 60));
            let sent = sent.map_or("not sent".to_owned(), |value| format!("sent {value}"));
            let _ = writeln!(file, "    {}: [YOUR-VALUE]  # {sent}", quoted(&suspect.place));
        }
        Some(Addition { arguments: format!("--dictionary {name}.yaml"), file: Some(file) })
    }
}

/// A plan with a link from the operation that makes or lists the things at `path`, if one worked.
fn link(all: &[OperationRow], path: &str, variable: &str, name: &str) -> Option<Addition> {
    let collection = path.rsplit_once('/')?.0;
    let at_collection = |row: &&OperationRow| {
        row.reached && row.path.as_ref().is_some_and(|it| it.trim_end_matches('/') == collection)
    };
    let with = |method| all.iter().filter(at_collection).find(|row| row.method == Some(method));
    let producer = with(Method::Post).or_else(|| with(Method::Get))?;
    let (from, to, fill) =
        (quoted(&producer.operation), quoted(&format!("{path}*")), quoted(variable));
    let file = format!(
        "version: 2\nlinks:\n  - from: {from}\n    take: id  # the member of its reply that holds the key\n    to: {to}\n    fill: {fill}\n"
    );
    Some(Addition { arguments: format!("--campaign {name}-plan.yaml"), file: Some(file) })
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
