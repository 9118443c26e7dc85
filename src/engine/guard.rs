//! Calling a host's code, which may panic or ignore a request to stop.

use std::{any::Any, panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::plan::{
    error::ErrorKind,
    record::{ActorError, ExceptionType},
};

/// How a phase or an attempt ends. Any error in it is a failure for the record.
pub(crate) type PhaseResult<T = ()> = Result<T, ActorError>;

/// How long work has to end by itself once it is asked to.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `work`, turning a panic into a failure, and dropping it if it goes on long after `stop`.
pub(crate) async fn guarded<T, E: Into<ActorError>>(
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
            Err(panic) => Err(panicked(&*panic)),
        },
        () = outstayed => Err(ActorError::of_kind(ErrorKind::Interrupted, "it was stopped")),
    }
}

fn panicked(panic: &(dyn Any + Send)) -> ActorError {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = panic.downcast_ref::<&str>().copied().or(formatted).unwrap_or("no message");
    let mut error = ActorError::failed(format!("it panicked: {message}"));
    error.failure.exception_type = ExceptionType::Panic;
    error
}
