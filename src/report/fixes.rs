//! From the operations that never answered 2xx to a short, ranked list of things to do.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::additions::{engine_setting, link, pin, sign_in, using};
use super::model::{Addition, Fix, Need, Obstacle, OperationRow, Suspect, WhyNotReached};
use super::need;
use super::tally::is_made_up;
use crate::document::{Location, Method};
use crate::feedback::{ErrorKind, identity};
use crate::run::Run;
use crate::safety::Effect;
use crate::safety::path::last_fixed;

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

/// Those that would unblock the most come first, and what the server does not offer comes last.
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
            let (path, _) = miss.missing_key()?;
            let at_home = producers.get(path.rsplit_once('/')?.0).copied();
            // The run may have tried any operation with a like name, as a long shot.
            let tried = miss.why.prerequisite.as_deref().filter(|name| makes(run, name, path));
            by_name.get(at_home.or(tried)?).copied()
        };
        let chain = std::iter::successors(Some(miss), blocker).take(LONGEST_CHAIN);
        let root = chain.last().unwrap_or(miss);
        let group = groups.entry((root.need(), root.what_is_shared())).or_default();
        group.roots.insert(&root.row.operation, root);
        group.unblocks.push(miss.row.operation.clone());
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    groups.sort_by_key(|group| {
        (group.roots[0].need() == Need::Feature, Reverse(group.unblocks.len()))
    });
    let fix = |(index, Group { roots, unblocks }): (usize, Group)| {
        let (root, file) = (roots[0], format!("fix-{}", index + 1));
        let roots = roots.into_keys().map(str::to_owned).collect();
        let (advice, additions) = root.remedy(run, operations, roots, &file);
        Fix {
            reason: root.obstacle(),
            needs: root.need(),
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

/// Whether the operation creates resources of the kind that the path ends in.
fn makes(run: &Run, operation: &str, path: &str) -> bool {
    let collection = path.rsplit('/').nth(1).unwrap_or_default();
    run.api.find(operation).is_some_and(|it| {
        run.policy.of(it.id).effect == Effect::Creates && last_fixed(it) == collection
    })
}

impl<'r> Miss<'r> {
    fn need(self) -> Need {
        need::of(self.row, self.why)
    }

    fn says(self, kind: ErrorKind) -> bool {
        self.why.message.as_deref().is_some_and(|message| kind.is_said_in(message))
    }

    fn status(self) -> Option<u16> {
        self.why.sample.as_ref()?.status
    }

    /// What stopped its own requests, whatever its prerequisite did.
    fn obstacle(self) -> Obstacle {
        match self.why.sample.as_ref().map(|sample| Obstacle::of(sample.status)) {
            // The path is real, so a resource that the query or the body names is not.
            Some(Obstacle::NotFound)
                if self.row.path.as_ref().is_some_and(|it| !it.contains('{'))
                    && !self.why.suspects.is_empty() =>
            {
                Obstacle::RefusedValues
            }
            obstacle => obstacle.unwrap_or(Obstacle::NothingSent),
        }
    }

    /// Misses that agree on this, and on their obstacle, take one fix.
    fn what_is_shared(self) -> String {
        match (self.missing_resource(), &self.why.message) {
            (Some((path, _)), _) => path.to_owned(),
            (None, Some(said)) => {
                let suspects = self.why.suspects.iter().filter(|_| self.need() == Need::Value);
                format!("{} {:?}", identity(said), suspects.map(|it| &it.place).collect::<Vec<_>>())
            }
            _ if self.obstacle() == Obstacle::RefusedValues => self.row.operation.clone(),
            _ => format!("{:?}", self.status()),
        }
    }

    fn missing_resource(self) -> Option<(&'r str, &'r str)> {
        self.missing_key().filter(|_| self.need() == Need::Resource)
    }

    /// The path up to the first variable that named nothing, and that variable.
    fn missing_key(self) -> Option<(&'r str, &'r str)> {
        let is_missing = self.obstacle() == Obstacle::NotFound
            || self.says(ErrorKind::Absent)
            || need::blames_a_guessed_id(self.why);
        let sample = self.why.sample.as_ref().filter(|_| is_missing)?;
        let (path, mut keys) = (self.row.path.as_deref()?, sample.test_case.parameters.iter());
        let guessed = keys.find(|it| it.location == Location::Path && is_made_up(&it.origin));
        let is_a_key = |place: &&str| path.contains(&format!("{{{place}}}"));
        let suspected = || self.why.suspects.iter().map(|it| &*it.place).rfind(is_a_key);
        let last = || path.strip_suffix('}').or(path.strip_suffix("}/"))?.rsplit('{').next();
        let name = match guessed {
            Some(key) => &*key.name,
            None if self.why.suspects.is_empty() => last()?,
            None => suspected()?,
        };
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
        let pinned = || Vec::from_iter(pin(&alike, &self.why.suspects, file));
        match (self.need(), self.obstacle()) {
            (Need::Permission, _) => self.credential(run),
            (Need::Feature, _) => (
                "This server does not offer it. Switch it on there, or leave it out with --exclude.",
                vec![],
            ),
            (Need::Resource, _) if let Some((path, name)) = self.missing_resource() => {
                let key = Suspect { place: name.to_owned(), value: None };
                let key =
                    self.why.suspects.iter().find(|it| it.place == name).cloned().unwrap_or(key);
                let pin = pin(&using(all, path), &[key], file);
                let advice = "Give the key of a resource that exists, or say which reply holds one. \
                    The dictionary leaves out the writes to the resource itself, so that it survives.";
                (advice, pin.into_iter().chain(link(all, path, name, file)).collect())
            }
            (Need::Resource, _) if self.says(ErrorKind::Unreachable) => (
                "The API calls another service. Start one that it can reach, and give its address.",
                pinned(),
            ),
            (Need::Resource, Obstacle::RefusedValues | Obstacle::NotFound)
                if !self.says(ErrorKind::WrongState) && !self.why.suspects.is_empty() =>
            {
                ("A value must name something that exists. Give one that does.", pinned())
            }
            (Need::Resource, _) => (
                "What the request names is not as the server needs it. Set one up so, and give its key in a dictionary.",
                vec![],
            ),
            (Need::Value, _) if self.would_expose_a_thing() => (
                "Give values that the server accepts. A key given for this write lets the \
                 run change or delete that resource.",
                pinned(),
            ),
            (Need::Value, _) => ("Give values that the server accepts.", pinned()),
            (Need::Leave, _) => (
                "No request could be proved to spare existing data. Give the key of a resource \
                 that it may change, or use --destructive on a copy.",
                vec![],
            ),
            (Need::Repair, _) => {
                ("It fails before it can succeed. Fix the server error first.", vec![])
            }
            (_, Obstacle::RateLimited) => (
                "Lift the API's rate limit for the test, or keep below it.",
                vec![engine_setting("mostRequestsPerMinute", "60")],
            ),
            (_, Obstacle::NoReply) => (
                "Check that the API is up at --url. If it is only slow, raise engine.readTimeout.",
                vec![],
            ),
            (Need::Time, _) => {
                ("The run ended before it had a fair try. Give a longer --budget.", vec![])
            }
            (_, Obstacle::Redirected) => (
                "A redirect is judged as the reply. Put its target in --url, sign in if it leads \
                 to a login, or follow it.",
                vec![engine_setting("followRedirects", "true")],
            ),
            (Need::Unknown, _) => (
                "The reply does not say what to change. See its request in the report, and the server's log.",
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
        let project =
            Some(sign_in(&run.api, &Vec::from_iter(schemes.into_iter().flatten()), is_signed));
        (advice, vec![Addition { arguments, file: None, project }])
    }
}
