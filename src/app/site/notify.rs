//! `--notify`: telling a person that a plan has ended, errored or started to wait.

use std::{
    collections::HashSet,
    fs,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use super::{Account, Site};
use crate::{
    app::{console::note, view::headline},
    engine::service::Listener,
    lifecycle::{Event, Phase, Recorded},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
        secrets::Secrets,
        text::{excerpt, printable},
    },
    process::{End, Shell},
    store::secrets,
};

/// How the tag of the command's processes starts.
pub(super) const TAG: &str = "notify/";
const TIMEOUT: Duration = Duration::from_secs(30);

/// The plans that this very process has brought to a stop, so that each stop is told once.
#[derive(Clone, Default)]
pub(super) struct Notifier(Arc<Mutex<HashSet<PlanId>>>);

impl Notifier {
    fn due(&self) -> MutexGuard<'_, HashSet<PlanId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listener for Notifier {
    fn hear(&self, id: PlanId, entry: &Recorded) {
        match entry.event {
            Event::Halted(..)
            | Event::Cancelled
            | Event::Completed(Phase::Execute | Phase::Apply) => self.due().insert(id),
            _ => self.due().remove(&id),
        };
    }
}

impl Site {
    pub(super) async fn notify(&self, account: &Account) {
        let is_due = self.notifier.due().remove(&account.plan.id());
        if let Some(command) = account.plan.settings().notify.as_deref().filter(|_| is_due) {
            let dir = self.repository.as_ref().map_or(Path::new("."), |it| it.root());
            if let Err(error) = tell(command, dir, account).await {
                note(format!("warning: the --notify command failed: {error}"));
            }
        }
    }
}

async fn tell(command: &str, dir: &Path, account: &Account) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
    let (document, id) = (scratch.path().join("plan.json"), account.plan.id());
    fs::write(&document, format!("{}\n", account.document()))
        .map_err(Error::io("write", &document))?;
    let mut env = vec![
        ("PLANLOOM_PLAN".to_owned(), id.to_string().into()),
        ("PLANLOOM_MESSAGE".to_owned(), printable(&headline(&account.plan)).into()),
    ];
    // Unlike a step, it may want to read the plan.
    for name in secrets::withheld_variables() {
        env.extend(std::env::var_os(&name).map(|value| (name, value)));
    }
    let shell = Shell {
        command,
        dir,
        env,
        secrets: &Secrets::among(secrets::inherited()),
        stdin: Some(&document),
        log: &scratch.path().join("log"),
        // Not under the plan's own tag, or whoever resumes the plan would stop it.
        tag: &format!("{TAG}{id}/{}/", account.plan.version()),
        timeout: Some(TIMEOUT),
        cancel: &CancellationToken::new(),
    };
    let finished = shell.run().await?;
    let said = excerpt(finished.output.trim_end().lines().last().unwrap_or_default());
    match finished.end {
        End::Exited(0) => Ok(()),
        end => Err(Error::new(ErrorKind::Environment, format!("it {end} {said}").trim_end())),
    }
}
