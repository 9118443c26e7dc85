//! Work that goes on in a process of its own, after this one has ended.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use super::drive::Until;
use crate::{
    Error, ErrorKind, GitSandbox, Phase, PlanId, Result, Sandbox,
    app::{App, STORE_VARIABLE, config},
    process::{Detached, detach},
    store::private,
};

impl App {
    /// Has the plan resumed in the background, unless it is finished, and gives that process's log.
    ///
    /// It returns once the plan has started, so that the next `status` shows it running.
    pub(in crate::app) async fn resume_detached(
        &self,
        id: PlanId,
        until: Until,
    ) -> Result<Option<PathBuf>> {
        let log = GitSandbox::new(self.repository()?.clone(), config::home()?)
            .files(id)
            .join("detached.log");
        let before = self.engine.row(id).await?;
        if before.standing.state.is_finished() {
            return Ok(None);
        }
        let verb = match until {
            Until::Executed if before.standing.phase == Phase::Execute => "execute",
            _ => "resume",
        };
        let mut driver = self.detach(&[verb, &id.to_string()], appended(&log)?, &log)?;
        loop {
            let has_ended = !matches!(driver.try_wait(), Ok(None));
            if self.engine.row(id).await?.version > before.version {
                return Ok(Some(log));
            }
            if has_ended {
                let message =
                    format!("the background process ended at once: see {}", log.display());
                return Err(Error::new(ErrorKind::Environment, message)
                    .with_hint(self.command(format_args!("resume {}", id.short()))));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Starts planloom here with `args`. Its answer goes to `answer`, and its progress to `log`.
    pub(in crate::app) fn detach(
        &self,
        args: &[&str],
        answer: File,
        log: &Path,
    ) -> Result<Detached> {
        let store = self.location.store.as_deref().map(|store| (STORE_VARIABLE, store));
        detach(args, store, &self.location.dir, [answer, appended(log)?])
            .map_err(Error::io("start a process that writes", log))
    }
}

/// Opens a file that only this user can read, to append to it.
pub(in crate::app) fn appended(path: &Path) -> Result<File> {
    private::append(path).map_err(Error::io("write", path))
}
