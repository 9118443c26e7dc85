//! `--notify`: telling a person that a plan has ended, errored or started to wait.

use std::{fs, path::Path, time::Duration};

use tokio_util::sync::CancellationToken;

use super::status::PlanStatus;
use crate::{
    Error, ErrorKind, Repository, Result,
    app::{
        App,
        json::{PlanJson, to_value},
        notes::note,
        view::headline,
    },
    plan::{
        secrets::Secrets,
        text::{excerpt, printable},
    },
    process::{End, Shell},
    store::secrets,
};

/// How the tag of the command's processes starts.
pub(super) const NOTIFY_TAG: &str = "notify/";
const TIMEOUT: Duration = Duration::from_secs(30);

impl App {
    pub(super) async fn notify(&self, status: &PlanStatus) {
        if !self.stops.take(status.plan.id()) {
            return;
        }
        let Some(command) = &status.plan.settings().notify else { return };
        let dir = self.repository().map_or(Path::new("."), Repository::root);
        if let Err(error) = run_command(command, dir, status).await {
            note(format!("warning: the --notify command failed: {error}"));
        }
    }
}

async fn run_command(command: &str, dir: &Path, status: &PlanStatus) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
    let document = scratch.path().join("plan.json");
    let id = status.plan.id();
    fs::write(&document, format!("{}\n", to_value(PlanJson::from(status))))
        .map_err(Error::io("write", &document))?;
    let mut env = vec![
        ("PLANLOOM_PLAN".to_owned(), id.to_string().into()),
        ("PLANLOOM_MESSAGE".to_owned(), printable(&headline(&status.plan)).into()),
    ];
    // Unlike a step, this command may read the plan, so it gets the store's password.
    for name in secrets::withheld_variables() {
        env.extend(std::env::var_os(&name).map(|value| (name, value)));
    }
    let shell = Shell {
        command,
        dir,
        env,
        // It is the user's own, and runs none of the plan's files.
        confinement: None,
        secrets: &Secrets::among(secrets::inherited()),
        stdin: Some(&document),
        log: &scratch.path().join("log"),
        // Not under the plan's own tag, or whoever resumes the plan would stop it.
        tag: &format!("{NOTIFY_TAG}{id}/{}/", status.plan.version()),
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
