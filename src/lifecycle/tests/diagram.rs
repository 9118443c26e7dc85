//! Draws the state diagram by trying every command in every state that can be reached.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
    sync::Arc,
};

use uuid::Uuid;

use super::walk::{plan_commands, result};
use crate::{
    lifecycle::{
        step::{Stage, Trigger},
        *,
    },
    plan::{
        decision::{DecisionTree, Strategy, StrategyDecision},
        record::{ApprovalPoint, PlanSpec, Settings},
    },
};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/architecture.md");
const OPEN_STATES: [State; 4] = [State::Queued, State::Processing, State::Waiting, State::Errored];

type Position = (Phase, State);

fn transitions() -> BTreeSet<(Position, Position, String)> {
    let settings = Settings {
        approve: [ApprovalPoint::Strategy, ApprovalPoint::Apply].into(),
        ..Settings::default()
    };
    let step = StrategyDecision::new("0", "").undo("back");
    let mut commands =
        plan_commands(&Arc::new(DecisionTree::new(Strategy::new([step])).unwrap()), settings, true);
    for step_move in [StepMove::Started, StepMove::Finished(result())] {
        commands.push(Command::Step("0".into(), step_move.clone()));
        commands.push(Command::UndoStep(step_move));
    }
    commands.push(Command::Undo);
    let origin = |applies| NewPlan { applies, ..PlanSpec::default().into() };
    let mut open =
        Vec::from([true, false].map(|applies| Plan::new(Uuid::nil().into(), origin(applies))));
    let mut seen = HashSet::new();
    let mut found = BTreeSet::new();
    while let Some(plan) = open.pop() {
        for command in &commands {
            let mut moved = plan.clone();
            decide(&plan, command.clone()).iter().flatten().for_each(|event| moved.apply(event));
            let [from, to] = [&plan, &moved].map(|plan| (plan.phase(), plan.state()));
            if from != to {
                let name =
                    format!("{command:?}").chars().take_while(char::is_ascii_alphabetic).collect();
                found.insert((from, to, name));
            }
            let flags = (
                moved.applies(),
                moved.is_gated(),
                moved.is_applying(),
                moved.is_undoing(),
                moved.effects().last().map(|effect| effect.undo.state),
                moved.approval().is_some(),
                moved.rejection().is_some(),
                moved.error_details().map(|it| it.kind),
            );
            let work = (moved.step("0").map(|step| step.state), moved.head(), moved.verdict());
            if seen.insert(format!("{to:?} {flags:?} {work:?}")) {
                open.push(moved);
            }
        }
    }
    found
}

fn diagram() -> String {
    let name = |(phase, state): Position| {
        if state.is_finished() { state.to_string() } else { format!("{phase}_{state}") }
    };
    let mut lines = vec!["stateDiagram-v2".to_owned()];
    for phase in [Phase::Strategize, Phase::Execute, Phase::Apply] {
        lines.push(format!("state {phase:?} {{"));
        lines.extend(OPEN_STATES.map(|state| format!("    {}: {state}", name((phase, state)))));
        if phase == Phase::Execute {
            lines.push("    execute_sleeping: sleeping".to_owned());
        }
        lines.push("}".to_owned());
    }
    lines.push("[*] --> strategize_queued".to_owned());
    let all = transitions();
    for (from, to, command) in &all {
        // A move that every state of a phase has is drawn once, from the phase.
        let is_shared =
            OPEN_STATES.iter().all(|state| all.contains(&((from.0, *state), *to, command.clone())));
        let from = if is_shared { format!("{:?}", from.0) } else { name(*from) };
        let line = format!("{from} --> {}: {command}", name(*to));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.join("\n    ") + "\n"
}

/// Draws the table of a step. Where both kinds of work have the same row, they share an arrow.
fn step_diagram() -> String {
    use Trigger::*;
    let triggers = [
        Start, Finish, Outdate, Requeue, GiveUp, Block, Overrule, Resume, TakeBack, Conflict,
        Correct, Skip, Bypass, Wait, Delegate, Rejoin, Undo,
    ];
    let name = |stage: Stage| format!("{stage:?}").split('(').next().unwrap().to_owned();
    let mut arrows: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    let mut open = vec![Stage::default()];
    let mut seen = BTreeSet::from([Stage::default()]);
    while let Some(from) = open.pop() {
        for trigger in triggers {
            let Some(to) = from.after(trigger) else { continue };
            let changes_work = !matches!(to, Stage::Done | Stage::Undone)
                && (from == Stage::Done || from.is_for_recheck() != to.is_for_recheck());
            let work = if to.is_for_recheck() { "a recheck" } else { "an attempt" };
            let label = if changes_work {
                format!("{trigger:?} (for {work})")
            } else {
                format!("{trigger:?}")
            };
            arrows.entry((name(from), name(to))).or_default().insert(label);
            if seen.insert(to) {
                open.push(to);
            }
        }
    }
    let mut lines = vec!["stateDiagram-v2".to_owned(), "[*] --> Pending".to_owned()];
    for ((from, to), labels) in arrows {
        lines.push(format!("{from} --> {to}: {}", Vec::from_iter(labels).join(", ")));
    }
    lines.join("\n    ") + "\n"
}

#[test]
fn the_state_diagrams_are_true() {
    let page = fs::read_to_string(PAGE).unwrap();
    let mut parts = page.split("```mermaid\n");
    let mut redrawn = parts.next().unwrap().to_owned();
    for drawing in [diagram(), step_diagram()] {
        let (_, below) = parts.next().unwrap().split_once("```").unwrap();
        redrawn += &format!("```mermaid\n{drawing}```{below}");
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, redrawn).unwrap();
    }
    assert_eq!(page, redrawn, "redraw them with `UPDATE_DOCS=1 cargo test --lib diagram`");
}
