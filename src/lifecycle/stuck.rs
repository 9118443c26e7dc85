//! Why a plan cannot get past a step.

use std::sync::Arc;

use super::{plan::Plan, state::StepState};
use crate::plan::{error::ErrorKind, record::Failure};

impl Plan {
    /// The failure of the first step that has failed or is blocked. A failure outweighs a block.
    ///
    /// If the plan is being undone, only its undo counts.
    pub(super) fn stuck_failure(&self) -> Option<Arc<Failure>> {
        let first = |state| self.steps().find(|(_, step)| step.state == state);
        let (subject, decision, step) = if self.is_undoing() {
            let effect = self.effects.current()?;
            ("the undo of step", &*effect.step, &effect.undo)
        } else {
            let (decision, step) =
                first(StepState::Failed).or_else(|| first(StepState::Blocked))?;
            ("step", decision, step)
        };
        let failure = step.last_failure.as_deref()?;
        let how = match (step.state, step.failures) {
            (StepState::Blocked, _) if failure.kind == ErrorKind::CouldNotMeasure => {
                "has no verdict".to_owned()
            }
            (StepState::Blocked, _) => "is blocked".to_owned(),
            (StepState::Failed, 0 | 1) => "failed".to_owned(),
            (StepState::Failed, failures) => format!("failed {failures} times"),
            _ => return None,
        };
        let message = format!("{subject} {} {how}: {}", decision.key, failure.message);
        Some(Arc::new(Failure { message, step: Some(decision.key.clone()), ..failure.clone() }))
    }
}
