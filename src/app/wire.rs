//! The JSON that scripts are written against. It is built by hand, so the inner types stay free to change.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    session::{Message, Session},
    view::{
        Diffstats, History, StepHistory, account, last_summary, last_time, shown_state, totals,
    },
};
use crate::{
    import::Imported,
    lifecycle::{Event, Impact, Plan, Recorded, StepState},
    plan::{
        decision::{DecisionTree, Invariant, StrategyDecision},
        error::Error,
        id::StepKey,
        record::{Judgement, Usage, Verdict},
    },
    store::PlanRow,
};

pub(crate) fn error(error: &Error) -> Value {
    json!({ "kind": error.kind(), "message": error.to_string(), "hint": error.hint() })
}

/// A command's `document`, with why the command fails, if it does.
pub(crate) fn with_error(mut document: Value, failure: Option<&Error>) -> Value {
    document["error"] = json!(failure.map(error));
    document
}

/// The plan document.
pub(crate) fn plan(
    plan: &Plan,
    interrupted: bool,
    rolled_back: Option<&str>,
    failure: Option<&Error>,
) -> Value {
    #[derive(Serialize)]
    struct Step<'a> {
        key: &'a StepKey,
        title: &'a str,
        depends_on: Vec<&'a StepKey>,
        state: StepState,
        attempts: u32,
        output: Option<&'a Value>,
        summary: Option<&'a str>,
        usage: Value,
        retry_at: Option<jiff::Timestamp>,
        warnings: &'a [String],
    }
    let steps = plan.steps().map(|(step, progress)| Step {
        key: &step.key,
        title: &step.title,
        depends_on: depends_on(plan.tree(), step),
        state: shown_state(progress, interrupted),
        attempts: progress.attempts,
        output: plan.output(step.key.as_str()),
        summary: last_summary(progress),
        usage: usage(progress.usage),
        retry_at: progress.retry_at,
        warnings: progress.result.as_ref().map_or(&[], |result| &result.warnings),
    });
    json!({
        "id": plan.id(),
        "title": plan.spec().title,
        "phase": plan.phase(),
        "state": plan.state(),
        "interrupted": interrupted,
        "target": plan.settings().target,
        "base": plan.base().map(|base| &base.commit),
        "head": plan.head().and_then(|head| head.revision.as_ref()).map(|head| &head.commit),
        "rolled_back": rolled_back,
        "steps": steps.collect::<Vec<_>>(),
        "usage": usage(plan.usage()),
        "gate": plan.latest_verdict().map(gate),
        "approval": plan.approval().map(|it| {
            json!({ "point": it.point, "step": it.step, "subject": it.subject, "rejected": plan.rejection() })
        }),
        "error": failure.map(error),
    })
}

/// A plan `document`, with what a correction did.
pub(crate) fn with_impact(mut document: Value, impact: Option<&Impact>) -> Value {
    if let Some(Impact { rerun, replayed, kept }) = impact {
        (document["rerun"], document["replayed"], document["kept"]) =
            (json!(rerun), json!(replayed), json!(kept));
    }
    document
}

/// A plan `document`, with what a correction would do, and what the steps to run cost last time.
pub(crate) fn with_forecast(
    document: Value,
    corrected: &Plan,
    impact: &Impact,
    history: &History,
) -> Value {
    let mut document = with_impact(document, Some(impact));
    let (time, used) =
        totals(impact.rerun.iter().filter_map(|key| last_time(corrected, history, key)));
    document["last_time"] = json!({ "seconds": time.as_secs_f64(), "usage": usage(used) });
    document
}

pub(crate) fn explanation(
    plan: &Plan,
    interrupted: bool,
    step: &StepHistory,
    stats: &Diffstats,
    lines: &[String],
) -> Value {
    let (decision, progress) = (&step.decision, step.progress(plan));
    let state = progress.map(|progress| shown_state(progress, interrupted));
    let running = progress.filter(|_| state == Some(StepState::Running)).map(|it| it.attempts);
    let attempts = step.attempts.iter().map(|attempt| {
        let (ending, message) = attempt.outcome(running == Some(attempt.number));
        json!({
            "number": attempt.number,
            "started_at": attempt.started,
            "seconds": attempt.took().map(|took| took.as_secs_f64()),
            "ending": ending,
            "message": message,
            "guidance": attempt.decision.guidance,
            "changed": attempt.changeset().and_then(|it| stats.get(it)),
            "usage": usage(attempt.usage()),
            "summary": attempt.summary(),
        })
    });
    let dependents = plan.tree().dependents(decision.key.as_str());
    json!({
        "id": plan.id(),
        "key": decision.key,
        "title": decision.title,
        "state": state,
        "rationale": decision.rationale,
        "guidance": decision.guidance,
        "depends_on": progress.map_or(Vec::new(), |_| depends_on(plan.tree(), decision)),
        "dependents": progress.map_or(Vec::new(), |_| dependents.iter().map(|it| &it.key).collect()),
        "attempts": attempts.collect::<Vec<_>>(),
        "text": lines.join("\n"),
    })
}

