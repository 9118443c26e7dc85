//! The steps that a plan gains when its gate measures a failure.

use super::Plan;
use crate::{
    domain::{
        decision::{DecisionTree, Role, Strategy, StrategyDecision},
        error::Result,
        id::StepKey,
        record::{Judgement, Verdict},
    },
    rules::prompt::repair_brief,
};

impl Plan {
    /// Whether `verdict` is a failure that an agent may yet be asked to mend.
    ///
    /// Steps start from the plan's first base, so none could reproduce a failure on a moved target.
    pub(super) fn may_repair(&self, verdict: &Verdict) -> bool {
        verdict.judgement() == Judgement::Failed
            && self.repairs() < self.settings().repairs as usize
            && self.spec().has_agent()
            && !self.target_has_moved()
    }

    fn repairs(&self) -> usize {
        self.tree().decisions().iter().filter(|step| step.role == Role::Repair).count()
    }

    /// The plan's strategy with one more step, which follows all the others and is told of the verdict.
    pub(super) fn with_repair(&self, verdict: &Verdict) -> Strategy {
        let keys = (self.repairs() + 1..).map(|number| format!("repair-{number}"));
        let command = self.settings().test.as_ref().map(|test| test.command.as_str());
        let step = StrategyDecision {
            body: repair_brief(verdict, command),
            role: Role::Repair,
            rationale: format!("the gate {}", verdict.headline()),
            ..StrategyDecision::new("", "Make the tests pass")
        };
        self.tree().with_last(keys, step)
    }

    /// If `key` is a repair, the strategy without it and those after it: what they mended is gone.
    ///
    /// A repair that a person has corrected or amended is theirs, and stays.
    pub(crate) fn without_repairs_from(&self, key: &StepKey) -> Option<Result<DecisionTree>> {
        let outdated = self.tree().get(key.as_str()).filter(|step| step.role == Role::Repair)?;
        if outdated.version > 0 {
            return None;
        }
        let mut strategy = self.tree().strategy().clone();
        strategy.decisions.retain(|step| step.role == Role::Planned);
        let stands = |step: &StrategyDecision| {
            step.role != Role::Repair || step.sequence < outdated.sequence || step.version > 0
        };
        Some(self.with_added_steps(strategy, stands))
    }
}
