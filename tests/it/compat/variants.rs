//! Which states and kinds of event there are, and which of them a store holds.

use std::{collections::BTreeSet, fmt::Debug, sync::Arc};

use planloom::{Event, Filter, Plan, PlanId, Recorded, Store};

/// These enums are not exhaustive, so no `match` here could notice a new variant. Their source does.
const SOURCES: [(&str, &str); 6] = [
    ("Phase", include_str!("../../../src/lifecycle/state.rs")),
    ("State", include_str!("../../../src/lifecycle/state.rs")),
    ("StepState", include_str!("../../../src/lifecycle/state.rs")),
    ("Event", include_str!("../../../src/lifecycle/event.rs")),
    ("StepMove", include_str!("../../../src/lifecycle/command.rs")),
    ("Edit", include_str!("../../../src/plan/record/correction.rs")),
];

pub fn all() -> BTreeSet<String> {
    let variants = |(name, source): (&'static str, &'static str)| {
        let (_, rest) = source.split_once(&format!("pub enum {name} {{")).unwrap();
        let lines = rest.lines().take_while(|line| *line != "}").map(str::trim);
        lines.filter(|it| it.starts_with(char::is_uppercase)).map(move |it| variant(name, it))
    };
    SOURCES.into_iter().flat_map(variants).collect()
}

pub async fn in_store(store: Arc<dyn Store>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for row in store.list(&Filter::default()).await.unwrap() {
        found.extend(in_log(row.id, &store.load(row.id, 0).await.unwrap()));
    }
    found
}

pub fn in_log(id: PlanId, log: &[Recorded]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut see = |name, value: &dyn Debug| found.insert(variant(name, &format!("{value:?}")));
    let plan = Plan::replay(id, log.iter().map(|entry| &entry.event)).unwrap();
    see("Phase", &plan.phase());
    see("State", &plan.state());
    for (_, step) in plan.steps() {
        see("StepState", &step.state);
    }
    for entry in log {
        see("Event", &entry.event);
        match &entry.event {
            Event::Step(_, moved) => see("StepMove", moved),
            Event::Corrected(correction, _) => see("Edit", &correction.edit),
            _ => false,
        };
    }
    found
}

fn variant(name: &str, text: &str) -> String {
    format!("{name}::{}", text.split(|c: char| !c.is_alphanumeric()).next().unwrap())
}
