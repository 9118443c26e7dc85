//! A step's prompt, made as for an attempt but with nothing run.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::attempt::StepTask;
use crate::{
    actor::RuntimeActor,
    engine::components::Components,
    import::import_spec,
    lifecycle::{Event, Inputs, Plan, Refusal},
    plan::{
        decision::DecisionTree,
        error::{Error, Result},
        id::StepKey,
    },
};

/// The prompt that the step `key` would get if it started now.
pub(in crate::engine) async fn next_prompt(
    components: &Components,
    plan: &Plan,
    key: &StepKey,
) -> Result<String> {
    let plan = &with_steps(plan)?;
    let unknown = || Refusal::UnknownStep(key.clone());
    let step = plan.tree().get(key.as_str()).ok_or_else(unknown)?;
    if !step.needs_agent() {
        return Err(Error::validation(format!("step {key} needs no agent, so it has no prompt"))
            .with_hint("name a step that an agent carries out"));
    }
    if plan.is_undoing() {
        return Err(Refusal::Undoing.into());
    }
    let (move_requests, _) = mpsc::unbounded_channel();
    let services = Arc::new(components.step_services(plan, move_requests).await?);
    let inputs = Arc::new(Inputs::of(plan, key).into());
    let actor = Arc::new(RuntimeActor);
    let stop = CancellationToken::new();
    let task = StepTask::new(&services, &Arc::default(), actor, plan, key, inputs, stop);
    task.ok_or_else(unknown)?.prompt().await
}

/// A copy of `plan` that has its steps, even if Strategize has yet to read them.
fn with_steps(plan: &Plan) -> Result<Plan> {
    let mut plan = plan.clone();
    if plan.decision_root_id().is_some() {
        return Ok(plan);
    }
    let spec = plan.spec();
    let strategy = match (&spec.steps, &spec.strategist) {
        (Some(steps), _) => steps.clone(),
        (None, None) => import_spec(spec)?.strategy,
        (None, Some(_)) => {
            return Err(Error::validation("the strategist has yet to decide the steps")
                .with_hint("strategize the plan first"));
        }
    };
    let tree = DecisionTree::new(strategy.with_invariants(spec.settings.invariants.clone()))?;
    plan.apply(&Event::Decided(Arc::new(tree)));
    Ok(plan)
}
