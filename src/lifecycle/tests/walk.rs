//! Random plans, and random walks through their lifecycle.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use proptest::{
    collection::vec,
    prelude::any,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use uuid::Uuid;

use crate::{
    lifecycle::*,
    plan::{
        decision::{DecisionTree, Group, Strategy, StrategyDecision},
        error::{Error, ErrorKind},
        id::StepKey,
        record::{
            ApprovalPoint, Changeset, Check, Correction, ExceptionType, Failure, Finding, Goal,
            Head, Outcome, PlanSpec, Review, ReviewSettings, Revision, Settings, Severity,
            StepResult, Verdict,
        },
        retry::{Retry, RetryPolicy},
    },
};

/// The random numbers behind one choice. They shrink towards the first of each set of options.
#[derive(Debug, Clone, Copy)]
pub(super) struct Dice(pub(super) u64);

impl Dice {
    pub(super) fn below(&mut self, sides: usize) -> usize {
        let roll = self.0 % sides as u64;
        self.0 /= sides as u64;
        roll as usize
    }

    pub(super) fn one_in(&mut self, sides: usize) -> bool {
        self.below(sides) == sides - 1
    }

    pub(super) fn pick<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let mut options = Vec::from_iter(options);
        (!options.is_empty()).then(|| options.swap_remove(self.below(options.len())))
    }
}

/// One command, and what came of it.
pub(super) struct Turn {
    pub(super) before: Plan,
    pub(super) command: Command,
    pub(super) decision: Result<Vec<Event>, Refusal>,
    pub(super) after: Plan,
}

pub(super) struct Walk {
    pub(super) log: Vec<Event>,
    pub(super) turns: Vec<Turn>,
}

/// Checks the same walks on every run. Set `PROPTEST_CASES` for more of them.
pub(super) fn for_all_walks(check: impl Fn(&Walk)) {
    let cases = (any::<u64>(), vec(any::<u64>(), 1..10), vec(any::<u64>(), 1..160));
    seeded_runner()
        .run(&cases, |(rules, nodes, turns)| {
            check(&walk(Dice(rules), &nodes, &turns));
            Ok(())
        })
        .unwrap();
}

/// As [`for_all_walks`], for a test that takes a walk of its own: it gets dice for its rules, and for each turn.
pub(super) fn for_all_rolls(check: impl Fn(Dice, Vec<Dice>)) {
    seeded_runner()
        .run(&(any::<u64>(), vec(any::<u64>(), 1..12)), |(rules, turns)| {
            check(Dice(rules), turns.into_iter().map(Dice).collect());
            Ok(())
        })
        .unwrap();
}

