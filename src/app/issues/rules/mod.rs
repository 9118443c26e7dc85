//! Issues on a tracker: what is known of them, the plan that each becomes, and which plans to restart.

mod cache;
mod choice;
mod issue;
#[cfg(feature = "cli")]
mod steps;

#[cfg(feature = "cli")]
pub(crate) use self::steps::read_issue;
pub use self::{
    cache::IssueCache,
    choice::{RestartAction, RestartChoice, RestartRules},
    issue::{Issue, IssueId, IssueState, RepoName},
};
pub(crate) use self::{
    cache::RepoCache,
    choice::{IssuePlan, choose_restarts},
};
