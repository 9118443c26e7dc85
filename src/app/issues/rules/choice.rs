//! Which issues' plans to start or carry on.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::{IssueCache, IssueId, IssueState};
use crate::{PlanId, State};

/// An issue's plan, and where that stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct IssuePlan {
    pub issue: IssueId,
    pub plan: PlanId,
    pub state: State,
    /// Whether a live process is driving it.
    pub is_driven: bool,
    /// Whether it was stopped in mid-phase.
    pub is_interrupted: bool,
    /// Whether it can go further without a person, and was asked to.
    pub is_due: bool,
}

/// What a restart may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestartRules {
    /// How many issues' plans may be driven at once, counting those that already are. The default is 3.
    pub cap: usize,
    /// Whether errored plans are tried again.
    pub errored: bool,
}

impl Default for RestartRules {
    fn default() -> Self {
        Self { cap: 3, errored: false }
    }
}

/// What to do with an issue's plan. None of these removes anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RestartAction {
    /// Leave it as it is, for now.
    Keep,
    /// Start it, or carry it on.
    Restart,
    /// Pass it over, since its issue is closed or gone.
    Skip,
}

impl fmt::Display for RestartAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An action for one issue's plan, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestartChoice {
    pub(crate) issue_plan: IssuePlan,
    /// What to do.
    pub action: RestartAction,
    /// Why, for a person to read.
    pub reason: String,
}

impl RestartChoice {
    /// The issue.
    pub fn issue(&self) -> &IssueId {
        &self.issue_plan.issue
    }

    /// Its plan.
    pub fn plan(&self) -> PlanId {
        self.issue_plan.plan
    }
}

/// Gives each plan an action and a reason. Room under the cap goes to the earliest in `plans`.
pub(crate) fn choose_restarts(
    plans: Vec<IssuePlan>,
    cache: &IssueCache,
    rules: RestartRules,
    now: Timestamp,
) -> Vec<RestartChoice> {
    use RestartAction::*;
    let mut driven = plans.iter().filter(|issue_plan| issue_plan.is_driven).count();
    let choose = |issue_plan: IssuePlan| {
        let IssueId { repo, number } = &issue_plan.issue;
        let issue = cache.0.get(repo).ok_or_else(|| format!("{repo} is not in the cache"));
        let issue = issue.and_then(|cache| cache.state(*number, now));
        let (action, reason) = match (issue, by_plan(&issue_plan, rules)) {
            // Agents cost money, so nothing starts on a guess.
            (Err(why), (_, plan)) => (Keep, format!("{plan}; the issue's state is unknown: {why}")),
            (Ok(IssueState::Open), (Restart, _)) if driven >= rules.cap => {
                (Keep, format!("the cap of {} at once is reached", rules.cap))
            }
            (Ok(IssueState::Open), (action, plan)) => (action, plan.to_owned()),
            (Ok(ended), (_, plan)) => {
                let how = if ended == IssueState::Closed { "closed" } else { "deleted or moved" };
                if issue_plan.is_driven {
                    (Keep, format!("{plan}, though the issue is {how}"))
                } else {
                    (Skip, format!("the issue is {how}; its work is kept"))
                }
            }
        };
        if action == Restart {
            driven += 1;
        }
        RestartChoice { issue_plan, action, reason }
    };
    plans.into_iter().map(choose).collect()
}

/// The choice for an open issue, were there no cap.
fn by_plan(issue_plan: &IssuePlan, rules: RestartRules) -> (RestartAction, &'static str) {
    use RestartAction::*;
    match issue_plan.state {
        _ if issue_plan.is_driven => (Keep, "the plan is running"),
        State::Applied => (Keep, "the plan is applied"),
        State::Complete => (Keep, "the plan is complete"),
        State::Cancelled => (Keep, "the plan was cancelled"),
        State::Undone => (Keep, "the plan was undone"),
        State::Sleeping => (Keep, "the plan waits for a signal"),
        State::Waiting => (Keep, "the plan waits for a person"),
        State::Errored => (if rules.errored { Restart } else { Keep }, "the plan has errored"),
        _ if !issue_plan.is_due => (Keep, "the plan is ready to apply"),
        _ if issue_plan.is_interrupted => (Restart, "the plan was interrupted"),
        State::Queued | State::Processing => (Restart, "the plan is queued"),
    }
}
