//! From a person's correction to the decisions that follow. The ordinary loop does the rest.

use std::sync::Arc;

use crate::{
    lifecycle::{Command, Impact, Plan, Refusal, State, StepState, decide},
    plan::{
        decision::{DecisionTree, Role, StrategyDecision},
        error::{Error, Result},
        id::StepKey,
        record::{Correction, Edit},
    },
};

impl Plan {
    /// The command that makes `correction`, for [`decide`].
    pub fn correct(&self, mut correction: Correction) -> Result<Command> {
        if matches!(self.state(), State::Applied | State::Cancelled | State::Undone) {
            return Err(Refusal::Finished(self.state()).into());
        }
        if correction.foreseen_at.take().is_some_and(|version| !self.is_as_seen_at(version)) {
            return Err(Refusal::NotWhatWasShown.into());
        }
        let tree = match &correction.edit {
            Edit::Correct { step, guidance, shell } => {
                Error::require_all([
                    (
                        guidance.is_some() || shell.is_some(),
                        "a correction needs guidance or a command",
                    ),
                    (guidance.iter().all(|it| !it.trim().is_empty()), "the guidance is empty"),
                    (shell.iter().all(|it| !it.trim().is_empty()), "the command is empty"),
                ])?;
                self.with_step(step, |step| step.supersede(guidance.clone(), shell.clone()))?
            }
            Edit::Reject { step, why } => self.with_step_rejected(step, why)?,
            Edit::Skip(step) => self.with_step(step, |step| step.skipped = true)?,
            Edit::Replace(step, steps) => self.with_step_replaced(step, steps)?,
            Edit::Amend(Some(step), changeset) => self.with_step(step, |step| {
                step.supersede(None, None);
                step.by_hand = Some(changeset.clone());
            })?,
            Edit::Amend(None, changeset) => {
                let step = StrategyDecision {
                    role: Role::Amendment,
                    by_hand: Some(changeset.clone()),
                    ..StrategyDecision::new("", "Amend the plan's work by hand")
                };
                let keys = (1..).map(|number| format!("amend-{number}"));
                DecisionTree::new(self.tree().with_last(keys, step))?
            }
            Edit::Revise(definition) => self.revised(definition, correction.format)?,
            Edit::Settle(_) => DecisionTree::new(self.tree().strategy().clone())?,
        };
        let tree = self.without_unfinished_repairs(tree)?;
        Ok(Command::Correct(Arc::new(correction), Arc::new(tree)))
    }

    /// The plan as `correction` would at first leave it, and what would follow if each step that
    /// runs gave a different result and each replay were clean.
    pub fn foresee(&self, correction: Correction) -> Result<(Self, Impact)> {
        let command = self.correct(correction)?;
        let reached = self.running_steps_stopped_by(&command);
        let mut corrected = self.clone();
        for event in decide(self, command)? {
            corrected.apply(&event);
        }
        let mut impact = Impact::expected(self, &corrected)?;
        let running = self.steps().filter(|(_, progress)| progress.state == StepState::Running);
        for (step, _) in running.filter(|(step, _)| !reached.contains(&step.key)) {
            let is_other = |key: &StepKey| {
                corrected.tree().get(key.as_str()).is_none_or(|it| it.lineage() != step.lineage())
            };
            impact.rerun.retain(is_other);
        }
        Ok((corrected, impact))
    }

    /// The running steps that must stop before `command`, a correction, can be made in mid-run.
    pub(super) fn running_steps_stopped_by(&self, command: &Command) -> Vec<StepKey> {
        match command {
            Command::Correct(_, tree) => self.running_steps_reached_by(tree),
            _ => Vec::new(),
        }
    }
}
