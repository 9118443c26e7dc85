//! What a correction does to each step: as it is foreseen, and as it turned out.

use std::{collections::HashMap, sync::Arc};

use super::{Event, Inputs, Plan, Recorded, StepMove, StepState, decide};
use crate::plan::{
    decision::{Role, StrategyDecision},
    error::Result,
    id::{Digest, StepKey, TreeId},
    record::{Changeset, Correction, Outcome, StepResult},
};

/// What a correction does to each step. The step that ticks the plan file is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Impact {
    /// The steps that are carried out.
    pub rerun: Vec<StepKey>,
    /// Those whose changesets are replayed on a new input, with no actor.
    pub replayed: Vec<StepKey>,
    /// Those whose results stand as they are.
    pub kept: Vec<StepKey>,
}

impl Impact {
    /// What has come of the latest correction in `log`, which leaves the plan as `plan`.
    pub fn of(plan: &Plan, log: &[Recorded]) -> Self {
        let events = log.iter().rev().map(|entry| &entry.event);
        Self::after(plan, events.take_while(|event| !matches!(event, Event::Corrected(..))))
    }

    fn after<'a>(plan: &Plan, events: impl Iterator<Item = &'a Event>) -> Self {
        let mut has_run = HashMap::new();
        for event in events {
            if let Event::Step(key, how @ (StepMove::Started | StepMove::Replayed(_))) = event {
                *has_run.entry(key).or_default() |= *how == StepMove::Started;
            }
        }
        let mut impact = Self::default();
        for (step, progress) in plan.steps().filter(|(step, _)| step.role != Role::Tick) {
            match has_run.get(&step.key) {
                Some(true) => impact.rerun.push(step.key.clone()),
                Some(false) => impact.replayed.push(step.key.clone()),
                None if progress.state == StepState::Done => impact.kept.push(step.key.clone()),
                None => {}
            }
        }
        impact
    }
}

impl Plan {
    /// The plan as `correction` would at first leave it, and what would follow if each step that
    /// runs gave a different result and each replay were clean.
    pub fn foresee(&self, correction: Correction) -> Result<(Self, Impact)> {
        let mut corrected = self.clone();
        decide(self, self.correct(correction)?)?.iter().for_each(|event| corrected.apply(event));
        let (mut plan, mut events) = (corrected.clone(), Vec::new());
        let keys: HashMap<_, _> =
            self.steps().map(|(step, _)| (step.lineage(), &step.key)).collect();
        while let Some(step) = { plan.ready_steps().next().cloned() } {
            for step_move in
                plan.likely_moves(&step, keys.get(step.lineage()).map(|key| (self, *key)))
            {
                let is_outdated = matches!(step_move, StepMove::Outdated(_));
                let mut moves = vec![Event::Step(step.key.clone(), step_move)];
                let shorter = plan.without_repairs_from(&step.key).filter(|_| is_outdated);
                moves.extend(shorter.transpose()?.map(|tree| Event::Decided(Arc::new(tree))));
                moves.iter().for_each(|event| plan.apply(event));
                events.extend(moves);
            }
        }
        Ok((corrected, Impact::after(&plan, events.iter())))
    }

    /// What the executor would do with a ready step, with made-up names for trees that are not known.
    fn likely_moves(
        &self,
        step: &StrategyDecision,
        before: Option<(&Self, &StepKey)>,
    ) -> [StepMove; 2] {
        let made_up = |what: &str| format!("{what} of {} at {}", step.key, self.version());
        let (inputs, progress) = (Inputs::of(self, &step.key), self.step(step.key.as_str()));
        let earlier =
            progress.filter(|step| step.may_stand).and_then(|step| step.result.as_deref());
        let is_same_mix =
            before.is_some_and(|(plan, key)| Inputs::of(plan, key).same_files(&inputs));
        let input =
            inputs.start.clone().map(|start| match earlier.and_then(|it| it.changeset.as_ref()) {
                _ if inputs.replays.is_empty() => start,
                Some(changeset) if is_same_mix => changeset.input.clone(),
                _ => made_up("input").into(),
            });
        let fingerprint = inputs.fingerprint(self.tree(), step, input.as_ref());
        let changeset = input.clone().filter(|_| !self.settings().read_only);
        let changeset =
            changeset.map(|input| Changeset::new(input, TreeId::from(made_up("output"))));
        let Some(earlier) = earlier else {
            let identity = Digest::from(made_up("result"));
            let (outcome, warnings) = (Outcome::default(), Vec::new());
            let result = StepResult { outcome, changeset, fingerprint, identity, warnings };
            return [StepMove::Started, StepMove::Finished(Arc::new(result))];
        };
        let verdict = match earlier.review(&fingerprint, input.as_ref(), self.may_replay()) {
            Review::Kept => StepMove::Kept,
            Review::Outdated(why) => StepMove::Outdated(why.to_owned()),
            Review::ToReplay(..) => {
                StepMove::Replayed(Arc::new(StepResult { changeset, ..earlier.clone() }))
            }
        };
        [StepMove::Reviewing, verdict]
    }
}

/// Whether an earlier result still stands, as far as can be told without trying it.
pub(crate) enum Review<'a> {
    Kept,
    /// It stands if this changeset fits this input, and its checks pass there.
    ToReplay(&'a Changeset, &'a TreeId),
    /// It does not, for this reason.
    Outdated(&'static str),
}

impl StepResult {
    /// How it stands, now that its step has this `fingerprint` and `input`.
    pub(crate) fn review<'a>(
        &'a self,
        fingerprint: &Digest,
        input: Option<&'a TreeId>,
        may_replay: bool,
    ) -> Review<'a> {
        match self.changeset.as_ref().zip(input).filter(|(old, input)| old.input != **input) {
            _ if self.fingerprint != *fingerprint => {
                Review::Outdated("the step has changed, or a result or input that it needs")
            }
            None => Review::Kept,
            Some((old, input)) if may_replay => Review::ToReplay(old, input),
            Some(_) => Review::Outdated("its input has changed, and nothing is to be replayed"),
        }
    }
}
