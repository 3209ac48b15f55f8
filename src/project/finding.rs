//! Looking for the project file, here and above.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::settings::file::Problem;

pub const NAME: &str = "restest.toml";
const WRITABLE_BY_ALL: u32 = 0o002;

/// The nearest one, as a path from the current directory.
pub fn find() -> Result<Option<PathBuf>, Problem> {
    let Ok(here) = std::env::current_dir() else { return Ok(None) };
    let is_there = |directory: &Path| directory.join(NAME).symlink_metadata().is_ok();
    let Some((levels, directory)) = here.ancestors().enumerate().find(|(_, it)| is_there(it))
    else {
        return Ok(None);
    };
    // SAFETY: `geteuid` takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    if let Some(why) = distrust(directory, levels > 0, user) {
        let message = format!(
            "{why}, and a project file can run commands; name it with --config if you trust it, \
             or pass it by with --no-config"
        );
        return Err(Problem::new(directory.join(NAME).display(), message));
    }
    Ok(Some(Path::new(&"../".repeat(levels)).join(NAME)))
}

/// A checkout that is mounted into a container has another owner, and the user has chosen to be
/// in it. Nobody chooses what lies above, or in a folder such as `/tmp`.
fn distrust(directory: &Path, is_above: bool, user: u32) -> Option<&'static str> {
    let path = directory.join(NAME);
    let (link, file) = (path.symlink_metadata().ok()?, path.metadata().ok()?);
    let is_shared = directory.metadata().is_ok_and(|it| it.mode() & WRITABLE_BY_ALL != 0);
    let is_foreign = link.uid() != user || file.uid() != user;
    (is_foreign && (is_above || is_shared)).then_some("it belongs to another user")
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn another_users_file_is_refused_above_and_in_a_shared_folder() {
        let folder = tempfile::tempdir().unwrap();
        let (directory, file) = (folder.path(), folder.path().join(NAME));
        std::fs::write(&file, "").unwrap();
        let owner = file.metadata().unwrap().uid();

        assert!(distrust(directory, true, owner).is_none());
        assert!(distrust(directory, true, owner + 1).is_some());
        assert!(distrust(directory, false, owner + 1).is_none());
        std::fs::set_permissions(directory, PermissionsExt::from_mode(0o1777)).unwrap();
        assert!(distrust(directory, false, owner + 1).is_some());
    }
}
