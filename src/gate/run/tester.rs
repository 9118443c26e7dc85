//! Runs the test command on a clean copy of a tree. It knows nothing of plans or verdicts.

use std::{
    collections::BTreeSet,
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tokio_util::sync::CancellationToken;

use super::{
    cache,
    command::TestCommand,
    evidence::{Finding, Status},
    outcome::RunOutcome,
    plugin::Plugin,
    results::TestResults,
};
use crate::{
    changeset::{
        ChangesetStore,
        sandbox::{Purpose, Sandbox, Variables, Workspace},
    },
    plan::{
        error::{Error, ErrorKind, Result},
        id::{Digest, TreeId},
        record::{Changeset, SandboxSettings, TestSettings},
        secrets::Secrets,
        text::{excerpt, listed},
    },
    process::{Confinement, End, Shell, wait_for_lock},
};

/// A path, and what the file there is to hold. With no content, the file is removed.
pub(crate) type Edit<'a> = (&'a str, Option<Vec<u8>>);

pub(crate) struct Tester<'a> {
    pub sandbox: &'a dyn Sandbox,
    pub changesets: &'a dyn ChangesetStore,
    /// From the base to the tree under test.
    pub trees: Changeset,
    pub settings: &'a TestSettings,
    /// The command that readies each workspace.
    pub setup: Option<&'a str>,
    pub confinement: &'a SandboxSettings,
    /// The caches that a workspace keeps.
    pub keep: &'a [String],
    /// The folder of the tree that commands run in. The top is empty.
    pub folder: &'a str,
    pub secrets: Secrets,
    /// Where logs and reports go.
    pub files: PathBuf,
    /// What the runs' processes can be found by.
    pub tag: String,
    pub cancel: &'a CancellationToken,
}

