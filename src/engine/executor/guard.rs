//! Calling a host's code, which may panic or ignore a request to stop.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::PhaseResult;
use crate::plan::{error::ErrorKind, record::ActorError};

/// How long work has to end by itself once it is asked to.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `work`, turning a panic into a failure, and dropping it if it outstays `stop`.
pub(super) async fn guarded<T, E: Into<ActorError>>(
    stop: &CancellationToken,
    work: impl Future<Output = Result<T, E>>,
) -> PhaseResult<T> {
    let outstayed = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        biased;
        outcome = AssertUnwindSafe(work).catch_unwind() => match outcome {
            Ok(outcome) => outcome.map_err(Into::into),
            Err(panic) => {
                let said = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
                let mut error = ActorError::failed(format!("it panicked: {}", said.unwrap_or("no message")));
                error.failure.exception_type = crate::plan::record::ExceptionType::Panic;
                Err(error)
            }
        },
        () = outstayed => Err(ActorError::of_kind(ErrorKind::Interrupted, "it was stopped")),
    }
}
