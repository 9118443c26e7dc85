//! Being asked to stop.

use tokio::signal::unix::{SignalKind, signal};

use crate::domain::error::{Error, ErrorKind, Result};

/// Calls `stop` on Ctrl-C, SIGTERM or a closed terminal, in place of dying at once.
pub(super) fn on_stop(stop: impl FnOnce() + Send + 'static) -> Result<()> {
    let watch = |kind| {
        signal(kind).map_err(|cause| {
            Error::caused(ErrorKind::Environment, "cannot watch for signals", cause)
        })
    };
    let (mut interrupt, mut terminate, mut hangup) = (
        watch(SignalKind::interrupt())?,
        watch(SignalKind::terminate())?,
        watch(SignalKind::hangup())?,
    );
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
        stop();
    });
    Ok(())
}
