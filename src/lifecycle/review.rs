//! The review of a plan's whole change, once its steps are done and its tests have run.

use std::sync::Arc;

use super::plan::Plan;
use crate::plan::{
    decision::StrategyDecision,
    id::Digest,
    record::{Changeset, Judgement, Review},
};

impl Plan {
    /// The review of its whole change, unless a step has changed since.
    pub fn review(&self) -> Option<&Review> {
        let (subject, review) = self.last_review.as_ref()?;
        if self.schedule.is_settled() && *subject == self.review_subject() {
            Some(review)
        } else {
            None
        }
    }

    /// Names the steps' results. A moved target leaves it as it is, so the work is not reviewed again there.
    pub(super) fn review_subject(&self) -> Digest {
        let results = self.results().filter(|(step, _)| !step.role.is_derived());
        let results =
            results.map(|(step, result)| (step.lineage(), step.version, &result.identity));
        Digest::of(&Vec::from_iter(results))
    }

    /// The change for the reviewer to read, if there is a reviewer and the gate has found nothing to repair.
    pub(crate) fn change_to_review(&self) -> Option<Changeset> {
        self.settings().review.as_ref()?;
        let head = self.head()?.revision.as_ref()?;
        let change = Changeset::new(self.base()?.tree.clone(), head.tree.clone());
        let is_past_gate = !self.is_gated()
            || self.verdict().is_some_and(|verdict| {
                verdict.judgement() == Judgement::Passed || verdict.tests_to_approve().is_some()
            });
        if is_past_gate && !change.is_empty() { Some(change) } else { None }
    }

    pub(crate) fn needs_review(&self) -> bool {
        self.change_to_review().is_some() && self.review().is_none()
    }

    /// The review that keeps it from landing, unless a person has overruled it.
    pub(super) fn objection(&self) -> Option<&Review> {
        self.change_to_review()?;
        if self.is_review_overruled() { None } else { self.review().filter(|it| it.objects()) }
    }

    /// Whether a person has approved its whole change, as it now is, over the reviewer's findings.
    pub fn is_review_overruled(&self) -> bool {
        let granted = self.approvals.granted_review.as_ref();
        granted.is_some_and(|subject| *subject == self.review_subject())
    }

    /// That review, if an agent is to mend what it found.
    pub(super) fn objection_to_repair(&self) -> Option<&Review> {
        let review = self.objection()?;
        let has_round_left = review.round < self.settings().review.as_ref()?.rounds;
        // A person who skips such a repair does not want another.
        let was_declined = self.last_answer_to_review().is_some_and(|step| step.skipped);
        if has_round_left && !was_declined && self.can_be_repaired() { Some(review) } else { None }
    }

    /// The review that the next one follows up, if it sent the work back.
    pub(crate) fn earlier_objection(&self) -> Option<Arc<Review>> {
        let (subject, review) = self.last_review.as_ref()?;
        let was_overruled = self.approvals.granted_review.as_ref() == Some(subject);
        if review.objects() && !was_overruled { Some(Arc::clone(review)) } else { None }
    }

    /// The latest repair for the reviewer's findings.
    pub(super) fn last_answer_to_review(&self) -> Option<&StrategyDecision> {
        self.tree().decisions().iter().rfind(|step| step.answers_review)
    }

    /// What that repair's agent said.
    pub(super) fn answer_to_review(&self) -> &str {
        let repair = self.last_answer_to_review().filter(|step| !step.skipped);
        let step = repair.and_then(|step| self.step(step.key.as_str()));
        step.and_then(|step| step.result.as_ref()).map_or("", |result| result.outcome.said())
    }
}
