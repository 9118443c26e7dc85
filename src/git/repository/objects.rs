//! Trees and commits: reading what differs, and writing what planloom keeps.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Git, Repository, fields, path, text};
use crate::plan::{error::Result, id::TreeId};

const NAME: &str = "planloom";
const EMAIL: &str = "planloom@localhost";

/// What a tree or an index holds at one path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) mode: String,
    pub(crate) id: String,
}

impl Entry {
    pub(crate) const SUBMODULE: &str = "160000";

    pub(crate) fn new(mode: &str, id: &str) -> Option<Self> {
        // Git prints this mode for a path that is absent.
        if mode == "000000" {
            return None;
        }
        Some(Self { mode: mode.to_owned(), id: id.to_owned() })
    }

    /// The input on which `update-index -z --index-info` puts it at `path`.
    pub(crate) fn index_row(&self, path: &Path) -> Vec<u8> {
        let start = format!("{} {}\t", self.mode, self.id);
        [start.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()
    }

    /// Whether it is a file or a symbolic link, as against a submodule.
    pub(crate) fn is_file(&self) -> bool {
        self.mode != Self::SUBMODULE
    }
}

/// One path that differs between two trees.
#[derive(Debug, Clone)]
pub(crate) struct PathChange {
    pub(crate) path: PathBuf,
    pub(crate) old: Option<Entry>,
    pub(crate) new: Option<Entry>,
}

/// The rows that `ls-tree -z` and `ls-files -z --stage` print: a description, and a path.
pub(crate) fn listing(output: &[u8]) -> impl Iterator<Item = (String, PathBuf)> {
    fields(output).filter_map(|row| {
        let mut halves = row.splitn(2, |byte| *byte == b'\t');
        Some((text(halves.next()?), path(halves.next()?)))
    })
}

impl Git<'_> {
    /// Commits as planloom, whoever the user is.
    pub(super) fn by_planloom(self) -> Self {
        self.env("GIT_AUTHOR_NAME", NAME)
            .env("GIT_AUTHOR_EMAIL", EMAIL)
            .env("GIT_COMMITTER_NAME", NAME)
            .env("GIT_COMMITTER_EMAIL", EMAIL)
    }

    /// Makes a commit that never lands, so it is neither signed nor synced.
    pub(crate) async fn scratch_commit(
        self,
        tree: &TreeId,
        parent: Option<&str>,
    ) -> Result<String> {
        let git = self.by_planloom().settings(&["core.fsync=none"]).subcommand("commit-tree");
        let mut git =
            git.arg("--no-gpg-sign").arg("-m").arg("The files that this step starts from");
        if let Some(parent) = parent {
            git = git.arg("-p").arg(parent);
        }
        git.names([tree.as_str()]).line().await
    }
}

/// Makes commits as the user would.
pub(crate) struct Committer<'a> {
    repository: &'a Repository,
    signs: bool,
    /// Settings for the parts of an identity that the user lacks.
    fallback: Vec<String>,
}

impl Committer<'_> {
    pub(crate) async fn commit(
        &self,
        tree: &TreeId,
        parent: &str,
        message: &str,
    ) -> Result<String> {
        self.commit_on(tree, &[parent], message).await
    }

    pub(crate) async fn commit_on(
        &self,
        tree: &TreeId,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        // Git refuses a NUL in a message.
        let message = format!("{}\n", message.replace('\0', "\u{fffd}").trim_end());
        let mut git = self.repository.git();
        for setting in &self.fallback {
            git = git.settings(&[setting]);
        }
        git = git.subcommand("commit-tree").input(message.as_bytes());
        for parent in parents {
            git = git.arg("-p").arg(parent);
        }
        // Plumbing does not read `commit.gpgSign` for itself.
        let git = if self.signs { git.arg("--gpg-sign").no_terminal() } else { git };
        git.names([tree.as_str()]).line().await
    }
}

impl Repository {
    /// Every file, link and submodule that differs between two trees.
    pub(crate) async fn changes(&self, old: &TreeId, new: &TreeId) -> Result<Vec<PathChange>> {
        let diff = self.git().subcommand("diff-tree -r -z --no-renames --ignore-submodules=none");
        let diff = diff.names([old.as_str(), new.as_str(), "--"]).run().await?;
        let mut fields = fields(&diff);
        let mut changes = Vec::new();
        while let (Some(row), Some(name)) = (fields.next(), fields.next()) {
            let row = text(row);
            let words: Vec<_> = row.trim_start_matches(':').split(' ').collect();
            if let [old_mode, new_mode, old_id, new_id, _] = words[..] {
                let old = Entry::new(old_mode, old_id);
                let new = Entry::new(new_mode, new_id);
                changes.push(PathChange { path: path(name), old, new });
            }
        }
        Ok(changes)
    }

    /// Reads the user's identity and signing settings.
    pub(crate) async fn committer(&self) -> Result<Committer<'_>> {
        let (signs, author, committer) = tokio::try_join!(
            self.git().subcommand("config --type=bool commit.gpgSign").answer(),
            self.git().subcommand("var GIT_AUTHOR_IDENT").output(),
            self.git().subcommand("var GIT_COMMITTER_IDENT").output(),
        )?;
        let mut fallback = Vec::new();
        if !(author.status.success() && committer.status.success()) {
            for (key, value) in [("user.name", NAME), ("user.email", EMAIL)] {
                let own = self.git().subcommand("config").arg(key).answer().await?;
                if own.is_none_or(|own| own.is_empty()) {
                    fallback.push(format!("{key}={value}"));
                }
            }
        }
        Ok(Committer { repository: self, signs: signs.as_deref() == Some("true"), fallback })
    }
}
