//! What surrounds an actor: the setup before it, and the hook and checks after.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{PhaseResult, guard::guarded, turns::Turns};
use crate::{
    actor::{Attempt, tool::SHELL},
    changeset::ChangesetStore,
    plan::{
        error::{Error, ErrorKind, Result},
        record::{ActorError, Changeset, Settings},
        retry::Retry,
        text::listed,
    },
    process::missing::hook_lacked_program,
};

/// The folder that commands run in, in the workspace at `root`. It may have no committed file yet.
pub(super) fn working_folder(settings: &Settings, root: &Path) -> Result<PathBuf> {
    let folder = settings.folder_in(root);
    std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    Ok(folder)
}

/// Runs the repository's hook. One that cannot run is the environment's fault, and spends no retry.
pub(super) async fn hook(attempt: &Attempt, command: &str, root: &Path) -> PhaseResult {
    let Err(mut error) = run(attempt, "", command).await else { return Ok(()) };
    let failure = &mut error.failure;
    if failure.kind == ErrorKind::Environment || hook_lacked_program(&failure.output, root) {
        failure.kind = ErrorKind::Environment;
        failure.retry = Retry::Never;
        failure.message = "the repository's pre-commit hook cannot run".to_owned();
        failure.hint = "install what it needs, or add --no-verify to skip it".to_owned();
    } else if failure.kind == ErrorKind::Actor {
        failure.message = "the repository's pre-commit hook refused the change".to_owned();
        failure.hint = "mend what it found, or add --no-verify to skip it".to_owned();
    }
    Err(error)
}

/// A setup that fails is retried, since it often needs the network, but it is never the step's fault.
pub(super) async fn set_up(attempt: &Attempt, command: &str) -> PhaseResult {
    run(attempt, "the setup ", command).await.map_err(|mut error| {
        error.failure.kind = ErrorKind::Environment;
        error.with_hint("fix the setup command, or what it needs, then resume the plan")
    })
}

/// A check that fails beside another may only have lost a port or a lock, so it is tried again alone.
pub(super) async fn check(attempt: &Attempt, turns: &Turns) -> PhaseResult {
    for command in attempt.checks() {
        let check = || run(attempt, "the check ", command);
        let (result, had_company) = turns.shared(check()).await;
        if result.is_err() && had_company && !attempt.cancellation.is_cancelled() {
            turns.alone(check()).await?;
        } else {
            result?;
        }
    }
    Ok(())
}

/// Fails a changeset that alters what an invariant protects.
pub(super) async fn protect(
    attempt: &Attempt,
    changeset: &Changeset,
    changesets: &dyn ChangesetStore,
) -> PhaseResult {
    if attempt.invariants().iter().all(|rule| rule.protect.is_empty()) {
        return Ok(());
    }
    let mut paths = changesets.paths(changeset).await?;
    // A glob may be written from the top of the tree, or from the folder that commands run in.
    let within = paths.iter().filter_map(|path| attempt.spec.settings.within_folder(path));
    paths.extend(Vec::from_iter(within.map(str::to_owned)));
    for rule in attempt.invariants() {
        let touched = rule.protected(&paths)?;
        if !touched.is_empty() {
            return Err(ActorError::failed(format!(
                "it changed {}, against the invariant {:?}",
                listed(&touched),
                rule.text
            )));
        }
    }
    Ok(())
}

async fn run(attempt: &Attempt, role: &str, command: &str) -> PhaseResult {
    let call = attempt.call_tool(SHELL, json!({ "command": command }));
    guarded(&attempt.cancellation, call).await.map(drop).map_err(|mut error| {
        if error.failure.message.starts_with('`') {
            error.failure.message.insert_str(0, role);
        }
        error
    })
}
