//! The runtime actor as a strategist: the plan's agent or model decides the steps.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Attempt, RuntimeActor, STRATEGIST_STEP, StrategizeActor, StrategyRequest, proposal};
use crate::{
    import::import,
    plan::{
        decision::{Strategy, StrategyDecision},
        record::ActorError,
    },
};

#[async_trait]
impl StrategizeActor for RuntimeActor {
    /// A bad answer is asked for again, with its fault, as often as the plan retries a step.
    async fn strategize(&self, request: &StrategyRequest) -> Result<Strategy, ActorError> {
        let spec = &request.spec;
        let written =
            import(&spec.definition, None).map(|read| read.strategy.invariants).unwrap_or_default();
        let invariants = [written, spec.settings.invariants.clone()].concat();
        let mut attempt = Attempt {
            spec: Arc::clone(spec),
            sandbox: request.sandbox.clone(),
            environment: request.environment.clone(),
            access: request.access.clone(),
            tools: request.tools.clone(),
            read_only: true,
            cancellation: request.cancellation.clone(),
            files: request.files.clone(),
            secrets: request.secrets.clone(),
            ..Attempt::new(
                &request.plan_id.to_string(),
                StrategyDecision::new(STRATEGIST_STEP, &spec.title),
            )?
        };
        let mut rejected = None;
        loop {
            let prompt = proposal::request(
                &spec.definition,
                &invariants,
                &attempt.documents(),
                rejected.as_ref(),
            );
            let asked = Self::ask(&attempt, prompt).await;
            let usage = asked.as_ref().map_or_else(|error| error.failure.usage, |it| it.usage);
            usage.into_iter().for_each(|usage| request.report_usage(usage));
            let outcome = asked?;
            let answer = outcome.said();
            match proposal::read(answer) {
                Ok(strategy) => return Ok(strategy.with_invariants(invariants)),
                Err(fault) if attempt.number > spec.settings.retry.retries => {
                    return Err(ActorError::failed(format!(
                        "the strategist gave no usable plan: {fault}"
                    ))
                    .permanent()
                    .with_output(answer));
                }
                Err(fault) => rejected = Some((answer.to_owned(), fault)),
            }
            attempt.number += 1;
        }
    }
}
