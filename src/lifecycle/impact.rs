//! What a correction does to each step: as it is foreseen, and as it turned out.

use std::{collections::HashMap, sync::Arc};

use super::{
    command::StepMove,
    event::{Event, Recorded},
    inputs::Inputs,
    plan::Plan,
    recheck::Recheck,
    state::StepState,
};
use crate::plan::{
    decision::{Delta, StrategyDecision},
    error::Result,
    id::{Digest, StepKey, TreeId},
    record::{Changeset, StepResult},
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
    /// The repairs whose results drop out. A new repair may take such a key.
    pub dropped: Vec<StepKey>,
}

impl Impact {
    /// What has come of the latest correction in `log`, which leaves the plan as `plan`.
    pub fn of(plan: &Plan, log: &[Recorded]) -> Self {
        let events = log.iter().rev().map(|entry| &entry.event);
        let mut since = Vec::from_iter(events.take_while(|it| !matches!(it, Event::Corrected(..))));
        since.reverse();
        Self::after(plan, &since)
    }

    fn after(plan: &Plan, events: &[&Event]) -> Self {
        let mut has_run = HashMap::new();
        for event in events {
            if let Event::Step(key, how @ (StepMove::Started | StepMove::Replayed(_))) = event {
                *has_run.entry(key).or_default() |= *how == StepMove::Started;
            }
        }
        let mut impact = Self::default();
        for pair in events.windows(2) {
            if let [Event::Step(key, StepMove::Outdated(_)), Event::Replanned(_)] = pair {
                impact.dropped.push(key.clone());
            }
        }
        for (step, progress) in plan.steps().filter(|(step, _)| !step.role.is_derived()) {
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

impl Impact {
    /// What would follow if each step that runs gave a different result and each replay were clean.
    ///
    /// It plays the `corrected` plan through with made-up trees, by the rules that the executor follows.
    pub(crate) fn expected(original: &Plan, corrected: &Plan) -> Result<Self> {
        let old_keys: HashMap<_, _> =
            original.steps().map(|(step, _)| (step.lineage(), &step.key)).collect();
        let mut plan = corrected.clone();
        let mut events = Vec::new();
        while let Some(step) = first_ready(&plan) {
            if let Some(bypassed) = likely_bypass(&plan, &step) {
                plan.apply(&Event::Step(step.key, bypassed));
                continue;
            }
            let old_inputs = old_keys.get(step.lineage()).map(|key| Inputs::of(original, key));
            for step_move in likely_moves(&plan, &step, old_inputs.as_ref()) {
                let without_repairs = plan.without_stale_repairs(&step.key, &step_move);
                let event = Event::Step(step.key.clone(), step_move);
                plan.apply(&event);
                events.push(event);
                if let Some(tree) = without_repairs {
                    let event = Event::Replanned(Arc::new(Delta::between(plan.tree(), &tree?)));
                    plan.apply(&event);
                    events.push(event);
                }
            }
        }
        Ok(Self::after(&plan, &Vec::from_iter(&events)))
    }
}

fn first_ready(plan: &Plan) -> Option<StrategyDecision> {
    plan.ready_steps().next().cloned()
}

/// The move that skips a step, if its condition fails on the outputs that are on record.
///
/// A condition on a step that has yet to give an output is taken to hold.
fn likely_bypass(plan: &Plan, step: &StrategyDecision) -> Option<StepMove> {
    let is_unknown = |key: &StepKey| plan.output(key.as_str()).is_some_and(|it| it.is_null());
    if step.when.iter().any(|condition| is_unknown(&condition.step)) {
        return None;
    }
    let node = plan.schedule.step_node(step.key.as_str())?;
    let needed = plan.schedule.preparation(node, jiff::Timestamp::MIN);
    needed.filter(|step_move| matches!(step_move, StepMove::Bypassed(_)))
}

/// What the executor would do with a ready step, which had `old_inputs` before the correction.
fn likely_moves(
    plan: &Plan,
    step: &StrategyDecision,
    old_inputs: Option<&Inputs>,
) -> [StepMove; 2] {
    let made_up = |what: &str| format!("{what} of {} at {}", step.key, plan.version());
    let inputs = Inputs::of(plan, &step.key);
    let rechecked = plan.step(step.key.as_str()).filter(|step| step.stage.is_for_recheck());
    let earlier = rechecked.and_then(|step| step.result.as_deref());
    let has_same_files = old_inputs.is_some_and(|old| old.same_files(&inputs));
    let input =
        inputs.start.clone().map(|start| match earlier.and_then(|it| it.changeset.as_ref()) {
            _ if inputs.replays.is_empty() => start,
            Some(changeset) if has_same_files => changeset.input.clone(),
            _ => made_up("input").into(),
        });
    let fingerprint = inputs.fingerprint(plan.tree(), step, input.as_ref());
    let changeset = match &input {
        Some(input) if !plan.settings().read_only => {
            Some(Changeset::new(input.clone(), TreeId::from(made_up("output"))))
        }
        _ => None,
    };
    let Some(earlier) = earlier else {
        let last_result = plan.step(step.key.as_str()).and_then(|step| step.result.as_ref());
        let result = StepResult {
            outcome: last_result.map(|result| result.outcome.clone()).unwrap_or_default(),
            changeset,
            fingerprint,
            identity: Digest::from(made_up("result")),
            warnings: Vec::new(),
            review: None,
        };
        return [StepMove::Started, StepMove::Finished(Arc::new(result))];
    };
    let is_rebased = rechecked.is_some_and(|step| step.is_rebased);
    let wanted =
        inputs.fingerprint_to_recheck(plan.tree(), step, earlier, input.as_ref(), is_rebased);
    let ending = match earlier.recheck(&wanted, input.as_ref(), plan.may_replay()) {
        Recheck::Kept => StepMove::Kept,
        Recheck::Outdated(why) => StepMove::Outdated(why.to_owned()),
        Recheck::ToReplay(..) => {
            StepMove::Replayed(Arc::new(StepResult { changeset, fingerprint, ..earlier.clone() }))
        }
    };
    [StepMove::Rechecking, ending]
}
