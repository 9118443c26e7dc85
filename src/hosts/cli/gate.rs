//! `gate`: the verdict on the working tree, with no plan and no store.

use std::{path::Path, sync::Arc};

use uuid::Uuid;

use super::signals::on_stop;
use crate::{
    domain::{
        error::{Error, Result},
        record::{PlanSpec, Revision, Verdict},
    },
    hosts::{
        config::{self, GateOptions, Layers},
        console::{Console, note},
        wire,
    },
    parts::{
        candidate::Candidate,
        changeset::GitChangesetStore,
        gate::{Gate, TestGate},
        sandbox::{GitSandbox, Sandbox},
    },
    rules::{
        text::excerpt,
        view::{checks, last_lines, touched_tests},
    },
    system::git::Repository,
};

pub(super) async fn run(console: &Console, base: &str, options: GateOptions) -> Result<()> {
    let repository = Repository::discover(Path::new(".")).await?;
    let mut spec = PlanSpec::default();
    Layers::load(repository.root(), options.into())?.apply(&mut spec.goal, &mut spec.settings);
    let test = spec.settings.test.as_ref().ok_or_else(|| {
        Error::validation("there is no test command")
            .with_hint("add --test CMD, or set `test` in planloom.toml")
    })?;
    test.validate()?;
    let (base, tree) = tokio::try_join!(repository.resolve(base), repository.working_tree(&[]))?;
    note(format!("testing: {}", excerpt(&test.command)));

    let verdict = judge(repository, spec, base, Revision::new("working tree", tree)).await?;

    let objection = verdict.objection();
    console.answer(
        || wire::with_error(wire::gate(&verdict), objection.as_ref()),
        || {
            let output = if objection.is_some() { last_lines(&verdict.output) } else { Vec::new() };
            [
                output,
                checks(&verdict),
                touched_tests(&verdict),
                vec![format!("The gate {}", verdict.headline())],
            ]
            .concat()
        },
    );
    objection.map_or(Ok(()), Err)
}

/// The verdict on `head`, which belongs to no plan.
pub(super) async fn judge(
    repository: Repository,
    spec: PlanSpec,
    base: Revision,
    head: Revision,
) -> Result<Verdict> {
    let candidate = Candidate::new(Uuid::now_v7().into(), spec, Some((base, head)));
    let cancellation = candidate.cancellation.clone();
    on_stop(move || cancellation.cancel())?;
    let sandbox = Arc::new(GitSandbox::new(repository.clone(), config::home()?));
    let _logs =
        sandbox.one_off(candidate.plan_id).map_err(Error::io("write in", sandbox.root()))?;
    TestGate::new(sandbox, Arc::new(GitChangesetStore::new(repository))).judge(&candidate).await
}
