//! What an agent is told of the steps before its own. None of it enters a fingerprint.

use std::collections::HashMap;

use super::{plan::Plan, step::Question};
use crate::plan::{decision::StrategyDecision, id::StepKey};

/// How much of the notes one step is given.
const NOTES_BYTES: usize = 8 * 1024;

/// What a prompt needs from the plan's record, beside the decisions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Memory {
    /// The notes of the step's ancestors, in plan order.
    pub(crate) notes: Vec<(StepKey, String)>,
    /// How many earlier notes did not fit.
    pub(crate) notes_left_out: usize,
    pub(crate) questions: HashMap<StepKey, Vec<Question>>,
}

impl Memory {
    /// The question that the guidance with this `index` answered, if it answered one.
    pub(crate) fn question(&self, step: &StepKey, index: usize) -> Option<&str> {
        let question = self.questions.get(step)?.iter().find(|it| it.answer == index)?;
        Some(&question.text)
    }
}

impl Plan {
    /// It reads the whole plan, so a step that no agent carries out gets none.
    pub(crate) fn memory(&self, step: &StrategyDecision) -> Memory {
        let mut memory = Memory::default();
        if !self.spec().gives_to_agent(step) {
            return memory;
        }
        let Some(node) = self.tree().node(step.key.as_str()) else { return memory };
        let mut bytes = 0;
        let awaited = Vec::from_iter(self.tree().before(node));
        for (ancestor, result) in self.results_up_to(&awaited) {
            let key = &self.step_at(ancestor).0.key;
            for note in result.outcome.notes.iter().rev() {
                bytes += key.as_str().len() + note.len();
                if bytes <= NOTES_BYTES {
                    memory.notes.push((key.clone(), note.clone()));
                } else {
                    memory.notes_left_out += 1;
                }
            }
        }
        memory.notes.reverse();
        for (step, progress) in self.steps().filter(|(_, it)| !it.questions.is_empty()) {
            memory.questions.insert(step.key.clone(), progress.questions.clone());
        }
        memory
    }
}
