//! The commands that must succeed after a step.

use async_trait::async_trait;

use super::turns::Turns;
use crate::{
    engine::{submission::Submission, verifier::Verifier},
    plan::record::ActorError,
};

/// Runs the step's own checks, the plan's, and those of the invariants.
#[derive(Default)]
pub(super) struct Checks {
    turns: Turns,
}

#[async_trait]
impl Verifier for Checks {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        if work.attempt().checks().next().is_none() {
            return Ok(());
        }
        work.folder().await?;
        for command in work.attempt().checks() {
            let check = || work.run_command("the check ", command);
            let (result, ran_beside_another) = self.turns.shared(check()).await;
            // It may only have lost a port or a lock to the other.
            if result.is_err() && ran_beside_another && !work.attempt().cancellation.is_cancelled()
            {
                self.turns.alone(check()).await?;
            } else {
                result?;
            }
        }
        Ok(())
    }
}
