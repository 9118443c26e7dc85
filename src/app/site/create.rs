//! Creating a plan, with whatever a person should know before it runs.

use std::path::Path;

use super::{Site, agents, context};
use crate::{
    actor::RuntimeActor,
    app::{
        config::{Layers, PROJECT_FILE},
        console::note,
    },
    import::Imported,
    lifecycle::Plan,
    plan::{
        error::Result,
        record::{Goal, PlanSpec},
        text::listed,
    },
};

/// A plan's text, which has been read and has no settings yet.
pub(crate) struct Draft<'a> {
    pub spec: PlanSpec,
    pub read: Imported,
    /// Where the text came from, if that was a file.
    pub file: Option<&'a Path>,
    /// Whether this process is about to drive it, so that no worker should.
    pub reserved: bool,
}

impl Site {
    pub(crate) async fn create(&self, draft: Draft<'_>, layers: Layers) -> Result<Plan> {
        let (Draft { mut spec, read, file, reserved }, root) = (draft, self.repository()?.root());
        let path = file.and_then(|file| file.canonicalize().ok()).filter(|path| path.is_file());
        spec.actor = RuntimeActor::NAME.to_owned();
        spec.plan_file =
            path.as_ref().and_then(|path| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned()));
        spec.documents = context::gather(path.as_deref(), read.format, &layers.context())?;
        spec.strategist = layers.strategist().then(|| RuntimeActor::NAME.to_owned());
        layers.apply(&mut spec.goal, &mut spec.settings);
        agents::require_agent(&read.strategy.decisions, &spec)?;
        agents::introduce(&mut spec.settings, &read.strategy.decisions)?;
        if spec.settings.read_only && (spec.settings.test.is_some() || spec.goal == Goal::Apply) {
            note("warning: a read-only plan changes nothing, so nothing is tested or applied");
        }
        let plan = self.engine.create_plan(spec, None, reserved).await?;
        note(format!("created plan {}", plan.id()));
        self.point_out(&plan, &read).await?;
        Ok(plan)
    }

    async fn point_out(&self, plan: &Plan, read: &Imported) -> Result<()> {
        let (repository, file) = (self.repository()?, plan.spec().plan_file.as_ref());
        if let Some(folder) = &plan.settings().folder {
            note(format!(
                "note: the settings are from {folder}/{PROJECT_FILE}, and commands run there"
            ));
        }
        let mut unseen = repository.uncommitted().await?;
        match file.filter(|_| plan.spec().strategist.is_none()) {
            Some(_) if !read.can_be_ticked() => {
                note(
                    "note: the plan has no boxes or statuses to tick, so a second run would do its steps again",
                );
            }
            Some(path) if unseen.contains(path) => note(format!(
                "note: {path} is not committed as it is now, so its finished steps will not be ticked"
            )),
            _ => {}
        }
        // planloom has read these itself, so nothing is missed there.
        unseen.retain(|path| {
            Some(path) != file
                && !Path::new(path).ends_with(PROJECT_FILE)
                && path != ".worktreeinclude"
        });
        if !unseen.is_empty() {
            note(format!(
                "warning: the steps will not see your uncommitted work in {}",
                listed(&unseen)
            ));
        }
        Ok(())
    }
}
