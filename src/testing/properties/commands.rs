//! The commands that a plan would take now.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    import::import_spec,
    lifecycle::{
        ChildEnding, ChildReport, Command, Next, Phase, Plan, Signal, State, StepMove, StepState,
        decide, next,
    },
    plan::{
        decision::{Condition, DecisionTree, StrategyDecision},
        error::{Error, ErrorKind},
        record::{
            Check, Checkpoint, Correction, Failure, Head, Outcome, PlanSpec, Review, StepResult,
            Verdict,
        },
    },
    testing::script::Script,
};

/// Commands that [`decide`] grants for `plan`, each of which changes it.
///
/// They are what its owner, its actors, its children or a person could do next. Where a command carries a
/// value, such as an output or a failure, there are a few samples, with an output that meets each
/// condition. A plan that has ended for good has none.
pub fn legal_commands(plan: &Plan) -> Vec<Command> {
    let kinds = [progress, surprises, interventions, endings];
    let mut commands = Vec::new();
    for command in kinds.into_iter().flat_map(|kind| granted(plan, kind(plan))) {
        if !commands.contains(&command) {
            commands.push(command);
        }
    }
    commands
}

pub(super) fn granted(plan: &Plan, mut commands: Vec<Command>) -> Vec<Command> {
    commands.retain(|it| decide(plan, it.clone()).is_ok_and(|events| !events.is_empty()));
    commands
}

/// What takes the plan towards its end.
pub(super) fn progress(plan: &Plan) -> Vec<Command> {
    let mut commands = match (plan.state(), plan.phase()) {
        (State::Queued, phase) => vec![Command::Start(phase)],
        (State::Sleeping, _) => vec![Command::Wake],
        (State::Processing, Phase::Strategize) if plan.decision_root_id().is_none() => {
            Vec::from_iter(decisions(plan.spec()).map(Command::Decide))
        }
        (State::Processing, Phase::Execute) => execution(plan),
        (State::Processing, Phase::Apply) if plan.approval().is_some() => {
            vec![Command::Halt(failure(ErrorKind::Approval))]
        }
        (State::Processing, Phase::Apply) if !plan.is_applying() => vec![Command::Intend],
        (State::Processing, _) => vec![Command::Complete],
        _ => vec![Command::Approve(None), Command::Resume, Command::Wake],
    };
    commands.push(Command::Delivered);
    commands.extend(plan.awaited_signals().into_iter().map(|(_, name)| signal(plan, name)));
    let ending = if plan.is_undoing() {
        ChildEnding::Undone(None)
    } else {
        ChildEnding::Finished(json!({}))
    };
    commands.extend(reports(plan, &ending));
    commands
}

/// What an actor, a child or an approver may answer, other than plainly yes.
pub(super) fn surprises(plan: &Plan) -> Vec<Command> {
    let setbacks = [
        StepMove::Failed { failure: failure(ErrorKind::Actor), retry_at: Some(now(plan)) },
        StepMove::Failed { failure: failure(ErrorKind::Actor), retry_at: None },
        StepMove::Failed { failure: failure(ErrorKind::Blocked), retry_at: None },
        StepMove::Checkpointed(Arc::new(Checkpoint::new("key", plan.version().into()))),
    ];
    let mut commands = Vec::from_iter(setbacks.clone().map(Command::UndoStep));
    commands.push(Command::Reject(None, "it is not right".to_owned()));
    for step in running(plan) {
        let moves = setbacks.clone().into_iter().chain([add_steps(plan, step), delegate(plan)]);
        commands.extend(moves.map(|it| Command::Step(step.key.clone(), it)));
    }
    for ending in [
        ChildEnding::Stopped(failure(ErrorKind::Actor)),
        ChildEnding::Stopped(failure(ErrorKind::Blocked)),
        ChildEnding::Cancelled,
        ChildEnding::NotUndone(failure(ErrorKind::Actor)),
    ] {
        commands.extend(reports(plan, &ending));
    }
    commands
}

/// What a person, a sender or a crash may do at any time.
pub(super) fn interventions(plan: &Plan) -> Vec<Command> {
    let mut commands = vec![
        Command::Suspend,
        Command::Recover,
        Command::Resume,
        Command::Retry(plan.version()),
        Command::Halt(failure(ErrorKind::Environment)),
    ];
    let names = BTreeSet::from_iter(plan.steps().filter_map(|(step, _)| step.awaits.as_ref()));
    commands.extend(names.into_iter().map(|name| signal(plan, name)));
    for (step, _) in plan.steps() {
        let corrections = [
            Correction::of(&step.key).with("do it again"),
            Correction::skip(&step.key),
            Correction::replace(&step.key, [new_step(plan, "replacement")]),
        ];
        commands.extend(corrections.into_iter().filter_map(|it| plan.correct(it).ok()));
    }
    commands
}

/// What stops the plan from going forward.
pub(super) fn endings(_: &Plan) -> Vec<Command> {
    vec![Command::Undo, Command::Cancel]
}

