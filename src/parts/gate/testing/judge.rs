//! Judges one tree against its base. It knows nothing of plans.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::{
    cache, checks,
    results::Results,
    run::{Run, TestCommand},
    touched::touched,
};
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::TreeId,
        record::{Changeset, TestCheck, TestSettings, Verdict},
    },
    parts::{
        changeset::ChangesetStore,
        sandbox::{Purpose, Sandbox, Workspace},
    },
    system::process::{End, Shell},
};

pub(super) struct Judge<'a> {
    pub sandbox: &'a dyn Sandbox,
    pub changesets: &'a dyn ChangesetStore,
    pub settings: &'a TestSettings,
    /// The command that readies each workspace.
    pub setup: Option<&'a str>,
    /// Where logs and reports go.
    pub files: PathBuf,
    /// What the runs' processes can be found by.
    pub tag: String,
    pub cancel: &'a CancellationToken,
}

/// What every check starts from: the change, and one run of the tests with it.
pub(super) struct Comparison<'a> {
    pub judge: &'a Judge<'a>,
    /// From the base to the tree under test.
    pub change: Changeset,
    /// The paths that differ between them.
    pub changed: Vec<String>,
    pub after: Results,
    before: OnceCell<Results>,
}

impl Judge<'_> {
    pub(super) async fn verdict(&self, base: &TreeId, head: &TreeId) -> Result<Verdict> {
        self.refuse_origin(head).await?;
        let change = Changeset::new(base.clone(), head.clone());
        let run = self.run(head, "tests").await?;
        let after = Results::of(&run);
        // Once this tree has landed, it is the next change's base.
        cache::keep(self, head, &after);
        let changed = self.changesets.paths(&change).await?;
        let comparison =
            Comparison { judge: self, change, changed, after, before: OnceCell::new() };

        let is_asked = |check: &&TestCheck| match self.settings.trust_exit_code {
            true => **check == TestCheck::Tests,
            false => self.settings.checks.contains(check),
        };
        let mut verdict = Verdict::new([]);
        for check in TestCheck::ALL.iter().filter(is_asked) {
            verdict.checks.push(checks::ask(*check, &comparison).await?);
        }
        (verdict.touched_tests, verdict.output) = (touched(&comparison).await?, run.output);
        Ok(verdict)
    }

    /// Refuses a command that names the user's own copy of the tree's files, and so would test that.
    ///
    /// What only their copy has, such as a virtual environment, may be named.
    pub(super) async fn refuse_origin(&self, tree: &TreeId) -> Result<()> {
        let Some(origin) = self.sandbox.origin().and_then(Path::to_str) else { return Ok(()) };
        for rest in self.settings.command.split(origin).skip(1) {
            let named =
                rest.split([' ', ':', ';', '&', '"', '\'', ')', '\n']).next().unwrap_or_default();
            let Some(inside) = named.strip_prefix('/').or(named.is_empty().then_some("")) else {
                continue;
            };
            if self
                .changesets
                .list(tree)
                .await?
                .iter()
                .any(|path| Path::new(path).starts_with(inside))
            {
                let detail = format!(
                    "the test command names {origin}{named}, which is not the tree under test"
                );
                return Err(Error::new(ErrorKind::CouldNotMeasure, detail)
                    .with_hint("name the project's own files by relative paths"));
            }
        }
        Ok(())
    }

    /// The results of `tree`, which are measured only if they are not known yet.
    pub(super) async fn results(&self, tree: &TreeId) -> Result<Results> {
        if let Some(known) = cache::find(self, tree) {
            return Ok(known);
        }
        let results = Results::of(&self.run(tree, "base").await?);
        cache::keep(self, tree, &results);
        Ok(results)
    }

    /// Runs the test command on a clean copy of `tree`. Its log and reports go under `name`.
    pub(super) async fn run(&self, tree: &TreeId, name: &str) -> Result<Run> {
        let workspace = self.open(tree).await?;
        let run = self.run_in(workspace.as_ref(), name, Vec::new()).await;
        workspace.close().await;
        run
    }

    /// A workspace that holds `tree`, and is set up. If the setup fails, nothing could be measured.
    pub(super) async fn open(&self, tree: &TreeId) -> Result<Box<dyn Workspace>> {
        let workspace = self.sandbox.open(tree, Purpose::Gate).await?;
        let Some(command) = self.setup else { return Ok(workspace) };
        let (dir, log, timeout) =
            (workspace.root(), &self.files.join("setup.log"), Some(self.settings.timeout));
        let shell = Shell {
            command,
            dir,
            env: Vec::new(),
            stdin: None,
            log,
            tag: &self.tag,
            timeout,
            cancel: self.cancel,
        };
        let error = match shell.run().await?.end {
            End::Exited(0) => return Ok(workspace),
            End::Cancelled => Error::new(ErrorKind::Interrupted, "the setup was stopped"),
            end => Error::new(
                ErrorKind::CouldNotMeasure,
                format!("the setup command {end}\nThe output is in {}", log.display()),
            )
            .with_hint("fix the setup command, or what it needs"),
        };
        workspace.close().await;
        Err(error)
    }

    /// Runs the test command in `workspace` as it now is, with `env` added.
    pub(super) async fn run_in(
        &self,
        workspace: &dyn Workspace,
        name: &str,
        env: Vec<(String, OsString)>,
    ) -> Result<Run> {
        let command =
            TestCommand { settings: self.settings, tag: &self.tag, cancel: self.cancel, env };
        command.run(workspace.root(), &self.files.join(name)).await
    }
}

impl Comparison<'_> {
    /// The base's results.
    pub(super) async fn before(&self) -> Result<&Results> {
        if self.change.is_empty() {
            return Ok(&self.after);
        }
        self.before.get_or_try_init(|| self.judge.results(&self.change.input)).await
    }

    /// The text of a file at the base, and in the tree under test.
    pub(super) async fn sides(&self, path: &str) -> Result<[Option<String>; 2]> {
        let read = |tree| self.judge.changesets.read(tree, path);
        let (old, new) = tokio::try_join!(read(&self.change.input), read(&self.change.output))?;
        Ok([old, new].map(|bytes| Some(String::from_utf8_lossy(&bytes?).into_owned())))
    }
}