impl Tester<'_> {
    /// Refuses a command that names the user's own copy of the tree's files, and so would test that.
    ///
    /// What only their copy has, such as a virtual environment, may be named.
    pub(crate) async fn refuse_origin(&self) -> Result<()> {
        let Some(origin) = self.sandbox.origin().and_then(Path::to_str) else { return Ok(()) };
        for rest in self.settings.command.split(origin).skip(1) {
            let named =
                rest.split([' ', ':', ';', '&', '"', '\'', ')', '\n']).next().unwrap_or_default();
            // Such a name only starts like the origin, as `shop-data` does like `shop`.
            if !named.is_empty() && !named.starts_with('/') {
                continue;
            }
            let inside = named.strip_prefix('/').unwrap_or(named);
            let tracked = self.changesets.list(&self.trees.output).await?;
            if tracked.iter().any(|path| Path::new(path).starts_with(inside)) {
                let detail = format!(
                    "the test command names {origin}{named}, which is not the tree under test"
                );
                return Err(Error::new(ErrorKind::CouldNotMeasure, detail)
                    .with_hint("name the project's own files by relative paths"));
            }
        }
        Ok(())
    }

    /// The base's results. Cached ones serve only if no test failed, since a failure may be mended by now.
    pub(crate) async fn base(&self) -> Result<TestResults> {
        // Of several plans on one base, the first measures it for the others.
        let path = self.cache_entry(&self.trees.input).with_extension("lock");
        let lock = self.cancel.run_until_cancelled(wait_for_lock(&path)).await;
        match self.cached_base() {
            Some(cached) if cached.tally.of(Status::Failed) == 0 => Ok(cached),
            Some(_) => {
                drop(lock);
                self.run_base("base").await
            }
            None => self.run_base("base").await,
        }
    }

    pub(crate) fn cached_base(&self) -> Option<TestResults> {
        cache::find(&self.cache_entry(&self.trees.input))
    }

    /// Measures the base, whatever is cached.
    pub(crate) async fn run_base(&self, name: &str) -> Result<TestResults> {
        let results = self.run(&self.trees.input, &[], name).await?;
        self.cache_results(&self.trees.input, &results);
        Ok(results)
    }

    pub(crate) fn cache_results(&self, tree: &TreeId, results: &TestResults) {
        cache::keep(&self.cache_entry(tree), results, &self.secrets);
    }

    fn cache_entry(&self, tree: &TreeId) -> PathBuf {
        let TestSettings { command, junit, .. } = self.settings;
        let how = (command, junit, self.setup, self.folder, self.confinement);
        let key = Digest::of(&(env!("CARGO_PKG_VERSION"), tree, how));
        self.sandbox.cache().join(format!("{key}.json"))
    }

    /// Runs the test command on `tree` with `edits` made. Its log and reports go under `name`.
    pub(crate) async fn run(
        &self,
        tree: &TreeId,
        edits: &[Edit<'_>],
        name: &str,
    ) -> Result<TestResults> {
        let workspace = self.open(tree, edits).await?;
        let results = self.run_in(workspace.as_ref(), name, None, Variables::new()).await;
        workspace.close().await;
        results
    }

    /// A workspace that holds `tree` with `edits` made, and is set up.
    pub(crate) async fn open(
        &self,
        tree: &TreeId,
        edits: &[Edit<'_>],
    ) -> Result<Box<dyn Workspace>> {
        let workspace = self.sandbox.open_keeping(tree, Purpose::Gate, self.keep).await?;
        for (path, content) in edits {
            replace(workspace.root(), Path::new(path), content.as_deref())
                .map_err(Error::io("write in", workspace.root()))?;
        }
        let folder = workspace.root().join(self.folder);
        fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        match self.set_up(workspace.as_ref()).await {
            Ok(()) => Ok(workspace),
            Err(error) => {
                workspace.close().await;
                Err(error)
            }
        }
    }

    /// If the setup fails, nothing could be measured.
    async fn set_up(&self, workspace: &dyn Workspace) -> Result<()> {
        let Some(command) = self.setup else { return Ok(()) };
        let log = &self.files.join("setup.log");
        let shell = Shell {
            command,
            dir: &workspace.root().join(self.folder).components().collect::<PathBuf>(),
            env: workspace.environment(),
            confinement: Confinement::of(self.confinement, workspace.access()),
            stdin: None,
            log,
            secrets: &self.secrets,
            tag: &self.tag,
            timeout: Some(self.settings.timeout),
            cancel: self.cancel,
        };
        let finished = shell.run().await?;
        match finished.end {
            End::Exited(0) => Ok(()),
            End::Cancelled => Err(Error::new(ErrorKind::Interrupted, "the setup was stopped")),
            end => {
                let last_line =
                    excerpt(finished.output.trim_end().lines().last().unwrap_or_default());
                let last_line =
                    if last_line.is_empty() { last_line } else { format!(": {last_line}") };
                let message = format!(
                    "the setup command {end}{last_line}\nThe output is in {}",
                    log.display()
                );
                Err(Error::new(ErrorKind::CouldNotMeasure, message)
                    .with_hint("fix the setup command, or what it needs"))
            }
        }
    }

    /// Runs the test command in `workspace` as it now is, with `variables` added. It may write in the `plugin`'s folder.
    pub(crate) async fn run_in(
        &self,
        workspace: &dyn Workspace,
        name: &str,
        plugin: Option<&Plugin>,
        variables: Variables,
    ) -> Result<TestResults> {
        let mut access = workspace.access();
        access.writable.extend(plugin.map(|plugin| plugin.folder.clone()));
        let command = TestCommand {
            settings: self.settings,
            folder: self.folder,
            secrets: &self.secrets,
            checkout: self.sandbox.origin(),
            tag: &self.tag,
            cancel: self.cancel,
            env: [workspace.environment(), variables].concat(),
            confinement: Confinement::of(self.confinement, access),
        };
        let mut results =
            TestResults::of(command.run(workspace.root(), &self.files.join(name)).await?);
        results.rewritten = workspace.rewritten().await?;
        let from_checkout = self.tracked_among(&results.loaded.in_checkout).await?;
        if !from_checkout.is_empty() {
            results.overrule(Finding::new(
                RunOutcome::LoadedCheckout,
                None,
                listed(&from_checkout),
            ));
        }
        Ok(results)
    }

    /// Those of `paths` that the base or the tree under test has.
    async fn tracked_among(&self, paths: &BTreeSet<String>) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let list = |tree| self.changesets.list(tree);
        let (base, head) = tokio::try_join!(list(&self.trees.input), list(&self.trees.output))?;
        let is_tracked = |path: &&String| base.contains(path) || head.contains(path);
        Ok(paths.iter().filter(is_tracked).cloned().collect())
    }
}

/// Removes whatever is in the way, so that nothing is written through a link.
fn replace(root: &Path, path: &Path, content: Option<&[u8]>) -> io::Result<()> {
    let file = root.join(path);
    let mut at = root.to_owned();
    for part in path {
        at.push(part);
        match fs::symlink_metadata(&at) {
            Ok(found) if !found.is_dir() => fs::remove_file(&at)?,
            Ok(_) if at == file && content.is_some() => fs::remove_dir_all(&at)?,
            _ => {}
        }
    }
    let Some(content) = content else {
        // Git leaves no empty folder either, and a runner may take one for a package.
        let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        for folder in folders {
            _ = fs::remove_dir(folder);
        }
        return Ok(());
    };
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(&file, content)?;
    let is_script = content.starts_with(b"#!") || path.extension().is_some_and(|it| it == "sh");
    fs::set_permissions(&file, fs::Permissions::from_mode(if is_script { 0o755 } else { 0o644 }))
}
