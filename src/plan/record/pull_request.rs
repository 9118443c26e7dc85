//! A plan's work, offered for review on a branch that others can see.

use serde::{Deserialize, Serialize};

use super::Changeset;

/// A commit that is about to be put on a pull request's branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Push {
    /// The branch.
    pub branch: String,
    /// The commit. It holds the files of the plan's head.
    pub commit: String,
    /// The branch's tip until then, if the branch exists. The push must fail if that has changed.
    pub replaces: Option<String>,
    /// What other people have changed on the branch since the last push, if they have pushed to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_others: Option<Changeset>,
}

impl Push {
    /// `commit`, for `branch`, whose tip it `replaces`.
    pub fn new(branch: String, commit: String, replaces: Option<String>) -> Self {
        Self { branch, commit, replaces, by_others: None }
    }
}

/// A plan's pull request, as far as it has come.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its branch.
    pub branch: String,
    /// Its address, once it is known to be open.
    pub url: Option<String>,
    /// The commit that was last published there, and then each that the plan may have pushed since.
    pub commits: Vec<String>,
    /// What other people have changed on that branch, oldest first.
    pub by_others: Vec<Changeset>,
    /// Whether it holds the plan's head as that now is.
    pub is_current: bool,
}
