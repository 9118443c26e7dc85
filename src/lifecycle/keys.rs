//! Idempotency keys. A step's key stays the same through its retries, and is new whenever its work must be done again.

use std::collections::{HashMap, HashSet};

use crate::plan::id::{Digest, PlanId, StepKey};

/// What each step has run under so far. It outlasts a correction that drops the step.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Keys {
    runs: HashMap<StepKey, Vec<Run>>,
    cancelled_children: HashSet<PlanId>,
}

/// A step's attempts under one key, once they have given a result or started a child.
#[derive(Debug, Clone, PartialEq)]
struct Run {
    fingerprint: Digest,
    child: Option<PlanId>,
}

/// Gives one step its key, once the fingerprint of its attempt is known.
#[derive(Debug, Clone)]
pub(crate) struct KeyOfStep {
    prefix: String,
    runs: Vec<Run>,
    /// Whether the last run still counts, so that an attempt with its fingerprint only repeats it.
    last_stands: bool,
}

impl Keys {
    pub(super) fn of_step(&self, plan: PlanId, step: &StepKey) -> KeyOfStep {
        let runs = self.runs.get(step).cloned().unwrap_or_default();
        let last_child = runs.last().and_then(|run| run.child);
        let last_stands = last_child.is_none_or(|child| !self.cancelled_children.contains(&child));
        KeyOfStep { prefix: format!("{plan}/{step}"), runs, last_stands }
    }

    pub(super) fn note_run(&mut self, step: &StepKey, fingerprint: &Digest, child: Option<PlanId>) {
        let runs = self.runs.entry(step.clone()).or_default();
        let is_same_run = runs.last().is_some_and(|last| {
            last.fingerprint == *fingerprint && (child.is_none() || child == last.child)
        });
        if !is_same_run {
            runs.push(Run { fingerprint: fingerprint.clone(), child });
        }
    }

    pub(super) fn note_cancelled(&mut self, child: PlanId) {
        self.cancelled_children.insert(child);
    }
}

impl KeyOfStep {
    /// Corrections can bring a step back to an earlier fingerprint. Its key then counts those returns,
    /// since a service that has seen the earlier key would ignore the call.
    pub(crate) fn with(&self, fingerprint: &Digest) -> String {
        let superseded = match self.runs.split_last() {
            Some((last, earlier)) if self.last_stands && last.fingerprint == *fingerprint => {
                earlier
            }
            _ => &self.runs,
        };
        match superseded.iter().filter(|run| run.fingerprint == *fingerprint).count() {
            0 => format!("{}/{fingerprint}", self.prefix),
            returns => format!("{}/{fingerprint}/{returns}", self.prefix),
        }
    }
}
