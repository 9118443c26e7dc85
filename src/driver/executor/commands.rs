//! What surrounds an actor: the setup before it, and the checks after.

use serde_json::json;

use super::{PhaseResult, guard::guarded, turns::Turns};
use crate::{
    domain::{
        error::ErrorKind,
        record::{ActorError, Changeset},
    },
    parts::{actor::Attempt, changeset::ChangesetStore, tool::SHELL},
    rules::view::listed,
};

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
    let paths = changesets.paths(changeset).await?;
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
