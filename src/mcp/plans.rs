//! The tools for plans, and the gate.

use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{CappedPatch, Handler, ToolArguments, tool};
use crate::{
    Correction, Edit, Result,
    app::{
        App,
        config::{GateOptions, Options},
        jobs::GateRequest,
        json::{CorrectionJobJson, CreatedJson, PlanJson, SignalledJson, to_value},
        plans::{CorrectionMode, DiffRequest, SignalRequest},
    },
};

pub(super) fn tools() -> Vec<(Tool, Handler)> {
    vec![
        tool::<CreatePlan>(),
        tool::<StartPlan>(),
        tool::<InspectPlan>(),
        tool::<DiffPlan>(),
        tool::<CorrectPlan>(),
        tool::<RevisePlan>(),
        tool::<SkipStep>(),
        tool::<PausePlan>(),
        tool::<SignalPlan>(),
        tool::<RunGate>(),
    ]
}

/// An optional argument is an empty text when it is left out, which keeps null out of the schemas.
fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

/// Records a plan on the current branch's last commit, and runs nothing yet. The project's settings apply to it.
#[derive(Deserialize, JsonSchema)]
struct CreatePlan {
    /// A Markdown checklist. Under an item, a line like "shell: `CMD`" carries it out in place of an agent,
    /// "check: `CMD`" must then succeed, and "after: 1, 3" or "after: none" names what it waits for.
    /// "wait-for: NAME" holds it back until signal_plan sends that signal.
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

impl ToolArguments for CreatePlan {
    const NAME: &str = "create_plan";

    async fn call(self, app: App) -> Result<Value> {
        let flags = Options {
            agent: given(self.agent),
            model: given(self.model),
            jobs: Some(self.jobs).filter(|jobs| *jobs > 0),
            apply: self.apply.then_some(true),
            strategist: self.strategist.then_some(true),
            gate: GateOptions { test: given(self.test), ..GateOptions::default() },
            ..Options::default()
        };
        let format = given(self.format).map(|name| name.parse()).transpose()?;
        let created = app.create_from_text(self.plan, format, flags).await?;
        Ok(to_value(CreatedJson::from(&created)))
    }
}

/// Runs a new plan, or carries on one that has stopped. It returns a job_id at once.
#[derive(Deserialize, JsonSchema)]
struct StartPlan {
    /// Its id, or "last".
    plan_id: String,
}

impl ToolArguments for StartPlan {
    const NAME: &str = "start_plan";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(app.start_plan(&self.plan_id).await?))
    }
}

/// Shows where a plan and each of its steps stand, the gate's verdict, and why it stopped.
#[derive(Deserialize, JsonSchema)]
struct InspectPlan {
    /// Its id, or "last".
    plan_id: String,
}

impl ToolArguments for InspectPlan {
    const NAME: &str = "inspect_plan";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(PlanJson::from(&app.status(&self.plan_id).await?)))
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

impl ToolArguments for DiffPlan {
    const NAME: &str = "diff_plan";

    async fn call(self, app: App) -> Result<Value> {
        let request = DiffRequest { step: given(self.step), ..DiffRequest::default() };
        Ok(to_value(CappedPatch::new(&app.diff(&self.plan_id, request).await?)))
    }
}

/// Runs one step again another way, keeps or replays the work that does not need it, and judges the whole again.
/// It says which steps will run, and returns a job_id at once. It never applies. A plan that is running or paused
/// takes the correction itself, and there is then no job.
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

impl ToolArguments for CorrectPlan {
    const NAME: &str = "correct_plan";

    async fn call(self, app: App) -> Result<Value> {
        let correction = Correction::from(Edit::Correct {
            step: self.step.into(),
            guidance: given(self.guidance),
            shell: given(self.shell),
        });
        correct(&app, &self.plan_id, correction, self.dry_run).await
    }
}

async fn correct(app: &App, plan: &str, correction: Correction, dry_run: bool) -> Result<Value> {
    if dry_run {
        let forecast = app.preview_correction(plan, &correction).await?.into_result()?;
        return Ok(to_value(CorrectionJobJson::new(&forecast, None)));
    }
    let (forecast, job_id) = app.start_correction(plan, correction).await?;
    Ok(to_value(CorrectionJobJson::new(&forecast, job_id)))
}

/// Replaces a plan's text. New and changed steps run, removed ones drop out, and the rest keep their work.
/// It answers as correct_plan does.
#[derive(Deserialize, JsonSchema)]
struct RevisePlan {
    /// Its id, or "last".
    plan_id: String,
    /// The whole new text.
    plan: String,
    /// Whether to say only what would run.
    #[serde(default)]
    dry_run: bool,
}

impl ToolArguments for RevisePlan {
    const NAME: &str = "revise_plan";

    async fn call(self, app: App) -> Result<Value> {
        correct(&app, &self.plan_id, Correction::revise(self.plan), self.dry_run).await
    }
}

/// Drops a step from a plan, and stops it if it is running. Unless the plan is running, call start_plan next.
#[derive(Deserialize, JsonSchema)]
struct SkipStep {
    /// The plan's id, or "last".
    plan_id: String,
    /// The step's key.
    step: String,
}

impl ToolArguments for SkipStep {
    const NAME: &str = "skip_step";

    async fn call(self, app: App) -> Result<Value> {
        let skip = Correction::skip(self.step);
        let skipped = app.correct(&self.plan_id, skip, CorrectionMode::Later).await?;
        Ok(to_value(PlanJson::from(&skipped.status.unless_failed()?)))
    }
}

/// Lets a plan's running attempts finish, and starts no more until start_plan is called.
#[derive(Deserialize, JsonSchema)]
struct PausePlan {
    /// Its id, or "last".
    plan_id: String,
    /// Whether to stop those attempts too.
    #[serde(default)]
    now: bool,
}

impl ToolArguments for PausePlan {
    const NAME: &str = "pause_plan";

    async fn call(self, app: App) -> Result<Value> {
        Ok(to_value(PlanJson::from(&app.pause(&self.plan_id, self.now).await?.unless_failed()?)))
    }
}

/// Sends a plan the signal that a step's "wait-for:" line names. It runs no step: unless the plan is running,
/// call start_plan next.
#[derive(Deserialize, JsonSchema)]
struct SignalPlan {
    /// Its id, or "last".
    plan_id: String,
    /// The signal's name.
    name: String,
    /// The signal's value, as a text that holds JSON.
    #[serde(default)]
    json: String,
    /// Names this delivery, so that sending it again changes nothing.
    #[serde(default)]
    key: String,
}

impl ToolArguments for SignalPlan {
    const NAME: &str = "signal_plan";

    async fn call(self, app: App) -> Result<Value> {
        let request =
            SignalRequest { name: self.name, json: given(self.json), key: given(self.key) };
        Ok(to_value(SignalledJson::from(&app.signal(&self.plan_id, request).await?)))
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

impl ToolArguments for RunGate {
    const NAME: &str = "run_gate";

    async fn call(self, app: App) -> Result<Value> {
        let request = GateRequest {
            test: given(self.test),
            base: given(self.base),
            checks: given(self.checks),
        };
        Ok(to_value(app.start_gate(request)?))
    }
}
