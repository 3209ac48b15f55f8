//! `[profiles.NAME]`: keys that are laid over the file's own.

use indexmap::IndexMap;

use crate::settings::file::{Problem, UserFile};
use crate::text::did_you_mean;
use crate::yaml::{Content, Node};

/// Whether a profile and the command line add to this list. Replacing it would drop a guard, a
/// pin or a check without a word.
pub fn is_added_to(key: &str) -> bool {
    ["exclude", "dictionary", "annotations", "header", "set", "input", "links", "rules", "plugins"]
        .contains(&key)
}

/// Takes the profiles out of the file.
pub fn take(file: &mut UserFile) -> Result<IndexMap<String, Node>, Problem> {
    let Content::Map(members) = &mut file.root.content else { return Ok(IndexMap::new()) };
    let Some(all) = members.shift_remove("profiles") else { return Ok(IndexMap::new()) };
    let mut tables = [&all].into_iter().chain(all.members().into_iter().flat_map(|it| it.values()));
    match tables.find(|node| node.members().is_none()) {
        Some(odd) => Err(Problem::new(file.place(odd), "expected a table, such as [profiles.ci]")),
        None => Ok(all.members().cloned().unwrap_or_default()),
    }
}

pub fn apply(
    file: &mut UserFile,
    profiles: &IndexMap<String, Node>,
    name: &str,
) -> Result<(), Problem> {
    let profile = profiles.get(name).ok_or_else(|| {
        let advice = did_you_mean(name, profiles.keys().map(String::as_str));
        Problem::new(&file.name, format!("there is no [profiles.{name}]{advice}"))
    })?;
    lay_over(&mut file.root, profile, true).map_err(|line| {
        let message =
            "this is a table in only one of the file and the profile, so one would be lost";
        Problem::new(format!("{}:{line}", file.name), message)
    })
}

/// The error is a line.
fn lay_over(base: &mut Node, over: &Node, is_root: bool) -> Result<(), usize> {
    if base.members().is_some() != over.members().is_some() {
        return Err(over.line);
    }
    let (Content::Map(members), Some(others)) = (&mut base.content, over.members()) else {
        base.clone_from(over);
        return Ok(());
    };
    let items = |node: &Node| node.items().map_or_else(|| vec![node.clone()], <[Node]>::to_vec);
    for (key, other) in others {
        match members.get_mut(key) {
            Some(own) if is_root && is_added_to(key) => {
                own.content = Content::List([items(own), items(other)].concat());
            }
            Some(own) => lay_over(own, other, false)?,
            None => drop(members.insert(key.clone(), other.clone())),
        }
    }
    Ok(())
}
