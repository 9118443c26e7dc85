//! The repository's pre-commit hook.

use async_trait::async_trait;

use super::landing::LandingGuard;
use crate::{
    actor::tool::SHELL,
    engine::{submission::Submission, verifier::Verifier},
    plan::{error::ErrorKind, record::ActorError, remedy::Remedy},
};

/// Runs the hook on an actor's change. If the hook edits files, it runs once more on its own edits.
pub(super) struct Hook;

#[async_trait]
impl Verifier for Hook {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        let attempt = work.attempt();
        if work.outcome().is_none() || attempt.spec.settings.no_verify || !attempt.tools.has(SHELL)
        {
            return Ok(());
        }
        let mut verdict = Ok(());
        for _ in 0..2 {
            let Some(staged) = work.changeset().filter(|it| !it.is_empty()).cloned() else {
                return Ok(());
            };
            let Some(workspace) = &mut work.workspace else { break };
            let Some(command) = workspace.stage_for_hook(&staged).await? else { break };
            verdict = work.run_command("", &command).await.map_err(|error| explained(error, work));
            if verdict.as_ref().is_err_and(|error| error.failure.kind != ErrorKind::Actor) {
                break;
            }
            work.snapshot().await?;
            LandingGuard.verify(work).await?;
            if work.changeset() == Some(&staged) {
                break;
            }
        }
        verdict
    }
}

/// A hook that cannot run is the environment's fault, and spends no retry.
fn explained(mut error: ActorError, work: &Submission<'_>) -> ActorError {
    let failure = &mut error.failure;
    let lacked_program =
        work.workspace.as_ref().is_some_and(|it| it.hook_lacked_program(&failure.output));
    if failure.remedy == Some(Remedy::ChangeSandbox) {
        error
    } else if failure.remedy == Some(Remedy::AllowWrite) {
        failure.message = "the repository's pre-commit hook failed in the sandbox".to_owned();
        error
    } else if failure.kind == ErrorKind::Environment || lacked_program {
        failure.kind = ErrorKind::Environment;
        failure.message = "the repository's pre-commit hook cannot run".to_owned();
        error.permanent().with_remedy(Remedy::SkipHook)
    } else if failure.kind == ErrorKind::Actor {
        failure.message = "the repository's pre-commit hook refused the change".to_owned();
        error.with_remedy(Remedy::SkipHook)
    } else {
        error
    }
}
