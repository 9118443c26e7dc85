//! What is settled and said about a plan's agents before any of them runs.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    path::Path,
};

use crate::{
    agent::preset::{Call, preset},
    app::{config::Layers, console::note},
    lifecycle::{Impact, Phase, Plan, StepState},
    plan::{
        decision::StrategyDecision,
        error::{Error, ErrorKind, Result},
        record::{AgentPreset, PlanSpec, Settings},
        text::listed,
    },
    process::find_program,
};

/// Refuses an agent that is unknown or not installed, says what the others may do, and freezes their presets.
pub(crate) fn introduce<'a>(
    settings: &mut Settings,
    steps: impl IntoIterator<Item = &'a StrategyDecision>,
) -> Result<()> {
    // The plan's own agent may be given a repair, even if no step needs it.
    let repair = StrategyDecision::new("repair", "Repair");
    let asked = steps.into_iter().filter(|step| !step.skipped && step.needs_agent());
    let mut calls = BTreeMap::new();
    let mut unpriced = None;
    for call in asked.map(|step| Call::of(settings, step)).chain([Call::of(settings, &repair)]) {
        let Some(call) = call? else {
            unpriced = unpriced.or(settings.model.as_deref());
            continue;
        };
        if !call.reports_cost() && call.preset.price.is_none() {
            unpriced = Some(call.name);
        }
        match calls.entry(call.name) {
            Entry::Vacant(entry) => _ = entry.insert(call),
            Entry::Occupied(entry) => entry.into_mut().allowed.extend(call.allowed),
        }
    }
    calls.values().try_for_each(|call| require_program(call.name, call.preset))?;
    calls.values().for_each(announce);
    if settings.budget.is_some() && settings.agent_cmd.is_some() {
        note("warning: an agent command reports no cost, so --budget does not count it");
    } else if let (Some(_), None, Some(name)) = (settings.budget, settings.price, unpriced) {
        note(format!(
            "warning: {name} reports no cost, so --budget does not count it; add --price IN,OUT"
        ));
    }
    let used = calls.into_values().map(|call| (call.name.to_owned(), call.preset.clone()));
    let used: Vec<_> = used.collect();
    settings.agents.extend(used);
    Ok(())
}

/// The same, for what is left of a plan once `changes` are made to its settings.
pub(crate) fn reintroduce(plan: &Plan, changes: Layers) -> Result<()> {
    if plan.state().is_finished() || plan.phase() == Phase::Apply {
        return Ok(());
    }
    let (mut goal, mut settings) = (plan.spec().goal, plan.settings().clone());
    changes.apply(&mut goal, &mut settings);
    let left = plan.steps().filter(|(_, progress)| progress.state != StepState::Done);
    introduce(&mut settings, left.map(|(step, _)| step))
}

/// Whether `program` is on `PATH`, and may be run.
pub(crate) fn is_installed(program: impl AsRef<Path>) -> bool {
    find_program(program).is_some()
}

fn require_program(name: &str, preset: &AgentPreset) -> Result<()> {
    let program = Path::new(preset.headless.first().map_or("", String::as_str));
    // Such a path is in the step's worktree, which does not exist yet.
    let is_in_tree = program.is_relative() && program.components().count() > 1;
    if is_in_tree || is_installed(program) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Environment,
        format!("the agent {name} needs {program:?}, which is not on PATH"),
    )
    .with_hint("install it, or choose another agent"))
}

fn announce(Call { name, preset, allowed, .. }: &Call<'_>) {
    const SHOWN: usize = 50;
    let mut starts: Vec<_> = allowed.iter().take(SHOWN).map(|start| format!("`{start}`")).collect();
    starts.extend((allowed.len() > SHOWN).then(|| format!("and {} more", allowed.len() - SHOWN)));
    note(if preset.allow.is_empty() {
        format!("note: {name} may run any command that its own sandbox and settings allow")
    } else if allowed.contains("") {
        format!("note: {name} may edit files, and run any command")
    } else if allowed.is_empty() {
        format!("note: {name} may edit files; to let it run a command, use --allow-command PATTERN")
    } else {
        format!(
            "note: {name} may edit files, and run commands that start with {}",
            starts.join(", ")
        )
    });
    let is_inherited = |key: &&String| {
        !preset.unset.contains(key) && std::env::var_os(key).is_some_and(|value| !value.is_empty())
    };
    if let Some(key) = preset.api_keys.iter().find(is_inherited) {
        note(format!(
            "note: {key} is set, and can override {name}'s login: unset it, or that key may be billed"
        ));
    }
}

/// Refuses a plan whose remaining steps need an agent that is not installed here.
pub(crate) fn require_installed(plan: &Plan) -> Result<()> {
    let left = plan
        .steps()
        .filter(|(step, it)| it.state != StepState::Done && !step.skipped && step.needs_agent());
    let of_steps = left.map(|(step, _)| step.agent.as_ref().or(plan.settings().agent.as_ref()));
    // Until the steps are decided, only the plan's own agent is known.
    let undecided = plan.settings().agent.iter().filter(|_| plan.decision_root_id().is_none());
    let names: BTreeSet<_> = of_steps.flatten().chain(undecided).collect();
    names.into_iter().try_for_each(|name| require_program(name, preset(plan.settings(), name)?))
}

/// Refuses a correction whose steps would have nobody to carry them out.
pub(crate) fn require_for(corrected: &Plan, impact: &Impact) -> Result<()> {
    let to_run = || impact.rerun.iter().filter_map(|key| corrected.tree().get(key.as_str()));
    require_agent(to_run(), corrected.spec())?;
    introduce(&mut corrected.settings().clone(), to_run())
}

/// Agents cost money, so none is picked silently.
pub(crate) fn require_agent<'a>(
    steps: impl IntoIterator<Item = &'a StrategyDecision>,
    spec: &PlanSpec,
) -> Result<()> {
    let needing = steps.into_iter().filter(|step| {
        !step.skipped && step.needs_agent() && step.agent.is_none() && step.model.is_none()
    });
    let needing: Vec<_> = needing.map(|step| &step.key).collect();
    if needing.is_empty() || spec.has_agent() {
        return Ok(());
    }
    let mut found = vec!["claude", "codex", "gemini"];
    found.retain(|name| is_installed(name));
    let found = if found.is_empty() { "none".to_owned() } else { listed(&found) };
    Err(Error::validation(format!(
        "no agent is set, and there is no `shell:` line for step {}",
        listed(&needing)
    ))
    .with_hint(format!(
        "add --agent NAME, --agent-cmd CMD or --model NAME (agents on PATH: {found})"
    )))
}
