//! Where issues come from.

mod github;

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::Timestamp;

use super::rules::{Issue, IssueId, RepoName};
use crate::Result;

pub use self::github::GitHub;

/// Reads issues. An error that is [transient](crate::Error::transient), such as a rate limit, says
/// that any other call would fail for now too.
#[async_trait]
pub trait Tracker: Send + Sync {
    /// Every open issue by number, or with `since` every issue that has changed from then on, closed ones included.
    async fn list(&self, repo: &RepoName, since: Option<Timestamp>)
    -> Result<BTreeMap<u64, Issue>>;

    /// One issue, wherever it has moved to. One that does not exist is [`Gone`](crate::IssueState::Gone).
    async fn get(&self, id: &IssueId) -> Result<Issue>;
}
