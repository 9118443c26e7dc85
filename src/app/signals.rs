//! Being asked to stop.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::{Error, ErrorKind, Result, process::ignores_hangup};

/// Calls `stop` on Ctrl-C, SIGTERM or a closed terminal, in place of dying at once.
pub(super) fn on_stop(stop: impl FnOnce() + Send + 'static) -> Result<()> {
    let is_under_nohup = ignores_hangup();
    let watch = |kind| {
        signal(kind).map_err(|cause| {
            Error::caused(ErrorKind::Environment, "cannot watch for signals", cause)
        })
    };
    let mut interrupt = watch(SignalKind::interrupt())?;
    let mut terminate = watch(SignalKind::terminate())?;
    let mut hangup = watch(SignalKind::hangup())?;
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv(), if !is_under_nohup => {}
        }
        stop();
    });
    Ok(())
}

/// As [`on_stop`], with a token to wait on.
pub(crate) fn stop_token() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    let stopper = stop.clone();
    on_stop(move || stopper.cancel())?;
    Ok(stop)
}
