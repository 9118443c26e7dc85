//! Who has a step, whatever its agents run into.

use std::{cell::Cell, collections::HashMap, sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{
    script::*,
    walk::{Dice, for_all_rolls},
};
use crate::{
    lifecycle::*,
    plan::{
        error::ErrorKind,
        record::{ActorError, PlanSpec},
        retry::RetryPolicy,
    },
};

const OWN: &str = "own";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Failed,
    RateLimited(Duration),
    OutOfCredit,
}

/// One attempt of the plan's only step.
struct Try {
    agent: String,
    at: Timestamp,
    ending: Ending,
    /// How many retries were spent before it.
    failures: u32,
    after: Script,
}

/// A step's attempts, each begun as soon as it is due, until the step stops.
struct Run {
    agents: Vec<String>,
    retries: u32,
    tries: Vec<Try>,
}

fn for_all_runs(check: impl Fn(&Run)) {
    for_all_rolls(|mut rules, turns| {
        let retries = rules.below(4) as u32;
        // The list may name an agent twice, or the step's own.
        let names = ["a", "b:big", ":small", OWN];
        let fallbacks = Vec::from_iter((0..rules.below(4)).map(|_| names[rules.below(4)]));
        let mut plan = executing_with(ONE, |spec| {
            spec.actor = PlanSpec::RUNTIME_ACTOR.to_owned();
            spec.settings.agent = Some(OWN.to_owned());
            spec.settings.retry = RetryPolicy::new(retries, Duration::from_secs(1));
            spec.settings.fallbacks = fallbacks.iter().map(|it| it.parse().unwrap()).collect();
        });
        let mut agents = vec![OWN.to_owned()];
        agents.extend(fallbacks.iter().map(|name| name.replace(":small", "own:small")));
        let mut tries = Vec::new();
        let mut now = NOW;
        for mut dice in turns {
            let tried = attempt(plan, now, &mut dice);
            plan = tried.after.clone();
            tries.push(tried);
            let Some(due) = plan.at("1").retry_at else { break };
            now = due;
        }
        check(&Run { agents, retries, tries });
    });
}

/// Starts the step, and records its failure as the executor does.
fn attempt(plan: Script, now: Timestamp, dice: &mut Dice) -> Try {
    let plan = plan.begin("1");
    let wait = Duration::from_secs(1 + dice.below(60) as u64);
    let endings = [Ending::Failed, Ending::RateLimited(wait), Ending::OutOfCredit];
    let ending = dice.pick(endings).unwrap();
    let mut error = match ending {
        Ending::Failed => ActorError::failed("it broke"),
        Ending::RateLimited(wait) => ActorError::failed("it is rate-limited").postponed(wait),
        Ending::OutOfCredit => ActorError::from(fault(ErrorKind::Environment)).permanent(),
    };
    error.is_agent_unavailable = ending != Ending::Failed;
    error.failure.changeset = Some(change("base", "half"));
    error.failure.keeps_files = true;

    let step = plan.tree().get("1").unwrap();
    let failures = plan.at("1").failures;
    let agent = plan.at("1").agent.clone().unwrap();
    plan.hand_over(step, plan.at("1"), &mut error, now);
    let delay = plan.retry_policy(step).delay(failures + 1, error.failure.retry, 0.0);
    let retry_at = delay.map(|delay| now + delay);
    let after = plan.moved("1", StepMove::Failed { failure: Arc::new(*error.failure), retry_at });
    Try { agent, at: now, ending, failures, after }
}

/// Whether `agent` has been neither rate-limited nor out of credit in any of `tries`.
fn is_untroubled(agent: &str, tries: &[Try]) -> bool {
    tries.iter().all(|it| it.agent != agent || it.ending == Ending::Failed)
}

#[test]
fn no_agent_is_called_while_it_is_rate_limited_or_out_of_credit() {
    for_all_runs(|run| {
        let mut free_at = HashMap::new();
        for Try { agent, at, ending, .. } in &run.tries {
            assert!(run.agents.contains(agent));
            assert!(free_at.get(agent).is_none_or(|free| free <= at), "{agent}");
            match ending {
                Ending::Failed => {}
                Ending::RateLimited(wait) => _ = free_at.insert(agent, *at + *wait),
                Ending::OutOfCredit => _ = free_at.insert(agent, Timestamp::MAX),
            }
        }
    });
}

#[test]
fn a_free_agent_takes_over_at_once_with_the_files_and_no_retry_spent() {
    let handed_over = Cell::new(0);
    for_all_runs(|Run { agents, tries, .. }| {
        assert_eq!(tries[0].agent, OWN);
        for (index, tried) in tries.iter().enumerate() {
            let is_one_free = agents.iter().any(|agent| is_untroubled(agent, &tries[..=index]));
            if tried.ending == Ending::Failed || !is_one_free {
                continue;
            }
            let step = tried.after.at("1");
            assert_eq!(step.retry_at, Some(tried.at));
            assert_eq!(step.failures, tried.failures);
            assert_eq!(step.draft, Some(Draft::Unfinished(change("base", "half"))));
            handed_over.set(handed_over.get() + 1);
        }
    });
    assert!(handed_over.get() > 20);
}

#[test]
fn a_lack_of_credit_ends_the_step_only_once_every_agent_has_it() {
    for_all_runs(|Run { agents, tries, .. }| {
        let last = tries.last().unwrap();
        if last.ending != Ending::OutOfCredit {
            return;
        }
        let is_out = |agent: &String| {
            tries.iter().any(|it| it.agent == *agent && it.ending == Ending::OutOfCredit)
        };
        assert_eq!(last.after.at("1").state == StepState::Failed, agents.iter().all(is_out));
    });
}

#[test]
fn a_failure_changes_the_agent_for_the_last_retry_and_for_no_other() {
    let last_retries = Cell::new(0);
    for_all_runs(|Run { agents, retries, tries }| {
        for index in 1..tries.len() {
            let failed = &tries[index - 1];
            let retry = &tries[index];
            assert!(retry.failures <= *retries);
            if failed.ending != Ending::Failed {
                continue;
            }
            let could_take_it = |agent: &String| {
                agent != OWN && *agent != failed.agent && is_untroubled(agent, &tries[..index])
            };
            if retry.failures < *retries {
                assert_eq!(retry.agent, failed.agent);
            } else if agents.iter().any(could_take_it) {
                assert!(retry.agent != failed.agent && retry.agent != OWN);
                last_retries.set(last_retries.get() + 1);
            }
        }
    });
    assert!(last_retries.get() > 5);
}

#[test]
fn a_crash_keeps_who_has_the_step_and_a_correction_gives_it_back() {
    for_all_runs(|run| {
        let plan = run.tries.last().unwrap().after.clone();
        plan.assert_survives_a_crash();
        let plan = plan.corrected(again("1")).begin("1");
        assert_eq!(plan.at("1").agent.as_deref(), Some(OWN));
    });
}
