//! Creating a plan, with whatever a person should know before it runs.

use std::path::Path;

use super::{documents::gather_documents, plan_file::PlanFile, status::PlanStatus};
use crate::{
    Format, Goal, Imported, Plan, PlanSpec, Result, RuntimeActor, Strategy,
    app::{
        App, agents,
        config::{Layers, Options, PROJECT_FILE},
        notes::note,
        sandbox,
    },
    import::refuse_empty,
    import_plan_as,
    plan::text::listed,
};

/// A plan's text, which has been read and has no settings yet.
pub(in crate::app) struct PlanDraft<'a> {
    pub spec: PlanSpec,
    pub imported: Imported,
    /// Where the text came from, if that was a file.
    pub file: Option<&'a Path>,
    /// Whether this process is about to drive it, so that no worker should.
    pub reserved: bool,
}

impl<'a> PlanDraft<'a> {
    pub(super) fn of_file(file: &'a PlanFile, layers: &Layers) -> Result<Self> {
        let text = file.text()?;
        let imported = if layers.strategist() {
            file.goal(&text)?
        } else {
            file.steps(&text, "--strategist")?
        };
        let spec = PlanSpec {
            tag: file.tag.clone(),
            format: file.format,
            ..PlanSpec::from_text("", text)
        };
        Ok(Self { spec, imported, file: Some(&file.file), reserved: false })
    }
}

/// A new plan, and what was unclear in its text.
pub(crate) struct CreatedPlan {
    pub status: PlanStatus,
    pub warnings: Vec<String>,
}

impl App {
    /// Creates a plan from a file, and runs nothing yet.
    pub(crate) async fn create(&self, file: &PlanFile, flags: Options) -> Result<PlanStatus> {
        let layers = self.layers(flags)?;
        let plan = self.record_plan(PlanDraft::of_file(file, &layers)?, layers).await?;
        self.conclude(plan.id(), Ok(plan)).await
    }

    /// As [`Self::create`], for a caller that has the plan's text and no file.
    pub(crate) async fn create_from_text(
        &self,
        text: String,
        format: Option<Format>,
        flags: Options,
    ) -> Result<CreatedPlan> {
        refuse_empty(&text)?;
        let layers = self.layers(flags)?;
        let imported = if layers.strategist() {
            Imported::of_steps(Strategy::default())
        } else {
            import_plan_as(&text, None, format)?
        };
        imported.refuse_doubts().map_err(|error| {
            error.with_hint(format!(
                "set `format` to \"{}\" to run it as shown, or `strategist` to have the agent turn the document into steps",
                imported.format
            ))
        })?;
        let warnings = imported.warnings.clone();
        let spec = PlanSpec { format, ..PlanSpec::from_text("", text) };
        let draft = PlanDraft { spec, imported, file: None, reserved: false };
        let plan = self.record_plan(draft, layers).await?;
        Ok(CreatedPlan { status: self.status_of(plan).await?, warnings })
    }

    /// Gives the draft its settings, checks its agents, and stores it.
    pub(in crate::app) async fn record_plan(
        &self,
        draft: PlanDraft<'_>,
        layers: Layers,
    ) -> Result<Plan> {
        let PlanDraft { mut spec, imported, file, reserved } = draft;
        let root = self.repository()?.root();
        let path = file.and_then(|file| file.canonicalize().ok()).filter(|path| path.is_file());
        spec.actor = RuntimeActor::NAME.to_owned();
        spec.plan_file =
            path.as_ref().and_then(|path| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned()));
        spec.documents = gather_documents(path.as_deref(), imported.format, &layers.context())?;
        if layers.strategist() {
            spec.strategist = Some(RuntimeActor::NAME.to_owned());
        }
        layers.apply(&mut spec.goal, &mut spec.settings);
        agents::require_agent(&imported.strategy.decisions, &spec)?;
        sandbox::require(self.repository()?, &spec.settings.sandbox).await?;
        agents::introduce(&mut spec.settings, &imported.strategy.decisions)?;
        if spec.settings.read_only && (spec.settings.test.is_some() || spec.goal == Goal::Apply) {
            note("warning: a read-only plan changes nothing, so nothing is tested or applied");
        }
        let plan = self.engine.create_plan(spec, None, reserved).await?;
        note(format!("created plan {}", plan.id()));
        self.warn_of_surprises(&plan, &imported).await?;
        Ok(plan)
    }

    async fn warn_of_surprises(&self, plan: &Plan, imported: &Imported) -> Result<()> {
        let file = plan.spec().plan_file.as_ref();
        if let Some(folder) = &plan.settings().folder {
            note(format!(
                "note: the settings are from {folder}/{PROJECT_FILE}, and commands run there"
            ));
        }
        let mut uncommitted = self.repository()?.uncommitted().await?;
        if let Some(path) = file
            && plan.spec().strategist.is_none()
        {
            if !imported.can_be_ticked() {
                note(
                    "note: the plan has no boxes or statuses to tick, so a second run would do its steps again",
                );
            } else if uncommitted.contains(path) {
                note(format!(
                    "note: {path} is not committed as it is now, so its finished steps will not be ticked"
                ));
            }
        }
        // planloom reads these files from the checkout, so the steps miss nothing in them.
        uncommitted.retain(|path| {
            Some(path) != file
                && !Path::new(path).ends_with(PROJECT_FILE)
                && path != ".worktreeinclude"
        });
        if !uncommitted.is_empty() {
            note(format!(
                "warning: the steps will not see your uncommitted work in {}",
                listed(&uncommitted)
            ));
        }
        Ok(())
    }
}
