//! Linked worktrees and their uncommitted files, as sessions use them.

use std::path::{Path, PathBuf};

use super::{
    Repository,
    command::{fields, text},
    copy_index,
};
use crate::plan::{
    error::{Error, Result},
    id::TreeId,
    record::Revision,
};

const UNCOMMITTED_WORK: &str = "Keep the work that was not committed";

impl Repository {
    /// The checkout's files as a tree, less those that are ignored or `left_out`. The user's index is only read.
    pub(crate) async fn working_tree(&self, left_out: &[&str]) -> Result<TreeId> {
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let index = scratch.path().join("index");
        self.copy_index_to(&index)?;
        let git = || self.git_with_index(&self.root, &index);
        // Git otherwise takes a file that is marked `assume-unchanged` at its word.
        git().subcommand("update-index -q --unmerged --really-refresh").output().await?;
        let mut add = git().subcommand("add --all --");
        for venv in self.unignored_venvs(&index).await? {
            add = add.arg(format!(":(exclude,literal){venv}"));
        }
        add.run().await?;
        if !left_out.is_empty() {
            git()
                .subcommand("update-index --force-remove --stdin")
                .input(left_out.join("\n").as_bytes())
                .run()
                .await?;
        }
        Ok(git().subcommand("write-tree").line().await?.into())
    }

    /// The untracked virtual environments at the top. They are nobody's work, even if no rule ignores them.
    async fn unignored_venvs(&self, index: &Path) -> Result<Vec<String>> {
        let entries = std::fs::read_dir(&self.root).into_iter().flatten().flatten();
        let venvs = entries.filter(|entry| entry.path().join("pyvenv.cfg").is_file());
        let mut unignored = Vec::new();
        for name in venvs.filter_map(|entry| entry.file_name().into_string().ok()) {
            let list = self
                .git_with_index(&self.root, index)
                .subcommand("ls-files --others --exclude-standard --");
            if !list.arg(format!(":(literal){name}/pyvenv.cfg")).run().await?.is_empty() {
                unignored.push(name);
            }
        }
        Ok(unignored)
    }

    /// A submodule in which there is work that is not committed, if there is one.
    pub(crate) async fn unclean_submodule(&self) -> Result<Option<PathBuf>> {
        let status = "status -z -unormal --porcelain=v2 --no-renames --ignore-submodules=none";
        let rows = self.git().subcommand(status).run().await?;
        Ok(fields(&rows).find_map(|row| match Vec::from_iter(text(row).splitn(9, ' '))[..] {
            ["1", _, state, .., path] if state.contains(['M', 'U']) => Some(path.into()),
            _ => None,
        }))
    }

    /// `tree` as a commit on top of `HEAD`, or `HEAD` itself if it holds just that. No branch moves.
    pub(crate) async fn commit_on_head(&self, tree: TreeId) -> Result<Revision> {
        let head = self.resolve("HEAD").await?;
        if head.tree == tree {
            return Ok(head);
        }
        let commit =
            self.git().by_planloom().subcommand("commit-tree --no-gpg-sign -p").arg(&head.commit);
        let message = format!("{UNCOMMITTED_WORK}\n");
        let commit = commit.input(message.as_bytes()).names([tree.as_str()]);
        Ok(Revision::new(commit.line().await?, tree))
    }

    /// Deletes `branch` if its history has a commit that [`Self::on_head`] made.
    ///
    /// That holds files which the user never committed, and a branch may be pushed.
    pub(crate) async fn delete_if_it_holds_uncommitted_work(&self, branch: &str) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        let search = self.git().subcommand("rev-list -1 --ignore-missing --fixed-strings");
        let search = search.arg("--committer=planloom").arg(format!("--grep={UNCOMMITTED_WORK}"));
        if !search.names([&name, "^HEAD", "--"]).run().await?.is_empty() {
            self.git().subcommand("update-ref -d").names([&name]).run().await?;
        }
        Ok(())
    }

    /// Makes a linked worktree at `path`, on the new `branch` at `start`.
    pub(crate) async fn add_worktree(
        &self,
        path: &Path,
        branch: &str,
        start: &Revision,
    ) -> Result<()> {
        let add = self.git().subcommand("worktree add --quiet --no-track -b").arg(branch).arg(path);
        add.arg(&start.commit).run().await.map(drop)
    }

    /// Removes that worktree, whatever is in it. Its branch stays.
    pub(crate) async fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.git().subcommand("worktree remove --force").arg(path).run().await.map(drop)
    }

    /// The same checkout, with a copy of its index at `index` that also tracks the ignored files of `tree`.
    pub(crate) async fn tracking(&self, tree: &TreeId, index: &Path) -> Result<Self> {
        let copy = self.with_index(index);
        copy.git().subcommand("read-tree").names([tree.as_str()]).run().await?;
        let ignored =
            copy.git().subcommand("ls-files -z --cached --stage --ignored --exclude-standard");
        let ignored = ignored.run().await?;
        self.copy_index_to(index)?;
        copy.git().subcommand("update-index -z --index-info").input(&ignored).run().await?;
        Ok(copy)
    }

    fn copy_index_to(&self, copy: &Path) -> Result<()> {
        let own = self.index.as_deref().map_or_else(|| self.git_dir.join("index"), PathBuf::from);
        if own.exists() { copy_index(&own, copy).map_err(Error::io("copy", &own)) } else { Ok(()) }
    }

    /// The same checkout, as if `index` were its own.
    pub(crate) fn with_index(&self, index: &Path) -> Self {
        Self { index: Some(index.into()), ..self.clone() }
    }
}
