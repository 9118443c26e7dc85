//! Changesets as pairs of git trees, in the user's own repository.

use std::{fs, io::Write};

use async_trait::async_trait;
use uuid::Uuid;

use super::{ChangesetStore, Replay};
use crate::{
    domain::{
        error::{Error, Result},
        id::{Digest, PlanId, TreeId},
        record::{Changeset, Revision},
    },
    system::git::{Repository, fields, text},
};

/// A [`ChangesetStore`] in a git repository. It writes only objects, and refs under `refs/planloom/`.
#[derive(Debug, Clone)]
pub struct GitChangesetStore {
    repository: Repository,
    /// Whether the target is the checkout's files as they are, and no branch.
    #[cfg(feature = "cli")]
    follows_files: bool,
}

impl GitChangesetStore {
    /// Keeps changesets among the objects of `repository`.
    pub fn new(repository: Repository) -> Self {
        Self {
            repository,
            #[cfg(feature = "cli")]
            follows_files: false,
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn following_files(repository: Repository) -> Self {
        Self { repository, follows_files: true }
    }

    async fn pins(&self, plan: PlanId) -> Result<Vec<String>> {
        let list = self.repository.git().verb("for-each-ref --format=%(refname)");
        let list = list.arg(format!("refs/planloom/{plan}/")).line().await?;
        Ok(list.lines().map(str::to_owned).collect())
    }

    /// The merged tree, and the paths that are marked in it as conflicts, if any are.
    async fn merge(
        &self,
        changeset: &Changeset,
        onto: &TreeId,
    ) -> Result<(TreeId, Option<Vec<String>>)> {
        if changeset.is_empty() {
            return Ok((onto.clone(), None));
        }
        if *onto == changeset.input {
            return Ok((changeset.output.clone(), None));
        }
        match self.repository.merge(&changeset.input, onto, &changeset.output).await? {
            // A clash over a renamed folder may name no file.
            (tree, Some(paths)) if paths.is_empty() => {
                Ok((tree, Some(self.paths(changeset).await?)))
            }
            merged => Ok(merged),
        }
    }

    /// Each object has a ref named after it, so no pin ever replaces another.
    async fn keep(&self, plan: PlanId, object: &str) -> Result<()> {
        let name = format!("refs/planloom/{plan}/{object}");
        self.repository.git().verb("update-ref").names([&name, object]).run().await.map(drop)
    }
}

#[async_trait]
impl ChangesetStore for GitChangesetStore {
    async fn tip(&self, target: Option<&str>) -> Result<(String, Revision)> {
        #[cfg(feature = "cli")]
        if self.follows_files {
            let files = self.repository.working_tree(&crate::rules::guide::OWN_FILES).await?;
            return Ok((
                target.unwrap_or_default().to_owned(),
                self.repository.on_head(files).await?,
            ));
        }
        let branch = match target {
            Some(name) => self.repository.branch(name).await?,
            None => self.repository.current_branch().await?,
        };
        let tip = match self.repository.tip(&branch).await? {
            Some(tip) => tip,
            None => self.repository.resolve("HEAD").await?,
        };
        Ok((branch.to_string(), tip))
    }

    async fn replay(&self, changeset: &Changeset, onto: &TreeId) -> Result<Replay> {
        let (tree, conflicts) = self.merge(changeset, onto).await?;
        Ok(conflicts.map_or(Replay::Clean(tree), Replay::Conflict))
    }

    async fn replay_marked(&self, changeset: &Changeset, onto: &TreeId) -> Result<TreeId> {
        Ok(self.merge(changeset, onto).await?.0)
    }

    async fn paths(&self, changeset: &Changeset) -> Result<Vec<String>> {
        let changes = self.repository.changes(&changeset.input, &changeset.output).await?;
        Ok(changes.iter().map(|change| change.path.display().to_string()).collect())
    }

    async fn list(&self, tree: &TreeId) -> Result<Vec<String>> {
        let list = self.repository.git().verb("ls-tree -r -z --name-only").names([tree.as_str()]);
        Ok(fields(&list.run().await?).map(text).collect())
    }

    async fn read(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        let name = format!("{tree}:{path}");
        let found = self.repository.git().verb("cat-file blob").names([&name]).output().await?;
        Ok(found.status.success().then_some(found.stdout))
    }

    async fn write(&self, tree: &TreeId, path: &str, content: Option<&[u8]>) -> Result<TreeId> {
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let git = || {
            self.repository.git_with_index(self.repository.root(), &scratch.path().join("index"))
        };
        git().verb("read-tree").names([tree.as_str()]).run().await?;
        let entry = match content {
            Some(content) => {
                let old = git()
                    .verb("ls-files --stage -z --")
                    .arg(format!(":(literal){path}"))
                    .line()
                    .await?;
                let mode = if old.starts_with("100755") { "100755" } else { "100644" };
                format!(
                    "{mode} {}",
                    git().verb("hash-object -w --stdin").input(content).line().await?
                )
            }
            // Mode 0 removes a path, given any well-formed id.
            None => format!("0 {tree}"),
        };
        git()
            .verb("update-index -z --index-info")
            .input(format!("{entry}\t{path}\0").as_bytes())
            .run()
            .await?;
        Ok(git().verb("write-tree").line().await?.into())
    }

    async fn diff(&self, changeset: &Changeset) -> Result<Vec<u8>> {
        // Plumbing ignores `diff.external`, `diff.noprefix`, colour and text conversion.
        let diff = self.repository.git();
        let diff = diff.verb("diff-tree --patch --binary --find-renames --ignore-submodules=none");
        diff.names([changeset.input.as_str(), changeset.output.as_str(), "--"]).run().await
    }

    async fn commit(
        &self,
        plan: PlanId,
        base: &Revision,
        line: &[(TreeId, String)],
    ) -> Result<Revision> {
        let mut tip = base.clone();
        if !line.is_empty() {
            let committer = self.repository.committer().await?;
            for (tree, message) in line {
                tip = Revision::new(
                    committer.commit(tree, &tip.commit, message).await?,
                    tree.clone(),
                );
            }
        }
        self.keep(plan, &tip.commit).await?;
        Ok(tip)
    }

    async fn pin(&self, plan: PlanId, tree: &TreeId) -> Result<()> {
        // A ref straight to the tree keeps it from `git gc`, and out of `git log --all`.
        self.keep(plan, tree.as_str()).await
    }

    /// A name in the repository tells it from a clone at the same path, and its path from a copy.
    async fn home(&self) -> Result<String> {
        let folder = self.repository.common_dir().join("planloom");
        let path = folder.join("id");
        let make = |_| {
            fs::create_dir_all(&folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            write!(draft, "{}", Uuid::now_v7())?;
            draft.as_file().sync_all()?;
            // Another process may have got there first, and then its name stands.
            _ = draft.persist_noclobber(&path);
            fs::read_to_string(&path)
        };
        let name = fs::read_to_string(&path).or_else(make).map_err(Error::io("write", &path))?;
        Ok(Digest::of(&(name, folder.to_string_lossy())).to_string())
    }

    async fn keeps(&self, plan: PlanId) -> Result<bool> {
        Ok(!self.pins(plan).await?.is_empty())
    }

    async fn release(&self, plan: PlanId, kept: &[&Revision]) -> Result<usize> {
        let mut pins = self.pins(plan).await?;
        // A pin that is not named after an object, such as a rollback's intent, may still be needed.
        pins.retain(|pin| {
            let object = pin.rsplit('/').next().unwrap_or(pin);
            object.bytes().all(|byte| byte.is_ascii_hexdigit())
                && kept.iter().all(|it| it.commit != object)
        });
        if !pins.is_empty() {
            let orders: String = pins.iter().map(|pin| format!("delete {pin}\n")).collect();
            self.repository.git().verb("update-ref --stdin").input(orders.as_bytes()).run().await?;
        }
        Ok(pins.len())
    }
}
