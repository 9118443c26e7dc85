//! What a plan may not do until a person has seen it.

use super::{
    approvals::Approvals,
    command::StepMove,
    event::Event,
    plan::Plan,
    rounds::{both_sides, said_by_reviewer},
    state::{Phase, StepState},
};
use crate::plan::{
    decision::{Role, StrategyDecision},
    error::{Error, ErrorKind},
    id::{Digest, StepKey},
    record::{Approval, ApprovalPoint, Edit, PlanSpec, Verdict},
    text::listed,
};

impl Plan {
    /// What must be approved before the plan can go any further.
    pub fn approval(&self) -> Option<Approval> {
        let Approvals { strategy, granted_strategy, granted_apply, rejection, .. } =
            &self.approvals;
        let whole = |point, subject| Approval { point, step: None, subject };
        if self.state().is_finished() || self.is_undoing() {
            return None;
        }
        if let Some((rejected, _)) = rejection {
            return Some(rejected.clone());
        }
        if let Some(subject) = strategy
            && strategy != granted_strategy
        {
            return Some(whole(ApprovalPoint::Strategy, subject.clone()));
        }
        // A person is asked only once the reviewer has had its say.
        if self.needs_review() || self.objection_to_repair().is_some() {
            return None;
        }
        if let Some(subject) = self.verdict().and_then(Verdict::tests_to_approve) {
            return Some(whole(ApprovalPoint::Tests, subject.clone()));
        }
        if self.objection().is_some() {
            return Some(whole(ApprovalPoint::Review, self.review_subject()));
        }
        if self.phase() != Phase::Apply {
            let result = self.approvals.steps.iter().find_map(|it| self.result_to_approve(it));
            return result.or_else(|| self.dispute_to_settle());
        }
        let subject = Digest::of(&(&self.head()?.digest, &self.settings().target));
        if !self.waits_at(ApprovalPoint::Apply) || granted_apply.as_ref() == Some(&subject) {
            return None;
        }
        Some(whole(ApprovalPoint::Apply, subject))
    }

    /// Why its strategy, its changed tests or its Apply was turned down, until it is corrected.
    pub fn rejection(&self) -> Option<&str> {
        self.approvals.rejection.as_ref().map(|(_, why)| why.as_str())
    }

    /// Whether `subject` is what was last approved, and is not asked about again.
    pub(super) fn has_just_granted(&self, subject: &Digest) -> bool {
        let is_asked = self.approval().is_some_and(|approval| approval.subject == *subject);
        self.approvals.last_granted.as_ref() == Some(subject) && !is_asked
    }

    pub(crate) fn is_approved(&self) -> bool {
        self.approvals.granted_strategy.is_some()
    }

    /// What the plan waits with, if it needs an approval. Any commands are shown in full.
    pub(crate) fn approval_request(&self) -> Option<Error> {
        let approval = self.approval()?;
        let commands = self.proposed_commands().join("\n  ");
        let message = match (self.rejection(), approval.point) {
            (Some(why), _) => {
                let error =
                    Error::new(ErrorKind::Approval, format!("{approval} was rejected: {why}"));
                return Some(error.with_hint("correct, revise or cancel the plan"));
            }
            (_, ApprovalPoint::Strategy) if !commands.is_empty() => {
                let who =
                    if self.spec().untrusted { "a stranger's text" } else { "the strategist" };
                format!("{who} proposes these commands:\n  {commands}")
            }
            (_, ApprovalPoint::Apply) if let Some(target) = &self.settings().target => {
                format!("Apply waits for approval to land on {target}")
            }
            (_, ApprovalPoint::Tests) if let Some(verdict) = self.verdict() => {
                let tests = listed(&verdict.changed_tests);
                let opinion = match self.review() {
                    Some(review) if review.findings.is_empty() => {
                        "\n  the reviewer has seen them, and found nothing".to_owned()
                    }
                    Some(review) => said_by_reviewer(&review.findings),
                    None => String::new(),
                };
                format!("these changed tests wait for approval: {tests}{opinion}")
            }
            (_, ApprovalPoint::Review) if let Some(key) = &approval.step => {
                let failure = self.step(key.as_str())?.last_failure.as_ref()?;
                format!("step {key} is blocked: {}", failure.message)
            }
            (_, ApprovalPoint::Review) => {
                let sides = both_sides(self.objection()?, self.answer_to_review());
                format!("on the whole change, {sides}")
            }
            _ => format!("{approval} waits for approval"),
        };
        Some(Error::new(ErrorKind::Approval, message))
    }

