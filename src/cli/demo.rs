//! `demo`: a plan is run with a review, corrected and applied.

use std::path::PathBuf;

use super::{console::Console, outcome, terminal::UserTerminal};
use crate::{
    Correction, Result,
    app::{
        App, Location,
        config::{GateOptions, Options, ReviewOptions},
        notes::note,
        plans::{CorrectedPlan, CorrectionMode, PlanFile},
        view::impact_lines,
    },
};

const AGENT: &str = "sh agent.sh";
const REVIEWER: &str = "sh reviewer.sh";
const TEST: &str = "cargo test";
const CORRECTED_STEP: &str = "5";
const GUIDANCE: &str = "Add an example";

pub(super) async fn demo(
    console: &Console,
    dir: Option<PathBuf>,
    location: Location,
) -> Result<()> {
    let location = App::make_demo(dir, location).await?;
    let app = App::open_in(location, UserTerminal::new()).await?;

    note("Two short scripts stand in for the agent and the reviewer. The rest is real.");
    announce(&format!(
        "run plan.md --jobs 2 --test '{TEST}' --agent-cmd '{AGENT}' --reviewer-cmd '{REVIEWER}'"
    ));
    let file = PlanFile { file: "plan.md".into(), tag: None, format: None };
    let status = app.run(&file, flags()).await?;
    if status.error.is_some() {
        return outcome::show(console, status, None);
    }
    let id = status.plan.id().to_string();

    announce(&format!("correct last {CORRECTED_STEP} --with '{GUIDANCE}'"));
    let correction = Correction::of(CORRECTED_STEP).with(GUIDANCE);
    let CorrectedPlan { status, impact, .. } =
        app.correct(&id, correction, CorrectionMode::Here).await?;
    if status.error.is_some() {
        return outcome::show(console, status, impact.as_ref());
    }
    for line in impact.iter().flat_map(impact_lines) {
        note(line);
    }

    announce("apply last");
    outcome::show(console, app.apply(&id, None).await?, None)
}

fn announce(command: &str) {
    note(format!("\n$ planloom {command}"));
}

fn flags() -> Options {
    Options {
        jobs: Some(2),
        agent_cmd: Some(AGENT.to_owned()),
        review: ReviewOptions { reviewer_cmd: Some(REVIEWER.to_owned()), ..Default::default() },
        gate: GateOptions { test: Some(TEST.to_owned()), ..GateOptions::default() },
        ..Options::default()
    }
}
