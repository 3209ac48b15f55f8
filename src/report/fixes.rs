//! From the operations that never answered 2xx to a short, ranked list of things to do.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::additions::{link, pin, using};
use super::model::{Addition, Fix, Obstacle, OperationRow, WhyNotReached};
use crate::document::Method;
use crate::feedback::identity;
use crate::run::Run;

/// Prerequisites may go round in a circle.
const LONGEST_CHAIN: usize = 16;

/// Advice, and what to add to the next run.
type Remedy = (&'static str, Vec<Addition>);

#[derive(Clone, Copy)]
struct Miss<'r> {
    row: &'r OperationRow,
    why: &'r WhyNotReached,
}

/// Operations that take one fix, and all that wait for them.
#[derive(Default)]
struct Group<'r> {
    roots: IndexMap<&'r str, Miss<'r>>,
    unblocks: Vec<String>,
}

/// Those that would unblock the most come first.
pub fn fixes(run: &Run, operations: &[OperationRow]) -> Vec<Fix> {
    let misses =
        operations.iter().filter_map(|row| Some(Miss { row, why: row.why_not_reached.as_ref()? }));
    let by_name: FxHashMap<&str, Miss> =
        misses.clone().map(|miss| (&*miss.row.operation, miss)).collect();
    // By the path of their collection.
    let producers = misses.clone().filter(|miss| miss.row.method == Some(Method::Post));
    let producers: FxHashMap<&str, &str> = producers
        .filter_map(|Miss { row, .. }| {
            Some((row.path.as_ref()?.trim_end_matches('/'), &*row.operation))
        })
        .collect();
    let mut groups = IndexMap::<_, Group>::new();
    for miss in misses {
        let blocker = |miss: &Miss| {
            let producer = || Some(*producers.get(miss.missing_resource()?.0.rsplit_once('/')?.0)?);
            by_name.get(miss.why.prerequisite.as_deref().or_else(producer)?).copied()
        };
        let chain = std::iter::successors(Some(miss), blocker).take(LONGEST_CHAIN);
        let root = chain.last().unwrap_or(miss);
        let group = groups.entry((root.obstacle(), root.what_is_shared())).or_default();
        group.roots.insert(&root.row.operation, root);
        group.unblocks.push(miss.row.operation.clone());
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse(group.unblocks.len()));
    let fix = |(index, Group { roots, unblocks }): (usize, Group)| {
        let (root, file) = (roots[0], format!("fix-{}", index + 1));
        let roots = roots.into_keys().map(str::to_owned).collect();
        let (advice, additions) = root.remedy(run, operations, roots, &file);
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
        match self.why.sample.as_ref().map(|sample| Obstacle::of(sample.status)) {
            // The path is real, so a resource that the query or the body names is not.
            Some(Obstacle::NotFound)
                if self.missing_resource().is_none() && !self.why.suspects.is_empty() =>
            {
                Obstacle::RefusedValues
            }
            obstacle => obstacle.unwrap_or(Obstacle::NothingSent),
        }
    }

    /// Misses that agree on this, and on their obstacle, take one fix.
    fn what_is_shared(self) -> String {
        match self.obstacle() {
            Obstacle::NotAuthorised | Obstacle::Redirected => format!("{:?}", self.status()),
            Obstacle::NotFound => self.missing_resource().map_or("", |(path, _)| path).to_owned(),
            Obstacle::RateLimited | Obstacle::NoReply | Obstacle::NothingSent => String::new(),
            _ => match &self.why.message {
                Some(said) => {
                    let places = self.why.suspects.iter().map(|suspect| &suspect.place);
                    format!("{} {:?}", identity(said), places.collect::<Vec<_>>())
                }
                None => self.row.operation.clone(),
            },
        }
    }

    /// The path up to the first variable that is suspected, and that variable.
    fn missing_resource(self) -> Option<(&'r str, &'r str)> {
        self.status().filter(|&status| Obstacle::of(Some(status)) == Obstacle::NotFound)?;
        let (path, name) = (self.row.path.as_deref()?, &self.why.suspects.first()?.place);
        let variable = format!("{{{name}}}");
        Some((&path[..path.find(&variable)? + variable.len()], name))
    }

    fn would_expose_a_thing(self) -> bool {
        let path = self.row.path.as_deref().unwrap_or("");
        let mut variables = self.why.suspects.iter().map(|one| format!("{{{}}}", one.place));
        self.row.method.is_some_and(|it| !it.is_safe()) && variables.any(|one| path.contains(&one))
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

    /// `alike` names the operations that were turned away in the same way.
    fn remedy(self, run: &Run, all: &[OperationRow], alike: Vec<String>, file: &str) -> Remedy {
        let typed = |arguments: &str| vec![Addition { arguments: arguments.into(), file: None }];
        match (self.obstacle(), self.missing_resource()) {
            (Obstacle::NotAuthorised, _) => self.credential(run),
            (Obstacle::NotFound, Some((path, name))) => {
                let pin = pin(&using(all, path), &self.why.suspects[..1], file);
                let advice = "Give the key of a resource that exists, or say which reply holds one. \
                    The dictionary leaves out the writes to the resource itself, so that it survives.";
                (advice, pin.into_iter().chain(link(all, path, name, file)).collect())
            }
            (Obstacle::NotFound, None) => (
                "The server lacks this path, or a resource that the request names. Check the path \
                 in --url, and that the document is for this version of the API.",
                vec![],
            ),
            (Obstacle::RefusedValues, _) => match pin(&alike, &self.why.suspects, file) {
                Some(pin) if self.would_expose_a_thing() => (
                    "Give values that the server accepts. A key given for this write lets the \
                     run change or delete that resource.",
                    vec![pin],
                ),
                Some(pin) => (
                    "Give values that the server accepts; delete the lines that are not to blame.",
                    vec![pin],
                ),
                None => (
                    "The server wants another state, or something that the document does not \
                     declare. Declare it, or add it with --header.",
                    vec![],
                ),
            },
            (Obstacle::RateLimited, _) => (
                "Lift the API's rate limit for the test, or keep below it.",
                typed("--set engine.mostRequestsPerMinute=60"),
            ),
            (Obstacle::ServerError, _) => {
                ("It fails before it can succeed. Fix the server error first.", vec![])
            }
            (Obstacle::NotSupported, _) => (
                "The server lacks the operation, or its media type, as the document declares it. \
                 Correct one of them, or leave it out with --exclude.",
                vec![],
            ),
            (Obstacle::Redirected, _) => (
                "A redirect is judged as the reply. Put its target in --url, sign in if it leads \
                 to a login, or follow it.",
                typed("--set engine.followRedirects=true"),
            ),
            (Obstacle::NoReply, _) => (
                "Check that the API is up at --url. If it is only slow, raise engine.readTimeout.",
                vec![],
            ),
            (Obstacle::NothingSent | Obstacle::PrerequisiteFailed, _) => (
                "The run ended before its turn, or no request could be built for it. Give a \
                 longer --budget, or try `restest sample` on it.",
                vec![],
            ),
        }
    }

    fn credential(self, run: &Run) -> Remedy {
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
                "The credential is not allowed to do this. Give one with more rights, or switch \
                 the feature on in the API."
            }
            (true, _) => "The credential was refused. Give one that is valid for these operations.",
        };
        (advice, vec![Addition { arguments, file: None }])
    }
}