    /// Brings the approvals up to date with an event that is already folded into the rest of the plan.
    pub(super) fn track_approvals(&mut self, event: &Event) {
        self.approvals.is_fresh = matches!(event, Event::Approved(_));
        if let Event::Approved(approval) = event {
            self.approvals.last_granted = Some(approval.subject.clone());
        }
        match event {
            Event::Step(key, StepMove::Finished(_)) if self.waits_at(ApprovalPoint::Steps) => {
                let Some(step) = self.schedule.tree.get(key.as_str()) else { return };
                self.approvals.steps.retain(|lineage| lineage != step.lineage());
                // Only an actor's work needs a person to look at it.
                if !step.role.is_derived() && step.by_hand.is_none() {
                    self.approvals.steps.push(step.lineage().clone());
                }
            }
            Event::Approved(Approval { step: Some(key), .. }) => {
                let lineage = self.schedule.tree.get(key.as_str()).map(StrategyDecision::lineage);
                self.approvals.steps.retain(|it| Some(it) != lineage);
            }
            Event::Approved(Approval { point: ApprovalPoint::Apply, subject, .. }) => {
                self.approvals.granted_apply = Some(subject.clone());
            }
            Event::Approved(Approval { point: ApprovalPoint::Tests, subject, .. }) => {
                self.approvals.granted_tests = Some(subject.clone());
            }
            // A person has overruled only the findings that they saw.
            Event::Reviewed(..) => self.approvals.granted_review = None,
            Event::Approved(Approval { point: ApprovalPoint::Review, subject, .. }) => {
                self.approvals.granted_review = Some(subject.clone());
            }
            Event::Approved(approval) => {
                self.approvals.granted_strategy = Some(approval.subject.clone());
            }
            Event::Rejected(approval, why) if !self.repairs_on_rejecting(approval) => {
                self.approvals.rejection = Some((approval.clone(), why.clone()));
            }
            Event::Corrected(correction, _) => {
                if matches!(
                    correction.edit,
                    Edit::Correct { .. } | Edit::Revise(_) | Edit::Replace(..)
                ) {
                    self.approvals.granted_strategy = None;
                }
                self.approvals.granted_apply = None;
                self.approvals.last_granted = None;
                self.approvals.rejection = None;
                self.approvals.strategy = self.strategy_subject();
            }
            Event::Decided(_) | Event::Replanned(_) | Event::Configured { .. } => {
                self.approvals.strategy = self.strategy_subject();
            }
            _ => {}
        }
    }

    fn waits_at(&self, point: ApprovalPoint) -> bool {
        self.settings().approve.contains(&point)
    }

    fn result_to_approve(&self, lineage: &StepKey) -> Option<Approval> {
        let (step, progress) = self.steps().find(|(step, _)| step.lineage() == lineage)?;
        if progress.state != StepState::Done {
            return None;
        }
        let result = progress.result.as_ref()?;
        let subject = Digest::of(&(lineage, progress.attempts, &result.identity));
        Some(Approval { point: ApprovalPoint::Steps, step: Some(step.key.clone()), subject })
    }

    /// The first step that is blocked on its reviewer's findings. It waits until the other steps have run.
    fn dispute_to_settle(&self) -> Option<Approval> {
        self.error_details()?;
        self.steps().find_map(|(step, progress)| {
            let result = progress.disputed_result()?;
            let subject = Digest::of(&(step.lineage(), progress.attempts, &result.identity));
            Some(Approval { point: ApprovalPoint::Review, step: Some(step.key.clone()), subject })
        })
    }

    /// A digest of the planned steps, if they need an approval. Steps that are added later do not count.
    fn strategy_subject(&self) -> Option<Digest> {
        let is_asked = self.waits_at(ApprovalPoint::Strategy) && self.decision_root_id().is_some();
        if !is_asked && self.proposed_commands().is_empty() {
            return None;
        }
        let strategy = self.tree().strategy();
        let planned = strategy.decisions.iter().filter(|it| it.role == Role::Planned && !it.added);
        let steps = planned.map(|step| (&step.key, step.wording(), &step.after, &step.follows));
        Some(Digest::of(&(steps.collect::<Vec<_>>(), &strategy.groups, &strategy.invariants)))
    }

    /// Each command that a stranger or the plan's own agent thought of, with its place.
    fn proposed_commands(&self) -> Vec<String> {
        let spec = self.spec();
        let is_proposed =
            spec.untrusted || spec.strategist.as_deref() == Some(PlanSpec::RUNTIME_ACTOR);
        if !is_proposed {
            return Vec::new();
        }
        let steps = self.tree().decisions().iter();
        let commands = steps.flat_map(|step| {
            let commands = step.shell.iter().chain(&step.checks);
            commands.map(|command| format!("step {}: {command:?}", step.key))
        });
        let rules = self.tree().strategy().invariants.iter();
        let rules = rules.filter(|rule| spec.untrusted && !spec.settings.invariants.contains(rule));
        let checks = rules
            .flat_map(|rule| &rule.checks)
            .map(|command| format!("after every step: {command:?}"));
        commands.chain(checks).collect()
    }
}
