//! Checking a plan's agents, and saying what they may do, before any of them runs.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    path::Path,
};

use super::{config::Layers, notes::note};
use crate::{
    AgentPreset, Error, ErrorKind, Phase, Plan, PlanSpec, Result, Settings, StepState,
    StrategyDecision,
    agent::preset::{Call, preset},
    plan::text::listed,
    process::find_program,
};

/// The agents that some steps would call.
struct AgentsInUse<'a> {
    /// One call for each agent, which allows every command that any of its steps may run.
    calls: BTreeMap<&'a str, Call<'a>>,
    /// An agent or model that reports no cost, if there is one.
    unpriced: Option<&'a str>,
}

impl<'a> AgentsInUse<'a> {
    /// Refuses an agent that is unknown or not installed.
    fn find<'s>(
        settings: &'a Settings,
        steps: impl IntoIterator<Item = &'s StrategyDecision>,
        stand_ins: &'a [StrategyDecision],
    ) -> Result<Self>
    where
        's: 'a,
    {
        let mut calls = BTreeMap::new();
        let mut unpriced = None;
        let mut agent_steps: Vec<&'a StrategyDecision> = Vec::new();
        for step in steps {
            if !step.skipped && step.needs_agent() {
                agent_steps.push(step);
            }
        }
        agent_steps.extend(stand_ins);
        for step in agent_steps {
            let Some(call) = Call::of(settings, step)? else {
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
        // A fallback may take any step, and may then run that step's checks.
        let any_allowed: Vec<_> = calls.values().flat_map(|call| &call.allowed).copied().collect();
        for fallback in &settings.fallbacks {
            if let Some(name) = fallback.agent.as_ref().or(settings.agent.as_ref())
                && let Some(call) = calls.get_mut(name.as_str())
            {
                call.allowed.extend(&any_allowed);
            }
        }
        for call in calls.values() {
            require_program(call.name, call.preset)?;
        }
        Ok(Self { calls, unpriced })
    }
}

/// Steps for the agents that may be called though no step names them: the plan's own, for a repair, and each fallback.
fn stand_ins(settings: &Settings) -> Vec<StrategyDecision> {
    let of_fallbacks = settings.fallbacks.iter().map(|fallback| StrategyDecision {
        agent: fallback.agent.clone(),
        model: fallback.model.clone(),
        ..repair_step()
    });
    [repair_step()].into_iter().chain(of_fallbacks).collect()
}

fn repair_step() -> StrategyDecision {
    StrategyDecision::new("repair", "Repair")
}

/// Refuses an agent that is unknown or not installed, says what the others may do, and freezes their presets.
pub(crate) fn introduce<'a>(
    settings: &mut Settings,
    steps: impl IntoIterator<Item = &'a StrategyDecision>,
) -> Result<()> {
    if settings.agent_cmd.is_some() && settings.fallbacks.iter().any(|it| it.agent.is_none()) {
        return Err(Error::validation(
            "a fallback names only a model, and an agent command takes none",
        )
        .with_hint("name its agent too, as in --fallback NAME:MODEL"));
    }
    let stand_ins = stand_ins(settings);
    let AgentsInUse { calls, unpriced } = AgentsInUse::find(settings, steps, &stand_ins)?;
    calls.values().for_each(announce);
    if settings.budget.is_some() && settings.agent_cmd.is_some() {
        note("warning: an agent command reports no cost, so --budget does not count it");
    } else if let (Some(_), None, Some(name)) = (settings.budget, settings.price, unpriced) {
        note(format!(
            "warning: {name} reports no cost, so --budget does not count it; add --price IN,OUT"
        ));
    }
    let presets: Vec<_> =
        calls.into_values().map(|call| (call.name.to_owned(), call.preset.clone())).collect();
    settings.agents.extend(presets);
    introduce_reviewer(settings)
}

/// Refuses a review that nobody here could give, and freezes the reviewer's preset.
fn introduce_reviewer(settings: &mut Settings) -> Result<()> {
    let Some(review) = &settings.review else { return Ok(()) };
    let as_reviewer = settings.for_reviewer();
    let Settings { agent, agent_cmd, model, budget, price, .. } = &as_reviewer;
    if agent.is_none() && agent_cmd.is_none() && model.is_none() {
        return Err(Error::validation("the plan is to be reviewed, and has no agent to review it")
            .with_hint("add --reviewer NAME, --reviewer-cmd CMD or --agent NAME"));
    }
    if review.model.is_some() && agent_cmd.is_some() {
        return Err(Error::validation(
            "the plan's agent is a command, so it has no model to review with",
        )
        .with_hint("name an agent too, as in --reviewer NAME:MODEL"));
    }
    if settings.read_only {
        note("warning: a read-only plan changes nothing, so nothing is reviewed");
    }
    if budget.is_some() && review.command.is_some() {
        note("warning: a reviewer command reports no cost, so --budget does not count it");
    }
    let step = repair_step();
    let Some(call) = Call::of(&as_reviewer, &step)? else { return Ok(()) };
    require_program(call.name, call.preset)?;
    let is_priced = call.reports_cost() || call.preset.price.is_some() || price.is_some();
    if budget.is_some() && review.agent.is_some() && !is_priced {
        let name = call.name;
        note(format!(
            "warning: the reviewer {name} reports no cost, so --budget does not count it; add --price IN,OUT"
        ));
    }
    settings.agents.insert(call.name.to_owned(), call.preset.clone());
    Ok(())
}

/// As [`introduce`], for what is left of a plan once `changes` are made to its settings.
pub(crate) fn reintroduce(plan: &Plan, changes: Layers) -> Result<()> {
    if plan.state().is_finished() || plan.phase() == Phase::Apply {
        return Ok(());
    }
    let mut goal = plan.spec().goal;
    let mut settings = plan.settings().clone();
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

fn announce(Call { name, preset, allowed, is_confined, .. }: &Call<'_>) {
    const SHOWN: usize = 50;
    let mut starts: Vec<_> = allowed.iter().take(SHOWN).map(|start| format!("`{start}`")).collect();
    if allowed.len() > SHOWN {
        starts.push(format!("and {} more", allowed.len() - SHOWN));
    }
    note(if *is_confined {
        format!("note: {name} may run any command, inside the sandbox")
    } else if preset.allow.is_empty() {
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
    let mut names: BTreeSet<_> = of_steps.flatten().collect();
    let reviewer = plan.settings().review.as_ref().and_then(|review| review.agent.as_ref());
    if plan.phase() != Phase::Apply {
        names.extend(reviewer);
        names.extend(plan.settings().fallbacks.iter().flat_map(|fallback| &fallback.agent));
    }
    // Until the steps are decided, only the plan's own agent is known.
    if plan.decision_root_id().is_none() {
        names.extend(&plan.settings().agent);
    }
    names.into_iter().try_for_each(|name| require_program(name, preset(plan.settings(), name)?))
}

/// Refuses `steps` of the plan if nobody here could carry them out.
pub(crate) fn require_for(plan: &Plan, steps: &[&StrategyDecision]) -> Result<()> {
    require_agent(steps.iter().copied(), plan.spec())?;
    AgentsInUse::find(plan.settings(), steps.iter().copied(), &stand_ins(plan.settings()))?;
    Ok(())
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
