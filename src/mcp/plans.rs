//! The tools for plans, and the gate.

use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Handler, jobs, tool};
use crate::{
    app::{
        config::{GateOptions, Options},
        site::{Draft, Site, agents},
        wire,
    },
    import::{Imported, import_as, refuse_empty},
    lifecycle::{Command, decide},
    plan::{
        error::{Error, Result},
        record::{Correction, Edit, PlanSpec},
    },
};

/// More than this would crowd out the rest of a model's context.
const PATCH_BYTES: usize = 100_000;

pub(super) fn tools() -> Vec<(Tool, Handler)> {
    vec![
        tool::<CreatePlan>(),
        tool::<StartPlan>(),
        tool::<InspectPlan>(),
        tool::<DiffPlan>(),
        tool::<CorrectPlan>(),
        tool::<RunGate>(),
    ]
}

pub(super) fn patch(bytes: &[u8]) -> Value {
    let shown = &bytes[..bytes.len().min(PATCH_BYTES)];
    json!({ "diff": String::from_utf8_lossy(shown), "truncated": shown.len() < bytes.len() })
}

/// Schemas stay plain if what is optional is an empty text, and never null.
fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

/// Records a plan on the current branch's last commit, and runs nothing yet. The project's settings apply to it.
#[derive(Deserialize, JsonSchema)]
struct CreatePlan {
    /// A Markdown checklist. Under an item, a line like "shell: `CMD`" carries it out in place of an agent,
    /// "check: `CMD`" must then succeed, and "after: 1, 3" or "after: none" names what it waits for.
    plan: String,
    /// The agent for steps with no shell line: claude, codex or gemini.
    #[serde(default)]
    agent: String,
    /// That agent's model.
    #[serde(default)]
    model: String,
    /// The test command that judges the finished work.
    #[serde(default)]
    test: String,
    /// How many steps may run side by side.
    #[serde(default)]
    jobs: usize,
    /// Whether the work lands on the branch once it has passed.
    #[serde(default)]
    apply: bool,
    /// Reads the plan in this format, even if that is doubtful. A refusal names the one to give.
    #[serde(default)]
    format: String,
    /// Whether the agent turns the text into steps, which is the way to run a document that has none.
    #[serde(default)]
    strategist: bool,
}

impl Call for CreatePlan {
    const NAME: &str = "create_plan";

    async fn call(self, site: Site) -> Result<Value> {
        refuse_empty(&self.plan)?;
        let flags = Options {
            agent: given(self.agent),
            model: given(self.model),
            jobs: Some(self.jobs).filter(|jobs| *jobs > 0),
            apply: self.apply.then_some(true),
            strategist: self.strategist.then_some(true),
            gate: GateOptions { test: given(self.test), ..GateOptions::default() },
            ..Options::default()
        };
        let layers = site.layers(flags)?;
        let format = given(self.format).map(|name| name.parse()).transpose()?;
        let read = if layers.strategist() {
            Imported::of_steps(Default::default())
        } else {
            import_as(&self.plan, None, format)?
        };
        read.refuse_doubts().map_err(|error| {
            error.with_hint(format!(
                "set `format` to \"{}\" to run it as shown, or `strategist` to have the agent turn the document into steps",
                read.format
            ))
        })?;
        let warnings = json!(read.warnings);
        let spec = PlanSpec { format, ..PlanSpec::from_text("", self.plan) };
        let draft = Draft { spec, read, file: None, reserved: false };
        let plan = site.create(draft, layers).await?;
        let mut document = site.account_of(plan).await?.document();
        document["warnings"] = warnings;
        Ok(document)
    }
}

/// Runs a new plan, or carries on one that has stopped. It returns a job_id at once.
#[derive(Deserialize, JsonSchema)]
struct StartPlan {
    /// Its id, or "last".
    plan_id: String,
}

impl Call for StartPlan {
    const NAME: &str = "start_plan";