pub(crate) fn session_state(is_running: bool) -> &'static str {
    if is_running { "running" } else { "stopped" }
}

pub(crate) fn session(session: &Session, is_running: bool) -> Value {
    json!({
        "name": session.name,
        "parent": session.parent,
        "state": session_state(is_running),
        "worktree": session.worktree.to_string_lossy(),
        "branch": session.branch,
        "plan": session.plan,
        "agent_type": session.agent_type,
        "agent": session.settings.agent,
        "agent_cmd": session.settings.agent_cmd,
    })
}

pub(crate) fn sessions(all: &[(Session, bool)]) -> Value {
    json!({ "sessions": Vec::from_iter(all.iter().map(|(it, is_running)| session(it, *is_running))) })
}

/// What the sender of a message is told.
pub(crate) fn receipt(sent: &Message) -> Value {
    json!({ "number": sent.number, "to": sent.session, "status": status(sent) })
}

pub(crate) fn messages(messages: &[Message]) -> Value {
    let messages = messages.iter().map(|it| {
        json!({ "number": it.number, "at": it.at, "from": it.sender, "to": it.session, "text": it.text, "status": status(it) })
    });
    json!({ "messages": Vec::from_iter(messages) })
}

fn status(message: &Message) -> &'static str {
    if message.is_delivered { "delivered" } else { "queued" }
}

pub(crate) fn row(row: &PlanRow, interrupted: bool) -> Value {
    json!({
        "id": row.id,
        "title": row.title,
        "phase": row.standing.phase,
        "state": row.standing.state,
        "interrupted": interrupted,
        "created_at": row.created_at,
    })
}

pub(crate) fn gate(verdict: &Verdict) -> Value {
    let blind = verdict.checks.iter().filter(|check| check.judgement == Judgement::CouldNotMeasure);
    let checks = verdict.checks.iter().map(|check| {
        json!({
            "name": check.name,
            "ok": check.judgement == Judgement::Passed,
            "could_not_measure": check.judgement == Judgement::CouldNotMeasure,
            "detail": check.detail,
            "remedy": check.remedy,
        })
    });
    json!({
        "verdict": verdict.judgement(),
        "ok": verdict.judgement() == Judgement::Passed,
        "headline": verdict.headline(),
        "could_not_measure": blind.map(|check| &check.name).collect::<Vec<_>>(),
        "checks": checks.collect::<Vec<_>>(),
        "touched_tests": verdict.touched_tests,
        "changed_tests": verdict.changed_tests,
    })
}

pub(crate) fn parsed(read: &Imported, tree: &DecisionTree) -> Value {
    let steps = tree.decisions().iter().map(|step| {
        json!({
            "key": step.key,
            "title": step.title,
            "done": step.skipped,
            "depends_on": depends_on(tree, step),
            "shell": step.shell,
            "check": step.checks,
            "timeout_seconds": step.timeout.map(|timeout| timeout.as_secs_f64()),
            "retries": step.retries,
        })
    });
    json!({
        "format": read.format,
        "title": read.title,
        "invariants": tree.strategy().invariants.iter().map(|rule| &rule.text).collect::<Vec<_>>(),
        "steps": steps.collect::<Vec<_>>(),
        "context": tree.strategy().context,
        "warnings": read.warnings,
        "doubtful": !read.doubts.is_empty(),
    })
}

pub(crate) fn tree(plan: &Plan, interrupted: bool) -> Value {
    let decisions = plan.steps().map(|(step, progress)| {
        json!({
            "key": step.key,
            "title": step.title,
            "parent": step.parent,
            "sequence": step.sequence,
            "depends_on": depends_on(plan.tree(), step),
            "state": shown_state(progress, interrupted),
            "alternatives": step.alternatives,
            "rationale": step.rationale,
            "guidance": step.guidance,
        })
    });
    json!({
        "id": plan.id(),
        "root": plan.decision_root_id(),
        "decisions": decisions.collect::<Vec<_>>(),
        "invariants": plan.tree().strategy().invariants.iter().map(Invariant::record).collect::<Vec<_>>(),
    })
}

pub(crate) fn event(entry: &Recorded, text: &str) -> Value {
    let (used, summary) = match &entry.event {
        Event::Step(_, step_move) => account(step_move),
        Event::Spent(used) => (Some(*used), None),
        _ => (None, None),
    };
    json!({
        "seq": entry.seq,
        "at": entry.at,
        "name": entry.event.name(),
        "step": entry.event.step(),
        "text": text,
        "usage": usage(used),
        "summary": summary,
    })
}

fn usage(usage: Option<Usage>) -> Value {
    usage.map_or(Value::Null, |usage| {
        json!({
            "input_tokens": usage.input_tokens,
            "cached_input_tokens": usage.cached_input_tokens,
            "output_tokens": usage.output_tokens,
            "cost_usd": usage.cost_usd,
        })
    })
}

fn depends_on<'a>(tree: &'a DecisionTree, step: &StrategyDecision) -> Vec<&'a StepKey> {
    tree.dependencies(step.key.as_str()).into_iter().map(|step| &step.key).collect()
}
