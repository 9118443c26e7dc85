//! Which agent has a step: its own, or one of the plan's fallbacks.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{plan::Plan, step::StepProgress};
use crate::plan::{
    decision::StrategyDecision,
    error::ErrorKind,
    record::{ActorError, AgentChoice, Failure, Handover, Settings, Unavailable},
    retry::Retry,
};

/// Even a rate limit that should be over is waited for, so that `max_wait` ends an endless round of them.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

impl Plan {
    /// The fallback that has taken the step over, if one has.
    pub(crate) fn fallback<'a>(&self, progress: &'a StepProgress) -> Option<&'a AgentChoice> {
        let fallback = progress.handover.as_ref()?.to.as_ref()?;
        // The settings may have been changed since.
        if self.settings().fallbacks.contains(fallback) { Some(fallback) } else { None }
    }

    /// Who would carry out the step's next attempt, if an agent would.
    pub(crate) fn next_agent(
        &self,
        step: &StrategyDecision,
        progress: &StepProgress,
    ) -> Option<String> {
        if !self.spec().gives_to_agent(step) {
            return None;
        }
        agent_name(self.settings(), step, self.fallback(progress))
    }

    /// Has the failure in `error` give the step to another agent, where one should take it.
    pub(crate) fn hand_over(
        &self,
        step: &StrategyDecision,
        progress: &StepProgress,
        error: &mut ActorError,
        now: Timestamp,
    ) {
        let failure = &mut *error.failure;
        if self.settings().fallbacks.is_empty() || !self.spec().gives_to_agent(step) {
            return;
        }
        let retries = self.retry_policy(step).retries;
        let spends_a_retry = matches!(failure.retry, Retry::Allowed | Retry::After(_))
            && failure.kind != ErrorKind::Blocked;
        let failures = progress.failures + u32::from(spends_a_retry);
        let is_last_retry = retries > 0 && failures == retries;
        let mut agents = self.agents_for(step);
        if is_last_retry {
            // The step's own agent has had its chances, so it comes last.
            agents.rotate_left(1);
        }
        let mut handover = progress.handover.as_deref().cloned().unwrap_or_default();
        handover.to = self.fallback(progress).cloned();
        handover.unavailable.retain(|it| agents.contains(&it.agent));
        if error.is_agent_unavailable {
            pass_on(failure, handover, &agents, now);
        } else if is_last_retry && spends_a_retry {
            // Another agent is better than the one that has just failed.
            let other = agents.iter().find(|it| **it != handover.to && is_free(&handover, it));
            if let Some(Some(fallback)) = other {
                handover.to = Some(fallback.clone());
                failure.handover = Some(Arc::new(handover));
            }
        }
    }

    /// The step's own agent, as `None`, and then each fallback that differs from those before it.
    fn agents_for(&self, step: &StrategyDecision) -> Vec<Option<AgentChoice>> {
        let settings = self.settings();
        let mut names = vec![agent_name(settings, step, None)];
        let mut agents = vec![None];
        for fallback in &settings.fallbacks {
            let name = agent_name(settings, step, Some(fallback));
            if !names.contains(&name) {
                names.push(name);
                agents.push(Some(fallback.clone()));
            }
        }
        agents
    }
}

/// Gives the step to the first free one of `agents` at once, or else to the first whose rate limit ends.
fn pass_on(
    failure: &mut Failure,
    mut handover: Handover,
    agents: &[Option<AgentChoice>],
    now: Timestamp,
) {
    let until = match failure.retry {
        Retry::Postponed(wait) => Some(now.checked_add(wait).unwrap_or(Timestamp::MAX)),
        _ => None,
    };
    handover.unavailable.push(Unavailable { agent: handover.to.take(), until });
    if let Some(agent) = agents.iter().find(|agent| is_free(&handover, agent)) {
        handover.to.clone_from(agent);
        failure.retry = Retry::Postponed(Duration::ZERO);
    } else {
        let ends = handover.unavailable.iter().enumerate();
        // If every agent is out of credit, the failure stands as it is.
        let Some((end, index)) = ends.filter_map(|(index, it)| Some((it.until?, index))).min()
        else {
            return;
        };
        handover.to = handover.unavailable.remove(index).agent;
        let wait = Duration::try_from(end.duration_since(now)).unwrap_or_default();
        failure.retry = Retry::Postponed(wait.max(SHORTEST_WAIT));
    }
    failure.handover = Some(Arc::new(handover));
}

fn is_free(handover: &Handover, agent: &Option<AgentChoice>) -> bool {
    handover.unavailable.iter().all(|it| it.agent != *agent)
}

/// `NAME` or `NAME:MODEL` for a preset, `command` for the agent command, or the model that is called directly.
fn agent_name(
    settings: &Settings,
    step: &StrategyDecision,
    fallback: Option<&AgentChoice>,
) -> Option<String> {
    let (agent, model) = match fallback {
        Some(fallback) => (fallback.agent.as_ref(), fallback.model.as_ref()),
        None => (step.agent.as_ref(), step.model.as_ref()),
    };
    let Some(agent) = agent.or(settings.agent.as_ref()) else {
        if settings.agent_cmd.is_some() {
            return Some("command".to_owned());
        }
        return model.or(settings.model.as_ref()).cloned();
    };
    Some(match model.or(settings.model_of(agent)) {
        Some(model) => format!("{agent}:{model}"),
        None => agent.clone(),
    })
}
