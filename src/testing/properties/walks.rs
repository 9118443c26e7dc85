//! Random walks through a plan's lifecycle. They need no engine, since `decide` is pure.

use std::fmt;

use proptest::{
    collection::vec,
    prelude::{Strategy, any},
    sample::Index,
};
use uuid::Uuid;

use super::{
    commands::{endings, granted, interventions, progress, surprises},
    graphs::any_plan,
};
use crate::{
    lifecycle::{Command, Event, NewPlan, Plan, decide},
    plan::record::PlanSpec,
};

const MAX_TURNS: usize = 100;

/// A plan, and some [legal commands](super::legal_commands) that it was given in turn.
#[derive(Clone)]
#[non_exhaustive]
pub struct Walk {
    /// What the plan was created with.
    pub origin: NewPlan,
    /// The commands, and what came of each.
    pub turns: Vec<Turn>,
}

/// One command of a [`Walk`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Turn {
    /// The command.
    pub command: Command,
    /// The events that it gave.
    pub events: Vec<Event>,
    /// The plan after them.
    pub plan: Plan,
}

/// Walks of [any plan](any_plan). Between them they reach every state of a plan and of a step.
pub fn any_walk() -> impl Strategy<Value = Walk> {
    let origins = (any_plan(), any::<bool>(), any::<bool>());
    walks_of(origins.prop_map(|(spec, gated, applies)| NewPlan { gated, applies, ..spec.into() }))
}

/// Walks of up to 100 commands, each of one of `plans`: a strategy for a [`PlanSpec`], such as `Just(spec)`.
///
/// A walk shrinks towards fewer commands, and towards those that plainly take the plan forward.
pub fn walks_of(plans: impl Strategy<Value: Into<NewPlan>>) -> impl Strategy<Value = Walk> {
    let choices = vec((0..100u32, any::<Index>()), 1..=MAX_TURNS);
    (plans, choices).prop_map(|(origin, choices)| Walk::take(origin.into(), &choices))
}

impl Walk {
    /// Each choice is a percentile for the kind of command, and which one of that kind.
    fn take(origin: NewPlan, choices: &[(u32, Index)]) -> Self {
        let mut plan = Plan::new(Uuid::nil().into(), origin.clone());
        let mut turns = Vec::new();
        for (percentile, index) in choices {
            let kind = match percentile {
                0..72 => progress,
                72..93 => surprises,
                93..98 => interventions,
                _ => endings,
            };
            let mut commands = granted(&plan, kind(&plan));
            if commands.is_empty() {
                commands = granted(&plan, progress(&plan));
            }
            if commands.is_empty() {
                continue;
            }
            let command = index.get(&commands).clone();
            let events = decide(&plan, command.clone()).unwrap_or_default();
            for event in &events {
                plan.apply(event);
            }
            turns.push(Turn { command, events, plan: plan.clone() });
        }
        Self { origin, turns }
    }

    /// The plan after each command.
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.turns.iter().map(|turn| &turn.plan)
    }

    /// The whole log, from the plan's creation.
    pub fn log(&self) -> Vec<Event> {
        let later = self.turns.iter().flat_map(|turn| turn.events.iter().cloned());
        [Event::Created(self.origin.clone())].into_iter().chain(later).collect()
    }
}

/// A failed property prints its walk, so this is short: the steps, and the name of each event.
impl fmt::Debug for Walk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PlanSpec { steps, definition, settings, .. } = &*self.origin.spec;
        writeln!(f, "a plan with {} jobs and OnFailure::{:?}", settings.jobs, settings.on_failure)?;
        f.write_str(definition)?;
        for step in steps.iter().flat_map(|steps| &steps.decisions) {
            writeln!(f, "  {}", serde_json::to_string(step).map_err(|_| fmt::Error)?)?;
        }
        for turn in &self.turns {
            for event in &turn.events {
                match event.step() {
                    Some(step) => write!(f, "{} {step}, ", event.name())?,
                    None => write!(f, "{}, ", event.name())?,
                }
            }
            writeln!(f, "so it is {}", turn.plan.state())?;
        }
        Ok(())
    }
}
