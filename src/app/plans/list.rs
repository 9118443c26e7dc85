//! Listing plans, each with where it stands and why it has stopped.

use jiff::Timestamp;

use crate::{
    ErrorKind, Filter, Phase, Plan, PlanRow, Result, State,
    app::{App, view::first_wait},
    git::apply::plans_rolled_back_since,
};

/// A plan in a list.
pub(crate) struct ListedPlan {
    pub row: PlanRow,
    /// Whether it was stopped in mid-phase, and nobody drives it.
    pub interrupted: bool,
    /// When its next timer, deadline or retry is due.
    pub wakes_at: Option<Timestamp>,
    /// Its state, in words that tell apart what the state alone does not.
    pub standing: String,
    /// Why it is errored, waiting or asleep.
    pub reason: Option<String>,
}

impl App {
    /// The plans that match, newest first.
    pub(crate) async fn list(&self, filter: &Filter) -> Result<Vec<ListedPlan>> {
        let rows = self.engine.list(filter).await?;
        let now = Timestamp::now();
        let rollbacks = self.rollbacks(&rows).await;
        let mut plans = Vec::new();
        for row in rows {
            let mut listed = ListedPlan::new(row, now);
            let id = listed.row.id;
            let has_stopped = matches!(
                listed.row.standing.state,
                State::Waiting | State::Errored | State::Sleeping
            );
            // One log that cannot be read must not hide the other plans.
            if has_stopped && let Ok(plan) = self.engine.plan(id).await {
                listed.explain(&plan);
            }
            if rollbacks.contains(&id.to_string())
                && self.load_status(id).await.is_ok_and(|status| status.rolled_back.is_some())
            {
                listed.standing = "rolled back".to_owned();
            }
            plans.push(listed);
        }
        Ok(plans)
    }

    /// The ids of those plans that may have been rolled back. One call of git serves the whole list.
    async fn rollbacks(&self, rows: &[PlanRow]) -> Vec<String> {
        let applied = rows.iter().filter(|row| row.standing.state == State::Applied);
        match (applied.map(|row| row.created_at).min(), self.repository()) {
            (Some(since), Ok(repository)) => {
                plans_rolled_back_since(repository, since).await.unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }
}

impl ListedPlan {
    fn new(row: PlanRow, now: Timestamp) -> Self {
        // A plan that is due at once has the epoch as its time.
        let wakes_at = row.standing.due.filter(|due| *due > Timestamp::UNIX_EPOCH);
        let interrupted = row.is_interrupted(now);
        let standing = match (row.standing.phase, row.standing.state) {
            _ if interrupted => "interrupted".to_owned(),
            (Phase::Apply, State::Queued) => "ready to apply".to_owned(),
            (_, state) => state.to_string(),
        };
        Self { interrupted, wakes_at, standing, reason: None, row }
    }

    fn explain(&mut self, plan: &Plan) {
        let Some(failure) = plan.error_details() else {
            self.reason = Some(first_wait(plan));
            return;
        };
        self.reason = Some(failure.message.clone());
        let awaited = match failure.kind {
            ErrorKind::Approval if plan.rejection().is_some() => "rejected",
            ErrorKind::Approval => "approval",
            ErrorKind::Blocked => "blocked",
            ErrorKind::Conflict => "conflict",
            ErrorKind::OverBudget => "budget",
            ErrorKind::Paused => "paused",
            _ => return,
        };
        self.standing = format!("waiting: {awaited}");
    }
}
