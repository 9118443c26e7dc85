//! Stops a command's processes by a variable that they inherit, wherever they have moved to.

use std::{collections::HashSet, time::Duration};

use rustix::process::{Signal, kill_process};
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep},
};
use uuid::Uuid;

use super::search::{TAG_PREFIX, tagged};

/// The time between TERM and KILL.
pub(super) const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(10);

/// The variable that one run's processes carry. Dropping it kills those that were not stopped.
///
/// Each run has a name of its own, so a nested planloom keeps its parent's tag too.
pub(super) struct ProcessTag {
    variable: String,
    stopped: bool,
}

impl ProcessTag {
    pub(super) fn new(tag: &str) -> Self {
        Self { variable: tag_variable(tag), stopped: false }
    }

    /// `NAME=value`.
    pub(super) fn variable(&self) -> &str {
        &self.variable
    }

    pub(super) async fn stop(&mut self) {
        stop(|variable| variable == self.variable).await;
        self.stopped = true;
    }
}

impl Drop for ProcessTag {
    fn drop(&mut self) {
        if !self.stopped {
            for (pid, _) in tagged().into_iter().filter(|(_, variable)| *variable == self.variable)
            {
                _ = kill_process(pid, Signal::KILL);
            }
        }
    }
}

/// A new `NAME=value`, by which [`stop_tagged`] finds the processes that inherit it.
pub(crate) fn tag_variable(tag: &str) -> String {
    format!("{TAG_PREFIX}{}={tag}", Uuid::now_v7().simple())
}

/// The tags of the runs that this process is part of.
#[cfg(feature = "cli")]
pub(crate) fn own_tags() -> impl Iterator<Item = String> {
    let variables =
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(TAG_PREFIX));
    variables.map(|(_, tag)| tag.to_string_lossy().into_owned())
}

/// Ends every process whose tag starts with `prefix`, except those of a run that this one is part of.
pub(crate) async fn stop_tagged(prefix: &str) {
    stop(|variable| variable.split_once('=').is_some_and(|(_, tag)| tag.starts_with(prefix))).await;
}

/// Sends TERM once, then KILL. It gives up on a process that outlives KILL.
async fn stop(wanted: impl Fn(&str) -> bool) {
    let start = Instant::now();
    let mut sent_term = HashSet::new();
    loop {
        let waited = start.elapsed();
        let mut left = spawn_blocking(tagged).await.unwrap_or_default();
        left.retain(|(_, variable)| wanted(variable));
        for &(pid, _) in &left {
            if waited >= GRACE {
                _ = kill_process(pid, Signal::KILL);
            } else if sent_term.insert(pid) {
                _ = kill_process(pid, Signal::TERM);
            }
        }
        if left.is_empty() || waited >= 2 * GRACE {
            return;
        }
        sleep(POLL).await;
    }
}
