//! The commands that run around an actor: the setup before it, and the checks after.

use serde_json::json;

use super::{PhaseResult, guard::guarded};
use crate::{
    domain::error::ErrorKind,
    parts::{actor::Attempt, tool::SHELL},
};

/// A setup that fails is retried, since it often needs the network, but it is never the step's fault.
pub(super) async fn set_up(attempt: &Attempt, command: &str) -> PhaseResult {
    run(attempt, "the setup ", command).await.map_err(|mut error| {
        error.failure.kind = ErrorKind::Environment;
        error.with_hint("fix the setup command, or what it needs, then resume the plan")
    })
}

pub(super) async fn check(attempt: &Attempt) -> PhaseResult {
    for command in attempt.checks() {
        run(attempt, "the check ", command).await?;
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
