//! Looking at a worktree's files while a step is at work on them.

use std::path::Path;

use super::{
    environment::Environment, leftovers::Leftovers, pathspecs::Pathspecs, throwaway::borrow_objects,
};
use crate::{
    git::repository::{READABLE_DIFF, Repository, copy_index},
    plan::{
        error::{Error, Result},
        id::TreeId,
    },
};

/// The files have not been screened yet, so their objects go to a folder that is then removed.
pub(super) async fn diff_so_far(user: &Repository, root: &Path, input: &TreeId) -> Result<Vec<u8>> {
    let slot = root.parent().unwrap_or(root);
    let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
    let index = scratch.path().join("index");
    let objects = scratch.path().join("objects");
    copy_index(&slot.join("index"), &index).map_err(Error::io("read in", slot))?;
    borrow_objects(user.common_dir(), &objects).map_err(Error::io("write in", &objects))?;
    let git = || {
        let git = user.git_with_index(root, &index).env("GIT_OBJECT_DIRECTORY", &objects);
        git.settings(&["core.fsync=none"])
    };
    let leftovers = Leftovers::find(git, root, &Environment::load(slot)).await?;
    let pathspecs = leftovers.pathspecs(&Pathspecs::Everything);
    // The step may remove a file between git's listing it and reading it.
    let add =
        git().subcommand("add --all --ignore-errors --pathspec-from-file=- --pathspec-file-nul");
    add.input(&pathspecs).output().await?;
    let diff =
        git().settings(READABLE_DIFF).subcommand("diff-index --cached --patch --find-renames");
    diff.names([input.as_str(), "--"]).run().await
}