fn seeded_runner() -> TestRunner {
    let config = Config { failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

pub(super) fn for_all_turns(check: impl Fn(&Turn)) {
    for_all_walks(|walk| walk.turns.iter().for_each(&check));
}

fn walk(mut dice: Dice, nodes: &[u64], rolls: &[u64]) -> Walk {
    let origin = NewPlan {
        spec: Arc::new(PlanSpec { settings: settings(&mut dice), ..PlanSpec::default() }),
        base: dice.one_in(2).then(|| revision("base")),
        source: None,
        gated: dice.one_in(2),
        applies: !dice.one_in(4),
        home: None,
        parent: None,
    };
    let trees = [graph(nodes), graph(&nodes[nodes.len() / 3..])];
    let mut plan = Plan::new(Uuid::nil().into(), origin.clone());
    let mut walk = Walk { log: vec![Event::Created(origin)], turns: Vec::new() };
    for mut dice in rolls.iter().copied().map(Dice) {
        let tree = dice.pick(&trees).unwrap();
        let command = match dice.below(100) {
            0..60 => sensible(&plan, tree, &mut dice),
            60..70 => conflict(&plan, &mut dice).unwrap_or(Command::Intend),
            70..82 => any_step_move(&plan, &mut dice),
            82..85 => correction(&plan, &mut dice).unwrap_or(Command::Intend),
            _ => {
                // Cancelling ends the walk, so it is kept rare.
                let may_cancel = dice.one_in(4);
                let all = plan_commands(tree, settings(&mut dice), dice.one_in(2));
                dice.pick(all.into_iter().filter(|it| may_cancel || *it != Command::Cancel))
                    .unwrap()
            }
        };
        let before = plan.clone();
        let decision = decide(&plan, command.clone());
        for event in decision.iter().flatten() {
            plan.apply(event);
            walk.log.push(event.clone());
        }
        walk.turns.push(Turn { before, command, decision, after: plan.clone() });
    }
    walk
}

/// Steps and groups that each wait for some of those before them, written in another order.
pub(super) fn graph(nodes: &[u64]) -> Arc<DecisionTree> {
    let key = |node: usize| StepKey::from(node.to_string());
    let mut steps = Vec::new();
    let mut groups = Vec::new();
    for (node, mut dice) in nodes.iter().copied().map(Dice).enumerate() {
        let mut earlier =
            |odds| (0..node).filter(|_| dice.one_in(odds)).map(key).collect::<Vec<_>>();
        let after = earlier(4);
        let follows = earlier(6);
        if node > 0 && dice.one_in(5) {
            groups.push(Group::new(key(node), [after, follows].concat()));
        } else {
            let step = StrategyDecision::new(key(node), "");
            let step = StrategyDecision { after, follows, skipped: dice.one_in(6), ..step };
            steps.insert(dice.below(steps.len() + 1), step);
        }
    }
    Arc::new(DecisionTree::new(Strategy { groups, ..Strategy::new(steps) }).unwrap())
}

fn settings(dice: &mut Dice) -> Settings {
    Settings {
        jobs: 1 + dice.below(4),
        retry: RetryPolicy::new(dice.below(3) as u32, Duration::from_secs(1)),
        squash: dice.one_in(4),
        read_only: dice.one_in(10),
        approve: [ApprovalPoint::Strategy, ApprovalPoint::Steps, ApprovalPoint::Apply]
            .into_iter()
            .filter(|_| dice.one_in(5))
            .collect(),
        review: dice.one_in(3).then(|| ReviewSettings { rounds: 2, ..ReviewSettings::default() }),
        ..Settings::default()
    }
}

/// Every command that moves the plan as a whole.
pub(super) fn plan_commands(
    tree: &Arc<DecisionTree>,
    settings: Settings,
    gated: bool,
) -> Vec<Command> {
    vec![
        Command::Start(Phase::Strategize),
        Command::Start(Phase::Execute),
        Command::Start(Phase::Apply),
        Command::Decide(Arc::clone(tree)),
        assemble("changed"),
        assemble("base"),
        Command::Judge(Verdict::new([Check::passed("tests", "")])),
        Command::Judge(Verdict::new([Check::failed("tests", "", "")])),
        Command::Judge(Verdict::new([Check::blind("tests", "", "")])),
        Command::Intend,
        Command::Retarget(revision("moved")),
        Command::Complete,
        Command::Halt(failure(ErrorKind::Environment)),
        Command::Halt(failure(ErrorKind::Conflict)),
        Command::Suspend,
        Command::BeginPause,
        Command::Pause,
        Command::Rebase(revision("moved")),
        Command::Defer(Timestamp::UNIX_EPOCH),
        Command::Recover,
        Command::Resume,
        Command::Configure { goal: Goal::Apply, settings: Box::new(settings), gated },
        Command::Correct(Arc::new(Correction::skip("none")), Arc::clone(tree)),
        Command::Approve(None),
        Command::Reject(None, "no".to_owned()),
        Command::Halt(failure(ErrorKind::Approval)),
        Command::Sleep(None),
        Command::Wake,
        Command::Cancel,
    ]
}

/// What an executor would do now, with an actor that often fails.
pub(super) fn sensible(plan: &Plan, tree: &Arc<DecisionTree>, dice: &mut Dice) -> Command {
    match (plan.phase(), plan.state()) {
        (phase, State::Queued) => Command::Start(phase),
        (_, State::Waiting) if plan.approval().is_some() => match dice.below(8) {
            0 => Command::Reject(None, "no".to_owned()),
            1 | 2 => Command::Resume,
            _ => Command::Approve(None),
        },
        (_, state) if state != State::Processing => Command::Resume,
        (Phase::Apply, _) if plan.approval().is_some() => {
            Command::Halt(failure(ErrorKind::Approval))
        }
        (Phase::Strategize, _) if plan.decision_root_id().is_none() => {
            Command::Decide(Arc::clone(tree))
        }
        (Phase::Apply, _) if !plan.is_applying() => Command::Intend,
        (Phase::Strategize | Phase::Apply, _) => Command::Complete,
        (Phase::Execute, _) => follow(plan, time(dice), dice),
    }
}

fn follow(plan: &Plan, now: Timestamp, dice: &mut Dice) -> Command {
    match next(plan, now) {
        Next::Attempt(key) => Command::Step(key, StepMove::Started),
        Next::Recheck(key) => Command::Step(key, StepMove::Rechecking),
        Next::Move(key, step_move) => Command::Step(key, step_move),
        Next::BeginUndo => Command::Undo,
        Next::Undo(_) => Command::UndoStep(StepMove::Started),
        Next::Wait(due) | Next::Sleep(due) => {
            let running = plan.steps().filter(|(_, step)| step.state == StepState::Running);
            let Some((decision, step)) = dice.pick(running) else {
                return follow(
                    plan,
                    due.filter(|due| *due > now).expect("something to wait for"),
                    dice,
                );
            };
            let step_move = match (dice.below(4), step.stage.is_for_recheck()) {
                (3, _) => failed(dice),
                (_, false) if plan.settings().review.is_some() => under_review(step, dice),
                (_, false) => StepMove::Finished(result()),
                (0, true) => StepMove::Kept,
                (1, true) => StepMove::Replayed(result()),
                (_, true) => StepMove::Outdated(String::new()),
            };
            Command::Step(decision.key.clone(), step_move)
        }
        Next::Assemble => assemble("changed"),
        Next::Judge if dice.one_in(4) => Command::Judge(Verdict::new([])),
        Next::Judge => Command::Judge(Verdict::new([Check::passed("tests", "")])),
        Next::ReviewPlan => {
            Command::Review(review(plan.earlier_objection().as_deref(), !dice.one_in(3)))
        }
        Next::Repair(strategy) => Command::Decide(Arc::new(DecisionTree::new(strategy).unwrap())),
        Next::Complete => Command::Complete,
        Next::Halt(failure) => Command::Halt(failure),
    }
}

/// The next move of a running step that has a reviewer, who mostly objects.
fn under_review(step: &StepProgress, dice: &mut Dice) -> StepMove {
    if !matches!(step.draft, Some(Draft::Submitted(_))) {
        return StepMove::Submitted(result());
    }
    let mut failure = Arc::unwrap_or_clone(failure(ErrorKind::CouldNotMeasure));
    failure.exception_type = ExceptionType::Review;
    match dice.below(5) {
        0 | 1 => return StepMove::Finished(result()),
        2 => {}
        _ => {
            failure.kind = ErrorKind::Actor;
            failure.retry = Retry::Postponed(Duration::ZERO);
            failure.review = Some(review(step.objection.as_deref(), true));
        }
    }
    StepMove::Failed { failure: Arc::new(failure), retry_at: Some(time(dice)) }
}

/// The review that follows up the `last` one.
fn review(last: Option<&Review>, objects: bool) -> Arc<Review> {
    let severity = if objects { Severity::MustFix } else { Severity::Note };
    Arc::new(Review {
        round: last.map_or(1, |last| last.round + 1),
        changeset: Changeset::new("base".into(), "changed".into()),
        findings: vec![Finding { severity, file: None, line: None, text: "Hm".to_owned() }],
    })
}

fn correction(plan: &Plan, dice: &mut Dice) -> Option<Command> {
    let key = &dice.pick(plan.tree().decisions())?.key;
    let again = || Correction::of(key.clone()).with("again");
    plan.correct(dice.pick([again(), again().rerun_all(), Correction::skip(key.clone())])?).ok()
}

fn conflict(plan: &Plan, dice: &mut Dice) -> Option<Command> {
    let done: Vec<_> = plan.results().map(|(step, _)| &step.key).collect();
    let later = dice.pick(1..done.len())?;
    Some(Command::Step(done[later].clone(), conflicted(done[dice.below(later)])))
}

fn any_step_move(plan: &Plan, dice: &mut Dice) -> Command {
    // These may name a group, or nothing.
    let [key, other] =
        [(); 2].map(|()| StepKey::from(dice.below(plan.tree().order().len() + 1).to_string()));
    let moves = [
        StepMove::Started,
        StepMove::Finished(result()),
        failed(dice),
        StepMove::Withdrawn,
        StepMove::Rechecking,
        StepMove::Kept,
        StepMove::Replayed(result()),
        StepMove::Outdated(String::new()),
        conflicted(&other),
    ];
    Command::Step(key, dice.pick(moves).unwrap())
}

pub(super) fn conflicted(met: &StepKey) -> StepMove {
    StepMove::Conflicted { met: vec![met.clone()], failure: failure(ErrorKind::Conflict) }
}

/// It asks for a retry whatever the policy says.
fn failed(dice: &mut Dice) -> StepMove {
    let kind = match dice.below(8) {
        6 => ErrorKind::Environment,
        7 => ErrorKind::Blocked,
        _ => ErrorKind::Actor,
    };
    StepMove::Failed { failure: failure(kind), retry_at: Some(time(dice)) }
}

fn time(dice: &mut Dice) -> Timestamp {
    Timestamp::from_second(dice.below(4) as i64).unwrap()
}

pub(super) fn failure(kind: ErrorKind) -> Arc<Failure> {
    Arc::new(Failure::from(&Error::new(kind, "it went wrong")))
}

pub(super) fn result() -> Arc<StepResult> {
    let fingerprint = "given".into();
    let identity = "made".into();
    Arc::new(StepResult {
        warnings: Vec::new(),
        review: None,
        outcome: Outcome::new(0.1 + 0.2),
        changeset: None,
        fingerprint,
        identity,
    })
}

pub(super) fn revision(tree: &str) -> Revision {
    Revision::new(tree, tree.into())
}

pub(super) fn assemble(tree: &str) -> Command {
    Command::Assemble(Head { digest: tree.into(), revision: Some(revision(tree)) })
}
