//! The steps that a plan gains when its gate measures a failure, or its reviewer objects.

use super::{
    plan::Plan,
    repair_brief::{findings_brief, rejected_tests_brief, repair_brief},
};
use crate::plan::{
    decision::{DecisionTree, Role, Strategy, StrategyDecision},
    error::Result,
    id::StepKey,
    record::{Approval, ApprovalPoint, Judgement, Review, Verdict},
    text::counted,
};

impl Plan {
    /// Whether `verdict` is a failure that an agent may yet be asked to mend.
    pub(super) fn may_repair(&self, verdict: &Verdict) -> bool {
        verdict.judgement() == Judgement::Failed
            && self.repairs().filter(|step| !step.answers_review).count()
                < self.settings().repairs as usize
            && self.can_be_repaired()
    }

    /// Whether turning `approval` down gives the plan a repair. It does so even if the plan has used up its repairs.
    pub(super) fn repairs_on_rejecting(&self, approval: &Approval) -> bool {
        matches!(approval.point, ApprovalPoint::Tests | ApprovalPoint::Review)
            && self.can_be_repaired()
    }

    /// Steps start from the plan's first base, so none could reproduce a failure on a moved target.
    pub(super) fn can_be_repaired(&self) -> bool {
        self.spec().has_agent() && !self.target_has_moved()
    }

    fn repairs(&self) -> impl Iterator<Item = &StrategyDecision> {
        self.tree().decisions().iter().filter(|step| step.role == Role::Repair)
    }

    /// The plan's strategy with one more step, which follows all the others and is told of the verdict.
    pub(super) fn with_repair(&self, verdict: &Verdict) -> Strategy {
        let rationale = format!("the gate {}", verdict.headline());
        let body = repair_brief(verdict, self.test_command());
        self.with_repair_step(repair_step("Make the tests pass", body, rationale))
    }

    /// The same, for a step that is told `why` a person rejected the changes to the tests.
    pub(super) fn with_repair_of_tests(&self, why: &str) -> Strategy {
        let tests = self.verdict().map_or(&[][..], |verdict| &verdict.changed_tests);
        let body = rejected_tests_brief(tests, why, self.test_command());
        let rationale = format!("a person rejected the changed tests: {why}");
        self.with_repair_step(repair_step("Make the original tests pass", body, rationale))
    }

    /// The same, for a step that is told of a `review`, and `why` a person sides with it, if one does.
    pub(super) fn with_repair_of_findings(&self, review: &Review, why: Option<&str>) -> Strategy {
        let count = counted(review.must_fix().count(), "thing");
        let rationale = format!("the reviewer found {count} to fix in the whole change");
        let step =
            repair_step("Fix what the reviewer found", findings_brief(review, why), rationale);
        self.with_repair_step(StrategyDecision { answers_review: true, ..step })
    }

    fn with_repair_step(&self, step: StrategyDecision) -> Strategy {
        let keys = (self.repairs().count() + 1..).map(|number| format!("repair-{number}"));
        self.tree().with_last(keys, step)
    }

    fn test_command(&self) -> Option<&str> {
        self.settings().test.as_ref().map(|test| test.command.as_str())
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

fn repair_step(title: &str, body: String, rationale: String) -> StrategyDecision {
    StrategyDecision { body, role: Role::Repair, rationale, ..StrategyDecision::new("", title) }
}
