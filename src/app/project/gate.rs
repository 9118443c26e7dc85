//! The verdict on the working tree, with no plan and no store.

use std::{path::Path, sync::Arc};

use uuid::Uuid;

use crate::{
    Candidate, ChangesetStore, Error, Gate, GitChangesetStore, GitSandbox, PlanSpec, Repository,
    Result, Revision, Sandbox, TestGate, Verdict,
    app::{
        App,
        config::{self, GateOptions, Layers, ProjectFile},
        notes::note,
        sandbox,
        signals::on_stop,
    },
    plan::text::excerpt,
};

pub(crate) struct GateResult {
    pub verdict: Verdict,
    /// Whether the change edits the settings, so that the base's were used.
    pub settings_from_base: bool,
    /// Why the working tree did not pass, if it did not.
    pub error: Option<Error>,
}

impl App {
    /// Judges the working tree of the current folder against the commit `base`.
    pub(crate) async fn gate(base: &str, options: GateOptions) -> Result<GateResult> {
        let repository = Repository::discover(Path::new(".")).await?;
        let (base, head) = tokio::try_join!(repository.resolve(base), working_tree(&repository))?;
        let file = ProjectFile::nearest(repository.root(), Path::new("."));
        let path = file.path();
        let settings_at_base = edited_settings(&repository, &path, &base, &head).await?;
        let layers = match &settings_at_base {
            Some(content) => {
                note(format!(
                    "note: the change edits {path}, so the settings are read from the base's"
                ));
                Layers::load_from(&format!("the base's {path}"), &file, content, options.into())?
            }
            None => Layers::load(repository.root(), &file, options.into())?,
        };
        let mut spec = PlanSpec::default();
        layers.apply(&mut spec.goal, &mut spec.settings);
        let test = spec.settings.test.as_ref().ok_or_else(|| {
            Error::validation("there is no test command")
                .with_hint("add --test CMD, or set `test` in planloom.toml")
        })?;
        test.validate()?;
        note(format!("testing: {}", excerpt(&test.command)));

        let verdict = judge(repository, spec, base, head).await?;
        let error = verdict.to_error();
        Ok(GateResult { verdict, settings_from_base: settings_at_base.is_some(), error })
    }
}

/// The checkout's files, uncommitted changes included.
pub(super) async fn working_tree(repository: &Repository) -> Result<Revision> {
    Ok(Revision::new("working tree", repository.working_tree(&[]).await?))
}

/// The base's settings, if the change has edited them. A change does not choose how it is judged.
async fn edited_settings(
    repository: &Repository,
    path: &str,
    base: &Revision,
    head: &Revision,
) -> Result<Option<Vec<u8>>> {
    let trees = GitChangesetStore::new(repository.clone());
    let (old, new) = tokio::try_join!(trees.read(&base.tree, path), trees.read(&head.tree, path))?;
    Ok(if old == new { None } else { old })
}

/// The verdict on `head`, which belongs to no plan.
pub(super) async fn judge(
    repository: Repository,
    spec: PlanSpec,
    base: Revision,
    head: Revision,
) -> Result<Verdict> {
    sandbox::require(&repository, &spec.settings.sandbox).await?;
    let candidate = Candidate::new(Uuid::now_v7().into(), spec, Some((base, head)));
    let cancellation = candidate.cancellation.clone();
    on_stop(move || cancellation.cancel())?;
    let sandbox = Arc::new(GitSandbox::new(repository.clone(), config::home()?));
    // The logs are removed when this guard is dropped.
    let _logs =
        sandbox.one_off(candidate.plan_id).map_err(Error::io("write in", sandbox.root()))?;
    TestGate::new(sandbox, Arc::new(GitChangesetStore::new(repository))).judge(&candidate).await
}
