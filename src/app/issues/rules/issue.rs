//! An issue, and how it is named.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A repository's `owner/name`. It is kept in lower case, since GitHub ignores case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoName(String);

impl FromStr for RepoName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The name becomes part of a URL's path.
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
        };
        if text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
            return Ok(Self(text.to_ascii_lowercase()));
        }
        Err(Error::validation(format!("a repository is written OWNER/NAME, not {text:?}")))
    }
}

impl TryFrom<String> for RepoName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Names an issue, as `owner/name#12`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct IssueId {
    /// Its repository.
    pub repo: RepoName,
    /// Its number there.
    pub number: u64,
}

impl IssueId {
    const KEY_START: &str = "issue:";

    /// Issue `number` of `repo`.
    pub fn new(repo: RepoName, number: u64) -> Self {
        Self { repo, number }
    }

    /// The [idempotency key](crate::PlanSpec::idempotency_key) that makes a plan this issue's.
    ///
    /// Nothing else ties the two together, so the store itself rules out a second plan.
    pub fn key(&self) -> String {
        format!("{}{self}", Self::KEY_START)
    }

    pub(crate) fn from_key(key: &str) -> Option<Self> {
        let (repo, number) = key.strip_prefix(Self::KEY_START)?.split_once('#')?;
        Some(Self::new(repo.parse().ok()?, number.parse().ok()?))
    }
}

impl fmt::Display for IssueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repo, self.number)
    }
}

/// What the tracker last said of an issue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Issue {
    /// Whether it still stands.
    pub state: IssueState,
    /// Its title.
    pub title: String,
    /// Its text, which anybody may have written.
    pub body: String,
    /// The names of its labels.
    pub labels: Vec<String>,
}

impl Issue {
    /// An issue with no text and no labels.
    pub fn new(state: IssueState) -> Self {
        Self { state, title: String::new(), body: String::new(), labels: Vec::new() }
    }
}

/// Whether an issue still stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IssueState {
    /// It is open.
    Open,
    /// It is closed.
    Closed,
    /// It was deleted, or moved out of sight.
    Gone,
}
