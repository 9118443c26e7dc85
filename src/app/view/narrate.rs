//! Each event as one line.

use std::time::Duration;

use super::{
    attempts::{by_whom, postscript},
    findings::review_in_words,
    overview::warning,
    progress::timer_and_signal,
};
use crate::{
    Edit, Event, Phase, Plan, Recorded, Retry, StepKey, StepMove, StepState,
    plan::text::{counted, excerpt, listed},
};

/// What `entry` says, given the plan as it leaves it.
pub(crate) fn narrate(plan: &Plan, entry: &Recorded) -> String {
    let target = plan.settings().target.as_deref().unwrap_or("the target");
    match &entry.event {
        Event::Created(_) => {
            let parent = plan
                .parent()
                .map(|it| format!(", for step {} of plan {}", it.step, it.plan.short()));
            let title = excerpt(&plan.spec().title);
            format!("created plan {}{}: {title}", plan.id().short(), parent.unwrap_or_default())
        }
        Event::Started(phase) => format!("{phase} started"),
        Event::Decided(tree) => format!("decided on {}", counted(tree.decisions().len(), "step")),
        Event::Replanned(_) => {
            format!("decided on {}", counted(plan.tree().decisions().len(), "step"))
        }
        Event::Step(key, step_move) => {
            format!("step {key} {}{}", step(plan, key, step_move, entry), postscript(step_move))
        }
        Event::Spent(usage) => format!("used {usage}"),
        Event::Deferred(until) if plan.phase() == Phase::Execute => {
            format!("put aside until {until:.0}")
        }
        Event::Deferred(until) => {
            format!("the strategist is rate-limited or has failed, and waits until {until:.0}")
        }
        Event::Assembled(head) => match &head.revision {
            Some(revision) => format!("put the results together as {:.12}", revision.commit),
            None => "put the results together".to_owned(),
        },
        Event::Judged(_, verdict) => format!("the gate {}", verdict.headline()),
        Event::Reviewed(_, review) => {
            let findings =
                Vec::from_iter(review.findings.iter().map(|it| excerpt(&it.to_string())));
            let colon = if findings.is_empty() { "" } else { ": " };
            let found = review_in_words(review);
            format!("on the whole change, the reviewer {found}{colon}{}", listed(&findings))
        }
        Event::Preflighted(verdict) => match verdict.cause() {
            Some(_) => format!("on the base, the gate {}", verdict.headline()),
            None => format!("measured the base: {}", verdict.details()),
        },
        Event::Intended => format!("writing to {target}"),
        Event::Retargeted(tip) => {
            format!("{target} has moved to {:.12}, so the plan is rebuilt there", tip.commit)
        }
        Event::Rebased(tip) => {
            format!("rebased on {target} at {:.12}, so each step is replayed there", tip.commit)
        }
        Event::Pushing(push) => format!("pushing {:.12} to {}", push.commit, push.branch),
        Event::Published(url) => format!("the pull request is up to date: {url}"),
        Event::Paused => "paused: no more attempts will start".to_owned(),
        Event::Completed(phase) => format!("{phase} complete"),
        Event::Halted(phase, failure) => format!("{phase} stopped: {}", failure.message),
        Event::Suspended => "interrupted".to_owned(),
        Event::Recovered => "taken up after its owner died".to_owned(),
        Event::Resumed => "resumed".to_owned(),
        Event::Configured { .. } => "settings changed".to_owned(),
        Event::Corrected(correction, _) => match &correction.reason {
            Some(reason) => format!("{}: {reason}", edit(&correction.edit)),
            None => edit(&correction.edit),
        },
        Event::Approved(approval) => format!("{approval} was approved"),
        Event::Rejected(approval, why) => format!("{approval} was rejected: {why}"),
        Event::Cancelled => "cancelled".to_owned(),
        Event::Signalled(signal) => {
            let value = excerpt(&signal.value.to_string());
            format!("the signal {} came, with {value}", excerpt(&signal.name))
        }
        Event::Slept(Some(until)) => format!("sleeps until {until:.0}"),
        Event::Slept(None) => "sleeps until a signal comes or a child plan ends".to_owned(),
        Event::Woke => "woke".to_owned(),
        Event::Reported(child, _) => format!("child plan {} reported", child.short()),
        Event::Delivered => "its parent and children are up to date".to_owned(),
        Event::UndoBegan(Some(cause)) => format!("the undo began, since {}", cause.message),
        Event::UndoBegan(None) => "the undo began".to_owned(),
        Event::Undo(key, StepMove::Finished(_)) => format!("step {key} is undone"),
        Event::Undo(key, StepMove::Failed { failure, .. }) => {
            format!("the undo of step {key} failed: {}", failure.message)
        }
        Event::Undo(key, StepMove::Checkpointed(_)) => {
            format!("the undo of step {key} saved a checkpoint")
        }
        Event::Undo(key, _) => format!("the undo of step {key} started"),
        Event::Undone => "undone".to_owned(),
    }
}

