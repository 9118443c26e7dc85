//! Draws the state diagram by trying every command in every state that can be reached.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
};

use uuid::Uuid;

use super::walk::{graph, plan_commands, result};
use crate::{
    lifecycle::*,
    plan::record::{ApprovalPoint, PlanSpec, Settings},
};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/architecture.md");
const OPEN_STATES: [State; 4] = [State::Queued, State::Processing, State::Waiting, State::Errored];

type Place = (Phase, State);

fn transitions() -> BTreeSet<(Place, Place, String)> {
    let settings = Settings {
        approve: [ApprovalPoint::Strategy, ApprovalPoint::Apply].into(),
        ..Settings::default()
    };
    let mut commands = plan_commands(&graph(&[0]), settings, true);
    commands.extend(
        [StepMove::Started, StepMove::Finished(result())].map(|it| Command::Step("0".into(), it)),
    );
    let origin = |applies| NewPlan { applies, ..PlanSpec::default().into() };
    let mut open =
        Vec::from([true, false].map(|applies| Plan::new(Uuid::nil().into(), origin(applies))));
    let (mut seen, mut found) = (HashSet::new(), BTreeSet::new());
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
    let name = |(phase, state): Place| {
        if state.is_finished() { state.to_string() } else { format!("{phase}_{state}") }
    };
    let mut lines = vec!["stateDiagram-v2".to_owned()];
    for phase in [Phase::Strategize, Phase::Execute, Phase::Apply] {
        lines.push(format!("state {phase:?} {{"));
        lines.extend(OPEN_STATES.map(|state| format!("    {}: {state}", name((phase, state)))));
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

#[test]
fn the_state_diagram_is_true() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (above, rest) = page.split_once("```mermaid\n").unwrap();
    let (drawn, below) = rest.split_once("```").unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, format!("{above}```mermaid\n{}```{below}", diagram())).unwrap();
    }
    assert_eq!(drawn, diagram(), "redraw it with `UPDATE_DOCS=1 cargo test --lib diagram`");
}
