//! What is known of each repository's issues, and how much of it to ask for again.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Issue, IssueId, IssueState, RepoName};
use crate::plan::text::counted;

/// Covers a tracker whose clock is behind ours, or whose listing lags its changes.
const OVERLAP: SignedDuration = SignedDuration::from_mins(5);
const FULL_REFRESH: SignedDuration = SignedDuration::from_hours(24);

/// What a tracker last said of each repository's issues. It is `serde` data, to be kept anywhere.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssueCache(pub(crate) BTreeMap<RepoName, RepoCache>);

impl IssueCache {
    /// Notes what is known of an issue from elsewhere, as from a webhook.
    pub fn insert(&mut self, id: IssueId, issue: Issue) {
        let cache = self.0.entry(id.repo).or_default();
        cache.unfetched.remove(&id.number);
        cache.issues.insert(id.number, issue);
    }

    /// Each issue, by repository and then by number.
    pub fn issues(&self) -> impl Iterator<Item = (IssueId, &Issue)> {
        self.0.iter().flat_map(|(repo, cache)| {
            cache.issues.iter().map(|(number, issue)| (IssueId::new(repo.clone(), *number), issue))
        })
    }
}

/// One repository's issues, whatever their labels.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RepoCache {
    pub issues: BTreeMap<u64, Issue>,
    /// When the last listing that succeeded began.
    pub listed_at: Option<Timestamp>,
    /// When the last full one did.
    pub fully_listed_at: Option<Timestamp>,
    /// Why the latest listing failed, if it did. The whole cache is then stale.
    pub fault: Option<String>,
    /// The issues that the latest listing omitted and that could not be fetched, each with the cause.
    pub unfetched: BTreeMap<u64, String>,
}

impl RepoCache {
    /// The open issues that have `label`, in any case, oldest first.
    #[cfg(feature = "cli")]
    pub(crate) fn open_with(&self, label: &str) -> impl Iterator<Item = (u64, &Issue)> {
        let label = label.to_lowercase();
        self.issues.iter().map(|(number, issue)| (*number, issue)).filter(move |(_, issue)| {
            issue.state == IssueState::Open
                && issue.labels.iter().any(|name| name.to_lowercase() == label)
        })
    }

    /// From when changes must be listed, unless a full listing is due.
    pub(crate) fn since(&self, now: Timestamp) -> Option<Timestamp> {
        // A time in the future means that the clock was wrong then, or is now.
        let listed_at = self.listed_at.filter(|at| *at <= now)?;
        if now.duration_since(self.fully_listed_at?) >= FULL_REFRESH {
            return None;
        }
        listed_at.checked_sub(OVERLAP).ok()
    }

    /// The issue's state, or why that is unknown.
    pub(crate) fn state(&self, number: u64, now: Timestamp) -> Result<IssueState, String> {
        match (self.staleness(now), self.unfetched.get(&number), self.issues.get(&number)) {
            (Some(why), ..) => Err(why),
            (_, Some(cause), _) => Err(format!("{cause}; its entry in the cache is stale")),
            (.., Some(issue)) => Ok(issue.state),
            (.., None) => Err("it is not in the cache".to_owned()),
        }
    }

    /// Why the cache is stale and how old it is, if the latest listing failed.
    pub(crate) fn staleness(&self, now: Timestamp) -> Option<String> {
        let fault = self.fault.as_ref()?;
        Some(match self.listed_at {
            Some(at) => format!("{fault}; the cache is stale, {} old", age(now.duration_since(at))),
            None => format!("{fault}; nothing is cached yet"),
        })
    }
}

fn age(time: SignedDuration) -> String {
    match usize::try_from(time.as_mins()).unwrap_or_default() {
        0 => "under a minute".to_owned(),
        minutes @ ..120 => counted(minutes, "minute"),
        minutes @ ..2880 => counted(minutes / 60, "hour"),
        minutes => counted(minutes / 1440, "day"),
    }
}
