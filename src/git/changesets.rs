//! Changesets as pairs of git trees, in the user's own repository.

use std::{collections::HashSet, fs, io::Write};

use async_trait::async_trait;
use uuid::Uuid;

use super::repository::{READABLE_DIFF, Repository, fields, lfs, listing, text};
#[cfg(feature = "cli")]
use super::{repository::BATCH_BYTES, session_files::OWN_FILES};
#[cfg(feature = "cli")]
use crate::plan::secrets::Secrets;
use crate::{
    changeset::{ChangesetStore, FileVisitor, Replay},
    plan::{
        error::{Error, Result},
        id::{Digest, PlanId, TreeId},
        record::{Changeset, Revision},
    },
    store::private,
};

/// A [`ChangesetStore`] in a git repository. It writes only objects, and refs under `refs/planloom/`.
#[derive(Debug, Clone)]
pub struct GitChangesetStore {
    repository: Repository,
    /// Set if the target is the checkout's current files, and not a branch.
    /// Uncommitted changes that hold these secrets are left out.
    #[cfg(feature = "cli")]
    follows_files: Option<Secrets>,
}

impl GitChangesetStore {
    /// Keeps changesets among the objects of `repository`.
    pub fn new(repository: Repository) -> Self {
        Self {
            repository,
            #[cfg(feature = "cli")]
            follows_files: None,
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn following_files(repository: Repository, secrets: Secrets) -> Self {
        Self { repository, follows_files: Some(secrets) }
    }

    /// The checkout's files as a commit on `HEAD`, less uncommitted changes that hold `secrets`.
    #[cfg(feature = "cli")]
    async fn files_as_commit(&self, secrets: &Secrets) -> Result<Revision> {
        let head = self.repository.resolve("HEAD").await?;
        let mut files = self.repository.working_tree(&OWN_FILES).await?;
        let mut with_secrets = Vec::new();
        let mut visit = |path: &str, content: Option<&[u8]>| {
            if !secrets.found_in(content.unwrap_or_default()).is_empty() {
                with_secrets.push(path.to_owned());
            }
        };
        let uncommitted = Changeset::new(head.tree.clone(), files.clone());
        self.visit_written(&uncommitted, BATCH_BYTES, &mut visit).await?;
        for path in with_secrets {
            let committed = self.read(&head.tree, &path).await?;
            files = self.write(&files, &path, committed.as_deref()).await?;
        }
        self.repository.commit_on_head(files).await
    }

    /// Git LFS would prune the large files of `tree`, since no branch holds it.
    async fn keep_large_files(&self, plan: PlanId, tree: &TreeId) -> Result<()> {
        if !lfs::is_used(&self.repository) {
            return Ok(());
        }
        let new = Changeset::new(self.repository.resolve("HEAD").await?.tree, tree.clone());
        let mut ids = Vec::new();
        let mut visit = |_: &str, content: Option<&[u8]>| {
            if let Some(id) = content.and_then(lfs::object_id) {
                ids.push(id);
            }
        };
        self.visit_written(&new, lfs::LARGEST_POINTER, &mut visit).await?;
        lfs::keep(&self.repository, plan, &ids)
    }

    /// Whether some branch or tag leads to the commit `name`.
    async fn is_reachable(&self, name: &str) -> Result<bool> {
        let git = || self.repository.git();
        let commit =
            git().subcommand("rev-parse --quiet --verify").names([&format!("{name}^{{commit}}")]);
        let Some(commit) = commit.answer().await? else { return Ok(false) };
        let refs = git().subcommand("for-each-ref --count=1").arg(format!("--contains={commit}"));
        Ok(!refs.arg("refs/heads").arg("refs/tags").arg("refs/remotes").run().await?.is_empty())
    }

    async fn pins(&self, plan: PlanId) -> Result<Vec<String>> {
        let list = self.repository.git().subcommand("for-each-ref --format=%(refname)");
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
    pub(crate) async fn pin_object(&self, plan: PlanId, object: &str) -> Result<()> {
        let name = format!("refs/planloom/{plan}/{object}");
        self.repository.git().subcommand("update-ref").names([&name, object]).run().await.map(drop)
    }
}

#[async_trait]
impl ChangesetStore for GitChangesetStore {
    async fn tip(&self, target: Option<&str>) -> Result<(String, Revision)> {
        #[cfg(feature = "cli")]
        if let Some(secrets) = &self.follows_files {
            let files = self.files_as_commit(secrets).await?;
            return Ok((target.unwrap_or_default().to_owned(), files));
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

    async fn find(&self, target: &str) -> Result<Option<Revision>> {
        #[cfg(feature = "cli")]
        if let Some(secrets) = &self.follows_files {
            return self.files_as_commit(secrets).await.map(Some);
        }
        self.repository.tip(&self.repository.branch(target).await?).await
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
        let list =
            self.repository.git().subcommand("ls-tree -r -z --name-only").names([tree.as_str()]);
        Ok(fields(&list.run().await?).map(text).collect())
    }

    async fn read(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>> {
        let name = format!("{tree}:{path}");
        let found =
            self.repository.git().subcommand("cat-file blob").names([&name]).output().await?;
        if found.status.success() {
            return Ok(Some(found.stdout));
        }
        // Git fails in the same way for a missing file as for any fault, so the tree must tell.
        let list = self.repository.git().env("GIT_LITERAL_PATHSPECS", "1").subcommand("ls-tree -z");
        let list = list.names([tree.as_str(), path]).run().await?;
        let is_there = listing(&list).any(|(row, _)| row.contains(" blob "));
        if is_there { found.success().map(Some) } else { Ok(None) }
    }

    async fn visit_written(
        &self,
        changeset: &Changeset,
        limit: u64,
        visit: FileVisitor<'_>,
    ) -> Result<()> {
        let changes = self.repository.changes(&changeset.input, &changeset.output).await?;
        let removed = changes.iter().filter(|change| change.new.is_none());
        let moved: HashSet<_> = removed.filter_map(|it| Some(&it.old.as_ref()?.id)).collect();
        let mut paths = Vec::new();
        let mut ids = Vec::new();
        for change in &changes {
            if let Some(new) =
                change.new.as_ref().filter(|it| it.is_file() && !moved.contains(&it.id))
            {
                paths.push(change.path.to_string_lossy());
                ids.push(new.id.as_str());
            }
        }
        let mut in_lfs = Vec::new();
        let show = |index: usize, content: Option<&[u8]>| {
            if content.and_then(lfs::size_in_pointer).is_some_and(|size| size <= limit) {
                in_lfs.push(index);
            }
            visit(&paths[index], content);
        };
        self.repository.visit_blobs(&ids, limit, show).await?;
        // An LFS pointer hides the content, so a file within the limit is visited again, in full.
        for index in in_lfs {
            let read = self
                .repository
                .git()
                .subcommand("cat-file --filters")
                .arg(format!("--path={}", paths[index]));
            visit(&paths[index], Some(&read.arg(ids[index]).run().await?));
        }
        Ok(())
    }

    async fn texts_held(&self, tree: &TreeId, texts: &[String]) -> Result<Vec<String>> {
        // Git searches by line. Each line of a longer text is among `texts` too.
        let lines =
            Vec::from_iter(texts.iter().filter(|it| !it.contains('\n')).map(String::as_str));
        let patterns = lines.join("\n");
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        // What git cannot read, as in a partial clone, is taken not to hold them, which is the safe side.
        let grep = self.repository.git().env("GIT_NO_LAZY_FETCH", "1");
        let grep =
            grep.subcommand("grep --text --only-matching --no-color -h --fixed-strings -f -");
        let found = grep.arg(tree.as_str()).arg("--").input(patterns.as_bytes()).output().await?;
        let found = text(&found.stdout);
        Ok(lines.into_iter().filter(|line| found.contains(line)).map(str::to_owned).collect())
    }

    async fn files_with_word(&self, tree: &TreeId, word: &str) -> Result<Vec<String>> {
        let grep = self.repository.git().env("GIT_NO_LAZY_FETCH", "1");
        let grep = grep.subcommand(
            "grep -I -z --files-with-matches --no-color --word-regexp --fixed-strings -e",
        );
        let found = grep.arg(word).arg(tree.as_str()).arg("--").output().await?;
        if found.status.code() == Some(1) {
            return Ok(Vec::new());
        }
        let found = text(&found.success()?);
        let paths = found.split('\0').filter_map(|line| Some(line.split_once(':')?.1.to_owned()));
        Ok(paths.collect())
    }

    async fn write(&self, tree: &TreeId, path: &str, content: Option<&[u8]>) -> Result<TreeId> {
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let git = || {
            self.repository.git_with_index(self.repository.root(), &scratch.path().join("index"))
        };
        git().subcommand("read-tree").names([tree.as_str()]).run().await?;
        let entry = match content {
            Some(content) => {
                let old = git()
                    .subcommand("ls-files --stage -z --")
                    .arg(format!(":(literal){path}"))
                    .line()
                    .await?;
                let mode = if old.starts_with("100755") { "100755" } else { "100644" };
                format!(
                    "{mode} {}",
                    git().subcommand("hash-object -w --stdin").input(content).line().await?
                )
            }
            // Mode 0 removes a path, given any well-formed id.
            None => format!("0 {tree}"),
        };
        git()
            .subcommand("update-index -z --index-info")
            .input(format!("{entry}\t{path}\0").as_bytes())
            .run()
            .await?;
        Ok(git().subcommand("write-tree").line().await?.into())
    }

    async fn diff(&self, changeset: &Changeset) -> Result<Vec<u8>> {
        // Plumbing ignores `diff.external`, `diff.noprefix`, colour and text conversion.
        let diff = self.repository.git();
        let diff =
            diff.subcommand("diff-tree --patch --binary --find-renames --ignore-submodules=none");
        diff.names([changeset.input.as_str(), changeset.output.as_str(), "--"]).run().await
    }

    async fn readable_diff(&self, changeset: &Changeset) -> Result<Vec<u8>> {
        let diff = self.repository.git().settings(READABLE_DIFF);
        let diff = diff.subcommand("diff-tree --patch --find-renames --ignore-submodules=none");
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
        self.pin_object(plan, &tip.commit).await?;
        Ok(tip)
    }

    async fn pin(&self, plan: PlanId, tree: &TreeId) -> Result<()> {
        self.keep_large_files(plan, tree).await?;
        // A ref straight to the tree keeps it from `git gc`, and out of `git log --all`.
        self.pin_object(plan, tree.as_str()).await
    }

    /// A random id tells this repository from a new clone at the same path. The path tells it from a copy.
    async fn home(&self) -> Result<String> {
        let folder = self.repository.common_dir().join("planloom");
        let path = folder.join("id");
        let make = |_| {
            private::create_folder(&folder)?;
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

    async fn is_in_history(&self, revision: &Revision) -> Result<bool> {
        self.is_reachable(&revision.commit).await
    }

    async fn release(&self, plan: PlanId, kept: &[&str]) -> Result<usize> {
        let mut unwanted = Vec::new();
        let mut keeps_trees = false;
        for pin in self.pins(plan).await? {
            let is_kept = match pin.rsplit('/').next().unwrap_or(&pin) {
                // A rollback's intent is needed for as long as its parent commit is on a branch.
                "rollback" => self.is_reachable(&format!("{pin}^")).await?,
                object => kept.contains(&object),
            };
            if !is_kept {
                unwanted.push(pin);
            } else if lfs::is_used(&self.repository) && !keeps_trees {
                keeps_trees =
                    self.repository.git().subcommand("cat-file -t").arg(&pin).line().await?
                        == "tree";
            }
        }
        if !keeps_trees {
            lfs::release(&self.repository, plan)?;
        }
        if !unwanted.is_empty() {
            let commands: String = unwanted.iter().map(|pin| format!("delete {pin}\n")).collect();
            self.repository
                .git()
                .subcommand("update-ref --stdin")
                .input(commands.as_bytes())
                .run()
                .await?;
        }
        Ok(unwanted.len())
    }
}
