//! From a person's correction to the decisions that follow. The ordinary loop does the rest.

use std::sync::Arc;

use super::{Command, Plan, Refusal, State};
use crate::plan::{
    decision::{DecisionTree, Role, Strategy, StrategyDecision},
    error::{Error, Result},
    id::StepKey,
    record::{Correction, Edit},
};

impl Plan {
    /// The command that makes `correction`.
    pub(crate) fn correct(&self, mut correction: Correction) -> Result<Command> {
        if matches!(self.state(), State::Applied | State::Cancelled) {
            return Err(Refusal::Finished(self.state()).into());
        }
        if correction.foreseen_at.take().is_some_and(|version| version != self.version()) {
            return Err(Refusal::NotWhatWasShown.into());
        }
        let tree = match &correction.edit {
            Edit::Correct { step, guidance, shell } => {
                Error::unless_all([
                    (
                        guidance.is_some() || shell.is_some(),
                        "a correction needs guidance or a command",
                    ),
                    (guidance.iter().all(|it| !it.trim().is_empty()), "the guidance is empty"),
                    (shell.iter().all(|it| !it.trim().is_empty()), "the command is empty"),
                ])?;
                self.with_step(step, |step| step.supersede(guidance.clone(), shell.clone()))?
            }
            Edit::Reject { step, why } => {
                let guidance = format!("A person rejected the last result: {why}");
                self.with_step(step, |step| step.supersede(Some(guidance), None))?
            }
            Edit::Skip(step) => self.with_step(step, |step| step.skipped = true)?,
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
        Ok(Command::Correct(Arc::new(correction), Arc::new(tree)))
    }

    fn with_step(
        &self,
        key: &StepKey,
        change: impl FnOnce(&mut StrategyDecision),
    ) -> Result<DecisionTree> {
        let node = self.board.step_node(key.as_str());
        let mut strategy = self.tree().strategy().clone();
        let step =
            &mut strategy.decisions[node.ok_or_else(|| Refusal::UnknownStep(key.clone()))?];
        change(step);
        let is_built_in = matches!(step.role, Role::Tick | Role::Amendment);
        if is_built_in && !step.skipped && step.by_hand.is_none() {
            return Err(Error::validation(format!("no actor carries out step {key}"))
                .with_hint("correct one of the plan's own steps, or amend or skip this one"));
        }
        DecisionTree::new(strategy)
    }

    /// `planned`, followed by those of the steps that planloom has added which are `kept`.
    pub(super) fn with_added_steps(
        &self,
        planned: Strategy,
        kept: impl Fn(&StrategyDecision) -> bool,
    ) -> Result<DecisionTree> {
        let added =
            self.tree().decisions().iter().filter(|it| it.role != Role::Planned && kept(it));
        added.cloned().try_fold(DecisionTree::new(planned)?, |tree, step| {
            let key = step.key.to_string();
            let keys =
                [key.clone()].into_iter().chain((2..).map(|number| format!("{key}-{number}")));
            DecisionTree::new(tree.with_last(keys, step))
        })
    }
}