fn decisions(spec: &PlanSpec) -> Option<Arc<DecisionTree>> {
    let strategy = spec.steps.clone().or_else(|| Some(import_spec(spec).ok()?.strategy))?;
    DecisionTree::new(strategy).ok().map(Arc::new)
}

fn execution(plan: &Plan) -> Vec<Command> {
    let mut commands = follow(plan, now(plan));
    commands.push(Command::UndoStep(finish(Outcome::default())));
    for step in running(plan) {
        let rechecks = [StepMove::Kept, StepMove::Outdated("its input has changed".to_owned())];
        let results = outputs(plan, step).into_iter().map(|output| finish(Outcome::new(output)));
        commands.extend(results.chain(rechecks).map(|it| Command::Step(step.key.clone(), it)));
    }
    commands
}

/// What an owner would do at the time `at`, or once it has waited.
fn follow(plan: &Plan, at: Timestamp) -> Vec<Command> {
    let later = |due: Option<Timestamp>| match due {
        Some(due) if due > at => follow(plan, due),
        _ => Vec::new(),
    };
    match next(plan, at) {
        Next::Move(key, step_move) => vec![Command::Step(key, step_move)],
        Next::Attempt(key) => vec![Command::Step(key, StepMove::Started)],
        Next::Recheck(key) => vec![Command::Step(key, StepMove::Rechecking)],
        Next::Wait(due) => later(due),
        Next::Sleep(due) => [vec![Command::Sleep(due)], later(due)].concat(),
        Next::BeginUndo => vec![Command::Undo],
        Next::Undo(_) => vec![Command::UndoStep(StepMove::Started)],
        Next::Assemble => vec![Command::Assemble(Head::new("results", None))],
        Next::Judge => vec![
            Command::Judge(Verdict::new([Check::passed("tests", "they pass")])),
            Command::Judge(Verdict::new([Check::failed("tests", "one fails", "mend it")])),
        ],
        Next::ReviewPlan => Vec::from_iter(plan.change_to_review().map(|changeset| {
            Command::Review(Arc::new(Review { round: 1, changeset, findings: Vec::new() }))
        })),
        Next::Repair(strategy) => {
            Vec::from_iter(DecisionTree::new(strategy).map(|it| Command::Decide(Arc::new(it))))
        }
        Next::Complete => vec![Command::Complete],
        Next::Halt(failure) => vec![Command::Halt(failure)],
    }
}

/// A plan keeps no time, so each event counts as a second.
fn now(plan: &Plan) -> Timestamp {
    Timestamp::from_second(plan.version() as i64).unwrap_or_default()
}

fn running(plan: &Plan) -> impl Iterator<Item = &StrategyDecision> {
    plan.steps().filter(|(_, it)| it.state == StepState::Running).map(|(step, _)| step)
}

/// The step's input, and a value that meets each condition on its output.
fn outputs(plan: &Plan, step: &StrategyDecision) -> Vec<Value> {
    let conditions = plan.steps().flat_map(|(dependent, _)| &dependent.when);
    let wanted = conditions.filter(|it| it.step == step.key).map(output_that_meets);
    [step.input.clone()].into_iter().chain(wanted).collect()
}

fn output_that_meets(condition: &Condition) -> Value {
    let mut output = condition.value.clone();
    for name in Vec::from_iter(condition.pointer.split('/').skip(1)).into_iter().rev() {
        output = json!({name.replace("~1", "/").replace("~0", "~"): output});
    }
    output
}

fn finish(outcome: Outcome) -> StepMove {
    StepMove::Finished(Arc::new(StepResult::new(outcome)))
}

fn new_step(plan: &Plan, name: &str) -> StrategyDecision {
    StrategyDecision::new(format!("{name}-{}", plan.version()), name).actor(Script::ACTOR)
}

fn add_steps(plan: &Plan, adder: &StrategyDecision) -> StepMove {
    let first = new_step(plan, "first").undo(Script::ACTOR);
    let second = new_step(plan, "second").after([&first.key]);
    finish(Outcome::new(&adder.input).then([first, second]))
}

fn delegate(plan: &Plan) -> StepMove {
    StepMove::Delegated {
        child: plan.id().child(&plan.version().to_string()),
        plan: Arc::new(PlanSpec::new("Child", [new_step(plan, "child")]).into()),
        result: Arc::new(StepResult::new(Outcome::default())),
    }
}

fn reports(plan: &Plan, ending: &ChildEnding) -> Vec<Command> {
    let report = |child| ChildReport::new(child, plan.version(), ending.clone());
    plan.awaited_children().into_iter().map(|it| Command::Report(Arc::new(report(it)))).collect()
}

fn signal(plan: &Plan, name: &str) -> Command {
    let delivery_key = format!("delivery-{}", plan.version());
    Command::Signal(Arc::new(Signal::new(name, plan.version().into(), delivery_key, now(plan))))
}

fn failure(kind: ErrorKind) -> Arc<Failure> {
    Arc::new(Failure::from(&Error::new(kind, "it went wrong")))
}