fn edit(edit: &Edit) -> String {
    match edit {
        Edit::Correct { step, guidance, shell } => {
            let command = shell.as_ref().map(|command| format!("its command is now `{command}`"));
            let changes = Vec::from_iter(guidance.clone().into_iter().chain(command));
            format!("step {step} was corrected: {}", changes.join("; "))
        }
        Edit::Reject { step, why } => format!("the result of step {step} was rejected: {why}"),
        Edit::Skip(step) => format!("step {step} was skipped"),
        Edit::Replace(step, steps) => {
            format!("step {step} was replaced by {}", counted(steps.len(), "step"))
        }
        Edit::Revise(_) => "the plan was revised".to_owned(),
        Edit::Amend(Some(step), _) => format!("step {step} was amended by hand"),
        Edit::Amend(None, _) => "the work was amended by hand".to_owned(),
        Edit::Settle(_) => "the work was fitted to its target by hand".to_owned(),
    }
}

fn step(plan: &Plan, key: &StepKey, step_move: &StepMove, entry: &Recorded) -> String {
    let title = plan.tree().get(key.as_str()).map(|step| excerpt(&step.title)).unwrap_or_default();
    let progress = plan.step(key.as_str()).cloned().unwrap_or_default();
    match step_move {
        StepMove::Started => {
            format!("started (attempt {}): {title}{}", progress.attempts, by_whom(plan, &progress))
        }
        StepMove::Submitted(_) => format!("is being reviewed: {title}"),
        StepMove::Stopped(_) => "was stopped, and keeps its files".to_owned(),
        StepMove::Interrupted => "makes way for a correction".to_owned(),
        StepMove::Overruled(_) => format!("done, since a person overruled its reviewer: {title}"),
        StepMove::Finished(result) => {
            let mut text = format!("done: {title}");
            if let Some(review) = &result.review {
                text += &format!("; the reviewer {}", review_in_words(review));
            }
            let added = Vec::from_iter(result.outcome.added.iter().map(|step| &step.key));
            if !added.is_empty() {
                text += &format!("; it added {}", listed(&added));
            }
            if let Some(warning) = warning(result) {
                text += &format!("; warning: it {warning}");
            }
            text
        }
        StepMove::Failed { failure, .. } if progress.state == StepState::Blocked => {
            format!("is blocked: {}", failure.message)
        }
        StepMove::Failed { failure, .. } if let Some(review) = &failure.review => {
            format!("goes on after round {}: {}", review.round, failure.message)
        }
        StepMove::Failed { failure, retry_at: Some(due) } if matches!(failure.retry, Retry::Postponed(wait) if !wait.is_zero()) =>
        {
            format!("waits until {due:.0}: {}", failure.message)
        }
        StepMove::Failed { failure, retry_at: Some(_) }
            if failure.retry == Retry::Postponed(Duration::ZERO) && failure.handover.is_some() =>
        {
            format!("goes to another agent: {}", failure.message)
        }
        StepMove::Failed { failure, retry_at } => {
            let retry = retry_at.map(|due| {
                format!("; retrying in {:.1}s", due.duration_since(entry.at).as_secs_f64().max(0.0))
            });
            format!(
                "failed (attempt {}): {}{}",
                progress.attempts,
                failure.message,
                retry.unwrap_or_default()
            )
        }
        StepMove::Bypassed(why) => format!("is skipped: {why}"),
        StepMove::Armed { due, deadline } => {
            let signal = plan.tree().get(key.as_str()).and_then(|step| step.awaits.as_deref());
            format!("waits {}", timer_and_signal(*due, signal, *deadline))
        }
        StepMove::Received(_) => "has its signal".to_owned(),
        StepMove::Expired => "goes on with no signal, since its deadline came first".to_owned(),
        StepMove::Checkpointed(_) => "saved a checkpoint".to_owned(),
        StepMove::Delegated { child, .. } => format!("started child plan {}", child.short()),
        StepMove::Withdrawn => "is put back before it began".to_owned(),
        StepMove::Rechecking => "is checked against what changed before it".to_owned(),
        StepMove::Kept => "is kept".to_owned(),
        StepMove::Replayed(_) => "is replayed on its new input".to_owned(),
        StepMove::Outdated(why) if plan.droppable_repair(key).is_some() => {
            format!("drops out: {why}")
        }
        StepMove::Outdated(why) => format!("runs again: {why}"),
        StepMove::Conflicted { failure, .. } => format!("runs again: {}", failure.message),
    }
}
