//! Which plans to list, or to claim.

use jiff::Timestamp;

use super::PlanRow;
use crate::{lifecycle::State, plan::id::PlanId};

/// Which plans are meant. Each field that is set narrows them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Filter {
    /// At most this many.
    pub limit: Option<usize>,
    /// Only those older than this one: the last of the previous page.
    pub before: Option<PlanId>,
    /// Only those whose id starts or ends with this.
    pub id_part: Option<String>,
    /// Only those of this scope.
    pub scope: Option<String>,
    /// Only those in this state.
    pub state: Option<State>,
    /// Only those that are left for a worker to drive.
    pub work: Option<Work>,
}

/// The plans that one worker could drive.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Work {
    /// What the worker has. All of a plan's [`needs`](PlanRow::needs) must be among these.
    pub abilities: Vec<String>,
    /// A plan must be [`due`](PlanRow::due) by this time.
    pub due_by: Timestamp,
    /// Plans to pass over.
    pub except: Vec<PlanId>,
    /// Scopes to pass over.
    pub except_scopes: Vec<String>,
}

impl Filter {
    /// Keeps at most this many.
    #[must_use]
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Keeps those older than this one: the last of the previous page.
    #[must_use]
    pub fn before(self, id: PlanId) -> Self {
        Self { before: Some(id), ..self }
    }

    /// Keeps those whose id starts or ends with this.
    #[must_use]
    pub fn id_part(self, part: impl Into<String>) -> Self {
        Self { id_part: Some(part.into()), ..self }
    }

    /// Keeps those of this scope.
    #[must_use]
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// Keeps those in this state.
    #[must_use]
    pub fn state(self, state: State) -> Self {
        Self { state: Some(state), ..self }
    }

    /// Whether `row` passes every field but `limit`.
    pub fn matches(&self, row: &PlanRow) -> bool {
        let is_named = |part: &String| {
            let id = row.id.to_string();
            id.starts_with(part) || id.ends_with(part)
        };
        let can_drive = |work: &Work| {
            row.due().is_some_and(|due| due <= work.due_by)
                && row.needs.iter().all(|need| work.abilities.contains(need))
                && !work.except.contains(&row.id)
                && !work.except_scopes.contains(&row.scope)
        };
        self.before.is_none_or(|before| row.id < before)
            && self.id_part.as_ref().is_none_or(is_named)
            && self.scope.as_ref().is_none_or(|scope| *scope == row.scope)
            && self.state.is_none_or(|state| state == row.standing.state)
            && self.work.as_ref().is_none_or(can_drive)
    }
}

impl Work {
    /// Every plan that a worker with these `abilities` could drive, now or later.
    pub(crate) fn within(abilities: Vec<String>) -> Self {
        Self { abilities, due_by: Timestamp::MAX, except: Vec::new(), except_scopes: Vec::new() }
    }
}
