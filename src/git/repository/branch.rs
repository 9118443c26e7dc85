//! Branches: their names, their tips, and where they are checked out.

use std::fmt;

use super::{Repository, fields, path};
use crate::plan::{
    error::{Error, Result},
    record::Revision,
    remedy::Remedy,
};

const HEADS: &str = "refs/heads/";

/// A name that git accepts for a branch. The branch need not exist.
#[derive(Debug, Clone)]
pub(crate) struct Branch(String);

impl Branch {
    pub(crate) fn reference(&self) -> String {
        format!("{HEADS}{}", self.0)
    }
}

impl fmt::Display for Branch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Repository {
    /// The branch called `name`.
    pub(crate) async fn branch(&self, name: &str) -> Result<Branch> {
        let branch = Branch(name.to_owned());
        // Legal in a ref, but other commands would read these as something else.
        let misleading =
            name.starts_with('-') || name.starts_with("refs/") || matches!(name, "HEAD" | "@");
        let format = self.git().subcommand("check-ref-format").arg(branch.reference());
        if misleading || name.contains('\0') || format.answer().await?.is_none() {
            return Err(Error::validation(format!("{name:?} is not a valid branch name"))
                .with_hint("use a name such as `main` or `feature/login`"));
        }
        Ok(branch)
    }

    /// The branch that is checked out here.
    pub(crate) async fn current_branch(&self) -> Result<Branch> {
        let head = self.git().subcommand("symbolic-ref --quiet HEAD").answer().await?;
        let name = head.as_deref().and_then(|head| head.strip_prefix(HEADS));
        name.map(|name| Branch(name.to_owned())).ok_or_else(|| {
            Error::validation("HEAD is detached, so there is no branch to land on")
                .with_remedy(Remedy::ChooseTarget)
        })
    }

    /// The commit that `name` stands for, such as `HEAD` or `main~2`.
    pub(crate) async fn resolve(&self, name: &str) -> Result<Revision> {
        let commit = self
            .git()
            .subcommand("rev-parse --quiet --verify")
            .names([&format!("{name}^{{commit}}")]);
        let commit = commit.answer().await?.ok_or_else(|| match name {
            "HEAD" => Error::validation(format!("{} has no commit yet", self.root.display()))
                .with_hint("make a first commit to start from"),
            _ => Error::validation(format!("there is no commit {name:?}"))
                .with_hint("name a branch, a tag or a commit"),
        })?;
        let tree =
            self.git().subcommand("rev-parse").arg(format!("{commit}^{{tree}}")).line().await?;
        Ok(Revision::new(commit, tree.into()))
    }

    /// The tip of `branch`, or nothing if it is yet to be made. One that cannot be made is an error.
    pub(crate) async fn tip(&self, branch: &Branch) -> Result<Option<Revision>> {
        let name = branch.0.as_str();
        let family = format!("{HEADS}{}", name.split('/').next().unwrap_or(name));
        let list = self.git().subcommand("for-each-ref");
        let list = list.arg("--format=%(refname:lstrip=2) %(objectname) %(tree)").arg(family);
        let under = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
        for row in list.line().await?.lines() {
            let [other, commit, tree] = row.split(' ').collect::<Vec<_>>()[..] else { continue };
            if other == name {
                return Ok(Some(Revision::new(commit, tree.into())));
            }
            if under(name, other) || under(other, name) {
                let clash = format!("git cannot have a branch {name} beside the branch {other}");
                return Err(Error::validation(clash).with_hint("choose another name"));
            }
        }
        Ok(None)
    }

    /// Whether `commit` is `tip` or in its history.
    pub(crate) async fn holds(&self, tip: &Revision, commit: &Revision) -> Result<bool> {
        let ask =
            self.git().subcommand("merge-base --is-ancestor").names([&commit.commit, &tip.commit]);
        Ok(ask.answer().await?.is_some())
    }

    /// The checkouts that are on `branch`: at most one, unless the user forced another.
    pub(crate) async fn checkouts(&self, branch: &Branch) -> Result<Vec<Self>> {
        let list = self.git().subcommand("worktree list --porcelain -z").run().await?;
        let wanted = format!("branch {}", branch.reference());
        let mut checkouts = Vec::new();
        let mut folder = None;
        for field in fields(&list) {
            if let Some(name) = field.strip_prefix(b"worktree ") {
                folder = Some(path(name));
            } else if field == wanted.as_bytes()
                && let Some(folder) = folder.take().filter(|folder| folder.exists())
            {
                // Where the git directory is kept apart from the files, git lists it in their place.
                let is_at = |it: &Self| *folder == *it.git_dir || *folder == *it.root;
                let found =
                    if is_at(self) { self.clone() } else { Self::discover(&folder).await? };
                // What is left of a removed worktree may lie inside another checkout.
                if is_at(&found) {
                    checkouts.push(found);
                }
            }
        }
        Ok(checkouts)
    }
}
