//! What a running plan is doing, if that is not one of its steps.

use crate::{Phase, Plan, State, StepState, plan::text::excerpt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PhaseWork {
    Strategist,
    Preflight,
    Gate,
    Review,
    Apply,
}

pub(crate) fn phase_work(plan: &Plan) -> Option<PhaseWork> {
    if plan.state() != State::Processing || plan.is_undoing() {
        return None;
    }
    let is_asked = plan.spec().strategist.is_some() && plan.decision_root_id().is_none();
    let has_running_step = || plan.steps().any(|(_, step)| step.state == StepState::Running);
    match plan.phase() {
        Phase::Strategize if is_asked => Some(PhaseWork::Strategist),
        Phase::Execute if plan.needs_review() => Some(PhaseWork::Review),
        Phase::Execute if plan.head().is_some() && plan.is_gated() && plan.verdict().is_none() => {
            Some(PhaseWork::Gate)
        }
        Phase::Execute if plan.needs_preflight() && plan.approval().is_none() => {
            if has_running_step() { None } else { Some(PhaseWork::Preflight) }
        }
        Phase::Apply => Some(PhaseWork::Apply),
        _ => None,
    }
}

impl PhaseWork {
    pub(crate) fn in_words(self, plan: &Plan) -> String {
        let settings = plan.settings();
        match self {
            Self::Strategist => "asking the strategist".to_owned(),
            Self::Preflight => "trying the tests on the base".to_owned(),
            Self::Gate => {
                let command = settings.test.as_ref().map_or("", |test| &test.command);
                format!("testing: {}", excerpt(command))
            }
            Self::Review => "reviewing the whole change".to_owned(),
            Self::Apply => {
                let target = settings.target.as_deref().unwrap_or("its target");
                format!("landing on {target}, after any plan that is ahead of it")
            }
        }
    }
}