    async fn call(self, site: Site) -> Result<Value> {
        let id = site.find(&self.plan_id).await?;
        let plan = site.engine.plan(id).await?;
        // The job would be refused too, but the caller should hear of that now.
        site.engine.check_reach(&plan).await?;
        decide(&plan, Command::Resume)?;
        Ok(json!({ "job_id": jobs::start(&site, &["resume", &id.to_string()])?, "plan_id": id }))
    }
}

/// Shows where a plan and each of its steps stand, the gate's verdict, and why it stopped.
#[derive(Deserialize, JsonSchema)]
struct InspectPlan {
    /// Its id, or "last".
    plan_id: String,
}

impl Call for InspectPlan {
    const NAME: &str = "inspect_plan";

    async fn call(self, site: Site) -> Result<Value> {
        Ok(site.account(site.find(&self.plan_id).await?).await?.document())
    }
}

/// Shows what a plan, or one step of it, has changed, as a patch.
#[derive(Deserialize, JsonSchema)]
struct DiffPlan {
    /// Its id, or "last".
    plan_id: String,
    /// A step's key.
    #[serde(default)]
    step: String,
}

impl Call for DiffPlan {
    const NAME: &str = "diff_plan";

    async fn call(self, site: Site) -> Result<Value> {
        let plan = site.engine.plan(site.find(&self.plan_id).await?).await?;
        Ok(patch(&site.engine.diff(&plan, given(self.step).as_deref()).await?))
    }
}

/// Runs one step again another way, keeps or replays the work that does not need it, and judges the whole again.
/// It says which steps will run, and returns a job_id at once. It never applies.
#[derive(Deserialize, JsonSchema)]
struct CorrectPlan {
    /// Its id, or "last".
    plan_id: String,
    /// The step's key.
    step: String,
    /// What its agent is told.
    #[serde(default)]
    guidance: String,
    /// Its command from now on.
    #[serde(default)]
    shell: String,
    /// Whether to say only what would run.
    #[serde(default)]
    dry_run: bool,
}

impl Call for CorrectPlan {
    const NAME: &str = "correct_plan";

    async fn call(self, site: Site) -> Result<Value> {
        let id = site.find(&self.plan_id).await?;
        let (account, history) = site.history(id).await?;
        let edit = Edit::Correct {
            step: self.step.into(),
            guidance: given(self.guidance),
            shell: given(self.shell),
        };
        let refused = |error: Error| site.with_command(error, &account);
        let (corrected, impact) = account.plan.foresee(edit.clone().into()).map_err(refused)?;
        let mut document =
            wire::with_forecast(json!({ "plan_id": id }), &corrected, &impact, &history);
        if !self.dry_run {
            agents::require_for(&corrected, &impact)?;
            site.engine.record_correction(id, Correction::from(edit)).await.map_err(refused)?;
            document["job_id"] = json!(jobs::start(&site, &["execute", &id.to_string()])?);
        }
        Ok(document)
    }
}

/// Judges the files in source_path, uncommitted changes included: passed, failed, or could not measure.
/// It returns a job_id at once.
#[derive(Deserialize, JsonSchema)]
struct RunGate {
    /// The test command. By default, the project's.
    #[serde(default)]
    test: String,
    /// What to compare the files with. By default, HEAD.
    #[serde(default)]
    base: String,
    /// "all", or some of collect, tests, baseline, original_tests, reliability, coverage_delta and hollow_tests, with commas.
    #[serde(default)]
    checks: String,
}

impl Call for RunGate {
    const NAME: &str = "run_gate";

    async fn call(self, site: Site) -> Result<Value> {
        let flags = [("test", self.test), ("base", self.base), ("checks", self.checks)].into_iter();
        let flags = Vec::from_iter(
            flags.filter_map(|(name, value)| Some(format!("--{name}={}", given(value)?))),
        );
        let args = Vec::from_iter(["gate"].into_iter().chain(flags.iter().map(String::as_str)));
        Ok(json!({ "job_id": jobs::start(&site, &args)? }))
    }
}
