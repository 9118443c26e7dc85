//! The steps that a plan gains when its gate measures a failure, or its reviewer objects.

use super::{
    command::StepMove,
    correction::followed_by,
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

/// The title of the repair that follows a rejection of changed tests. Stored plans hold it.
const RESTORE_TESTS: &str = "Make the original tests pass";

/// Whether `step` was added because a person turned down changed tests. Its rationale has their reason.
pub(crate) fn is_rejection_of_tests(step: &StrategyDecision) -> bool {
    step.role == Role::Repair && step.title == RESTORE_TESTS
}

impl Plan {
    /// Whether `verdict` is a failure that an agent may yet be asked to mend.
    pub(super) fn may_repair(&self, verdict: &Verdict) -> bool {
        verdict.judgement() == Judgement::Failed
            && self.repairs_spent() < self.settings().repairs as usize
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

    /// A repair that was replayed after a correction is not counted, so the corrected work gets all of its own.
    fn repairs_spent(&self) -> usize {
        let counted = self.steps().filter(|(step, progress)| {
            step.role == Role::Repair && !step.answers_review && !progress.is_replayed
        });
        counted.count()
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
        self.with_repair_step(repair_step(RESTORE_TESTS, body, rationale))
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

    /// The step `key`, if it is a repair that drops out once it is outdated.
    ///
    /// A repair that a person has corrected or amended is theirs, and runs again instead.
    pub(crate) fn droppable_repair(&self, key: &StepKey) -> Option<&StrategyDecision> {
        self.tree().get(key.as_str()).filter(|step| is_droppable(step))
    }

    /// The decisions without the repairs that drop out when the step `key` makes `step_move`, if any do.
    ///
    /// Those are an outdated repair itself, and later ones that have no result, since they were told of other files.
    pub(crate) fn without_stale_repairs(
        &self,
        key: &StepKey,
        step_move: &StepMove,
    ) -> Option<Result<DecisionTree>> {
        let is_outdated = matches!(step_move, StepMove::Outdated(_));
        if !is_outdated && !matches!(step_move, StepMove::Replayed(_)) {
            return None;
        }
        let repair = self.droppable_repair(key)?;
        let mut stale = Vec::new();
        if is_outdated {
            stale.push(key);
        }
        let later = self.tree().decisions().iter().filter(|step| step.sequence > repair.sequence);
        stale.extend(later.filter(|step| self.is_unfinished_repair(step)).map(|step| &step.key));
        if stale.is_empty() { None } else { Some(without(self.tree(), &stale)) }
    }

    /// The `corrected` decisions, without the repairs that have no result, since they were told of the work as it was.
    pub(crate) fn without_unfinished_repairs(
        &self,
        corrected: DecisionTree,
    ) -> Result<DecisionTree> {
        let unfinished = corrected.decisions().iter().filter(|it| self.is_unfinished_repair(it));
        let stale = Vec::from_iter(unfinished.map(|step| &step.key));
        if stale.is_empty() { Ok(corrected) } else { without(&corrected, &stale) }
    }

    /// A rejection of changed tests does not count, since a person's reason would be lost with it.
    fn is_unfinished_repair(&self, step: &StrategyDecision) -> bool {
        if !is_droppable(step) || step.skipped || is_rejection_of_tests(step) {
            return false;
        }
        self.step(step.key.as_str()).is_some_and(|progress| progress.result.is_none())
    }
}

fn without(tree: &DecisionTree, repairs: &[&StepKey]) -> Result<DecisionTree> {
    let mut planned = tree.strategy().clone();
    planned.decisions.retain(|step| step.role == Role::Planned);
    let added = tree.decisions().iter().filter(|step| step.role != Role::Planned);
    followed_by(planned, added.filter(|step| !repairs.contains(&&step.key)))
}

fn is_droppable(step: &StrategyDecision) -> bool {
    step.role == Role::Repair && step.version == 0
}

fn repair_step(title: &str, body: String, rationale: String) -> StrategyDecision {
    StrategyDecision { body, role: Role::Repair, rationale, ..StrategyDecision::new("", title) }
}
