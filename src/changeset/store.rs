//! The trait for keeping trees of files, and for combining changes to them.

use async_trait::async_trait;

use crate::plan::{
    error::{Error, ErrorKind, Result},
    id::{PlanId, TreeId},
    record::{Changeset, Revision},
};

/// What came of replaying a changeset.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replay {
    /// It fits, and gives this tree.
    Clean(TreeId),
    /// It clashes in these paths.
    Conflict(Vec<String>),
}

/// A callback that gets a file's path, and its contents unless they are too large.
pub type FileVisitor<'a> = &'a mut (dyn FnMut(&str, Option<&[u8]>) + Send);

/// Keeps trees of files, and combines the changes between them.
#[async_trait]
pub trait ChangesetStore: Send + Sync {
    /// The name and tip of the branch `target`, or of the current one.
    ///
    /// A branch that does not exist yet starts from the current one's tip.
    async fn tip(&self, target: Option<&str>) -> Result<(String, Revision)>;

    /// The tip of the branch `target`, if that exists.
    async fn find(&self, target: &str) -> Result<Option<Revision>> {
        Ok(Some(self.tip(Some(target)).await?.1))
    }

    /// A three-way merge of `changeset` into `onto`, whose base is the changeset's own input.
    async fn replay(&self, changeset: &Changeset, onto: &TreeId) -> Result<Replay>;

    /// That same merge, with any conflicts marked in the files for a person to settle.
    async fn replay_marked(&self, changeset: &Changeset, onto: &TreeId) -> Result<TreeId> {
        match self.replay(changeset, onto).await? {
            Replay::Clean(tree) => Ok(tree),
            Replay::Conflict(_) => {
                Err(Error::new(ErrorKind::Plan, "this ChangesetStore cannot mark conflicts"))
            }
        }
    }

    /// The paths that `changeset` adds, alters or removes. A rename counts as both its names.
    async fn paths(&self, changeset: &Changeset) -> Result<Vec<String>>;

    /// The paths of the files in `tree`.
    async fn list(&self, tree: &TreeId) -> Result<Vec<String>>;

    /// The contents of the file at `path` in `tree`, if there is one. Failing to look is an error.
    async fn read(&self, tree: &TreeId, path: &str) -> Result<Option<Vec<u8>>>;

    /// Shows `visit` each file that `changeset` adds or alters. One of over `limit` bytes is not read.
    async fn visit_written(
        &self,
        changeset: &Changeset,
        limit: u64,
        visit: FileVisitor<'_>,
    ) -> Result<()> {
        for path in self.paths(changeset).await? {
            if let Some(content) = self.read(&changeset.output, &path).await? {
                let is_too_large = content.len() as u64 > limit;
                visit(&path, if is_too_large { None } else { Some(&content) });
            }
        }
        Ok(())
    }

    /// Those of `texts` that some file in `tree` holds.
    async fn texts_held(&self, tree: &TreeId, texts: &[String]) -> Result<Vec<String>> {
        let mut held = Vec::new();
        for path in self.list(tree).await? {
            let content = self.read(tree, &path).await?.unwrap_or_default();
            let is_held =
                |text: &&String| memchr::memmem::find(&content, text.as_bytes()).is_some();
            held.extend(texts.iter().filter(is_held).cloned());
        }
        Ok(held)
    }

    /// The text files in `tree` that hold `word` as a whole word.
    async fn files_with_word(&self, tree: &TreeId, word: &str) -> Result<Vec<String>> {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut files = Vec::new();
        for path in self.list(tree).await? {
            let content = self.read(tree, &path).await?.unwrap_or_default();
            let text = String::from_utf8(content).unwrap_or_default();
            let is_whole = |(at, _): (usize, &str)| {
                !text[..at].ends_with(is_in_word)
                    && !text[at + word.len()..].starts_with(is_in_word)
            };
            if text.match_indices(word).any(is_whole) {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// `tree`, with `content` in the file at `path`, or with no such file.
    async fn write(&self, tree: &TreeId, path: &str, content: Option<&[u8]>) -> Result<TreeId>;

    /// `changeset` as a patch.
    async fn diff(&self, changeset: &Changeset) -> Result<Vec<u8>>;

    /// That patch, for a person to read. It may leave out the contents of binary and very large files.
    async fn readable_diff(&self, changeset: &Changeset) -> Result<Vec<u8>> {
        self.diff(changeset).await
    }

    /// Makes a line of commits on `base`, one for each tree and message, and returns its tip.
    ///
    /// The tip is pinned with its history, even if it is `base` itself.
    async fn commit(
        &self,
        plan: PlanId,
        base: &Revision,
        line: &[(TreeId, String)],
    ) -> Result<Revision>;

    /// Keeps `tree` for as long as the plan is kept. It must survive a power cut once this returns.
    async fn pin(&self, plan: PlanId, tree: &TreeId) -> Result<()>;

    /// Names this set of trees among all that share a record. A worker takes only plans whose files it has.
    async fn home(&self) -> Result<String> {
        Ok(String::new())
    }

    /// Whether the files of `plan` are here. Plans that share a record may belong to different projects.
    async fn keeps(&self, plan: PlanId) -> Result<bool> {
        let _ = plan;
        Ok(true)
    }

    /// Whether the user's own history still holds `revision`.
    async fn is_in_history(&self, revision: &Revision) -> Result<bool> {
        let _ = revision;
        Ok(true)
    }

    /// Drops every pin of `plan` but those of the commits and trees in `kept`, and says how many.
    async fn release(&self, plan: PlanId, kept: &[&str]) -> Result<usize> {
        let _ = (plan, kept);
        Ok(0)
    }
}
