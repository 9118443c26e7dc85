//! Stops a command's processes by a variable that they inherit, wherever they have moved to.

use std::{collections::HashSet, time::Duration};

use rustix::process::{Signal, kill_process};
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep},
};
use uuid::Uuid;

use super::{
    GRACE,
    search::{NAME, marks},
};

const POLL: Duration = Duration::from_millis(10);

/// The variable that one run's processes carry. Dropping it kills those that were not stopped.
///
/// Each run has a name of its own, so a nested planloom adds to its parent's mark and never replaces it.
pub(super) struct Mark {
    variable: String,
    stopped: bool,
}

impl Mark {
    pub(super) fn new(tag: &str) -> Self {
        Self { variable: tag_variable(tag), stopped: false }
    }

    /// `NAME=value`.
    pub(super) fn variable(&self) -> &str {
        &self.variable
    }

    pub(super) async fn stop(&mut self) {
        stop(|mark| mark == self.variable).await;
        self.stopped = true;
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        if !self.stopped {
            for (pid, _) in marks().into_iter().filter(|(_, mark)| *mark == self.variable) {
                _ = kill_process(pid, Signal::KILL);
            }
        }
    }
}

/// A new `NAME=value`, by which [`stop_tagged`] finds the processes that inherit it.
pub(crate) fn tag_variable(tag: &str) -> String {
    format!("{NAME}{}={tag}", Uuid::now_v7().simple())
}

/// The tags of the runs that this process is part of.
#[cfg(feature = "cli")]
pub(crate) fn own_tags() -> impl Iterator<Item = String> {
    let marks = std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(NAME));
    marks.map(|(_, tag)| tag.to_string_lossy().into_owned())
}

/// Ends every process whose tag starts with `prefix`, except those of a run that this one is part of.
pub(crate) async fn stop_tagged(prefix: &str) {
    stop(|mark| mark.split_once('=').is_some_and(|(_, tag)| tag.starts_with(prefix))).await;
}

/// TERM once, then KILL. It gives up on a process that even KILL does not move.
async fn stop(wanted: impl Fn(&str) -> bool) {
    let (start, mut asked) = (Instant::now(), HashSet::new());
    loop {
        let waited = start.elapsed();
        let mut left = spawn_blocking(marks).await.unwrap_or_default();
        left.retain(|(_, mark)| wanted(mark));
        for &(pid, _) in &left {
            if waited >= GRACE {
                _ = kill_process(pid, Signal::KILL);
            } else if asked.insert(pid) {
                _ = kill_process(pid, Signal::TERM);
            }
        }
        if left.is_empty() || waited >= 2 * GRACE {
            return;
        }
        sleep(POLL).await;
    }
}
