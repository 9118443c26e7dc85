//! From a person's correction to the decisions that follow. The ordinary loop does the rest.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use super::{Command, Plan, Refusal, State};
use crate::{
    domain::{
        decision::{DecisionTree, Role, Strategy, StrategyDecision},
        error::{Error, Result},
        id::{Digest, StepKey},
        record::{Correction, Edit},
    },
    rules::import::import,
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
            Edit::Revise(definition) => self.revised(definition)?,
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

    /// The steps of `definition`, each with what is known of the step that it carries on from.
    fn revised(&self, definition: &str) -> Result<DecisionTree> {
        let spec = self.spec();
        let read = import(definition, spec.tag.as_deref())?.strategy;
        let mut strategy = read.with_invariants(spec.settings.invariants.clone());
        let written = self.as_written();
        let forebears = forebears(&written, &strategy.decisions);
        for (step, forebear) in strategy.decisions.iter_mut().zip(forebears) {
            let Some((old, (now, progress))) =
                forebear.map(|node| (&written[node], self.step_at(node)))
            else {
                step.lineage = Some(format!("{}~{}", step.key, self.version()).into());
                continue;
            };
            step.lineage = Some(now.lineage().clone()).filter(|lineage| *lineage != step.key);
            let is_unchanged = step.wording() == old.wording();
            // Mending a typo must not bring back what a person has corrected.
            (step.version, step.guidance) = (now.version, now.guidance.clone());
            if step.shell == old.shell {
                step.shell.clone_from(&now.shell);
            }
            if is_unchanged {
                // Ticking what this very plan has done must not throw that work away.
                let is_done_here = progress.result.is_some() && !now.skipped;
                let was_skipped = now.skipped && !old.skipped;
                let was_brought_back = old.skipped && !now.skipped;
                step.skipped = (step.skipped && !is_done_here && !was_brought_back) || was_skipped;
                step.by_hand.clone_from(&now.by_hand);
            }
        }
        // The tick is made in the text that the plan started from.
        let is_same_text = definition.lines().eq(spec.definition.lines());
        self.with_added_steps(strategy, |step| step.role != Role::Tick || is_same_text)
    }

    /// The planned steps, as the plan's text has them: without what corrections have changed.
    fn as_written(&self) -> Vec<StrategyDecision> {
        let spec = self.spec();
        let planned = self.tree().decisions().iter().filter(|it| it.role == Role::Planned);
        let is_text = spec.steps.is_none() && spec.strategist.is_none();
        match import(&spec.definition, spec.tag.as_deref()).map(|read| read.strategy.decisions) {
            Ok(written) if is_text && written.len() == planned.clone().count() => written,
            _ => planned.cloned().collect(),
        }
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

/// For each of the `new` steps, the place of the `old` one that it carries on from.
///
/// A key may be only a position in the file, so the wording counts first, and then the title.
fn forebears(old: &[StrategyDecision], new: &[StrategyDecision]) -> Vec<Option<usize>> {
    let likenesses: [fn(&StrategyDecision) -> Digest; 4] = [
        |step| Digest::of(&(&step.key, step.wording())),
        |step| Digest::of(&step.wording()),
        |step| Digest::of(&step.title),
        |step| Digest::of(&step.key),
    ];
    let (mut found, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    for likeness in likenesses {
        let mut free: HashMap<_, VecDeque<_>> = HashMap::new();
        for (place, step) in old.iter().enumerate().filter(|(place, _)| !taken[*place]) {
            free.entry(likeness(step)).or_default().push_back(place);
        }
        for (step, found) in new.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
            *found = free.get_mut(&likeness(step)).and_then(VecDeque::pop_front);
            found.iter().for_each(|place| taken[*place] = true);
        }
    }
    found
}
