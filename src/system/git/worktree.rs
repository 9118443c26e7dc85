//! Checkouts that somebody is at work in, as a session's is.

use std::path::{Path, PathBuf};

use super::{
    Repository,
    command::{fields, text},
    copy_index,
};
use crate::domain::{
    error::{Error, Result},
    id::TreeId,
    record::Revision,
};

impl Repository {
    /// The checkout's files as a tree, less those that are ignored or `left_out`. The user's index is only read.
    pub(crate) async fn working_tree(&self, left_out: &[&str]) -> Result<TreeId> {
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let (theirs, index) = (self.git_dir.join("index"), scratch.path().join("index"));
        if theirs.exists() {
            copy_index(&theirs, &index).map_err(Error::io("copy", &theirs))?;
        }
        let git = || self.git_with_index(&self.root, &index);
        // Git otherwise takes a file that is marked `assume-unchanged` at its word.
        git().verb("update-index -q --unmerged --really-refresh").output().await?;
        git().verb("add --all").run().await?;
        if !left_out.is_empty() {
            git()
                .verb("update-index --force-remove --stdin")
                .input(left_out.join("\n").as_bytes())
                .run()
                .await?;
        }
        Ok(git().verb("write-tree").line().await?.into())
    }

    /// A submodule in which there is work that is not committed, if there is one.
    pub(crate) async fn unclean_submodule(&self) -> Result<Option<PathBuf>> {
        let status = "status -z -unormal --porcelain=v2 --no-renames --ignore-submodules=none";
        let rows = self.git().verb(status).run().await?;
        Ok(fields(&rows).find_map(|row| match Vec::from_iter(text(row).splitn(9, ' '))[..] {
            ["1", _, state, .., path] if state.contains(['M', 'U']) => Some(path.into()),
            _ => None,
        }))
    }

    /// `tree` as a commit on top of `HEAD`, or `HEAD` itself if it holds just that. No branch moves.
    pub(crate) async fn on_head(&self, tree: TreeId) -> Result<Revision> {
        let head = self.resolve("HEAD").await?;
        if head.tree == tree {
            return Ok(head);
        }
        let commit =
            self.git().by_planloom().verb("commit-tree --no-gpg-sign -p").arg(&head.commit);
        let commit = commit.input(b"Keep the work that was not committed\n").names([tree.as_str()]);
        Ok(Revision::new(commit.line().await?, tree))
    }

    /// Makes a linked worktree at `path`, on the new `branch` at `start`.
    pub(crate) async fn add_worktree(
        &self,
        path: &Path,
        branch: &str,
        start: &Revision,
    ) -> Result<()> {
        let add = self.git().verb("worktree add --quiet --no-track -b").arg(branch).arg(path);
        add.arg(&start.commit).run().await.map(drop)
    }

    /// Removes that worktree, whatever is in it. Its branch stays.
    pub(crate) async fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.git().verb("worktree remove --force").arg(path).run().await.map(drop)
    }

    /// The same checkout, as if `index` were its own.
    pub(crate) fn with_index(&self, index: &Path) -> Self {
        Self { index: Some(index.into()), ..self.clone() }
    }
}
