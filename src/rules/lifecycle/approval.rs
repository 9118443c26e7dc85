//! Commands that an agent proposed run only once a person has seen them.

use super::Plan;
use crate::domain::{
    error::{Error, ErrorKind},
    id::Digest,
    record::PlanSpec,
};

impl Plan {
    /// Each command that the plan's own agent thought of, with its step.
    fn proposed_commands(&self) -> Vec<String> {
        let is_proposed = self.spec().strategist.as_deref() == Some(PlanSpec::RUNTIME_ACTOR);
        let steps = self.tree().decisions().iter().filter(|_| is_proposed);
        steps
            .flat_map(|step| {
                step.shell
                    .iter()
                    .chain(&step.checks)
                    .map(|command| format!("step {}: {command:?}", step.key))
            })
            .collect()
    }

    /// Names what an approval would now be for, if there is any such thing.
    pub(super) fn approval_subject(&self) -> Option<Digest> {
        Some(self.proposed_commands())
            .filter(|commands| !commands.is_empty())
            .map(|commands| Digest::of(&commands))
    }

    /// What the plan waits with, which shows every command in full.
    pub(super) fn approval_request(&self) -> Error {
        let message = format!(
            "the strategist proposes these commands:\n  {}",
            self.proposed_commands().join("\n  ")
        );
        Error::new(ErrorKind::Approval, message)
    }
}
