//! `--detach`: handing a plan to a process in the background.

use std::time::Duration;

use super::place::Place;
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    hosts::config,
    hosts::console::note,
    hosts::site::STORE_VARIABLE,
    parts::sandbox::{GitSandbox, Sandbox},
    system::process::detach,
};

impl Place<'_> {
    /// Returns once that process has started the plan, so that the next `status` shows it running.
    pub(super) async fn hand_over(&self, id: PlanId) -> Result<()> {
        let log = GitSandbox::new(self.repository()?.clone(), config::home()?)
            .files(id)
            .join("detached.log");
        let (before, name) = (self.engine.row(id).await?, id.to_string());
        if before.standing.state.is_finished() {
            return self.report(id, self.engine.plan(id).await).await;
        }
        let store = self.location.store.as_deref().map(|store| (STORE_VARIABLE, store));
        let mut driver = detach(&["resume", &name], store, &log)
            .map_err(Error::io("start a process that writes", &log))?;
        loop {
            let has_ended = !matches!(driver.try_wait(), Ok(None));
            if self.engine.row(id).await?.version > before.version {
                break;
            }
            if has_ended {
                let message =
                    format!("the background process ended at once: see {}", log.display());
                return Err(Error::new(ErrorKind::Environment, message)
                    .with_hint(self.command(format_args!("resume {}", id.short()))));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        note(format!("it goes on in the background, with its progress in {}", log.display()));
        self.report(id, self.engine.plan(id).await).await
    }
}
