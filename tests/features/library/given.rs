//! The plan, and the parts of the engine.

use std::{sync::Arc, time::Duration};

use cucumber::{gherkin::Step, given, when};
use planloom::{
    DirectorySandbox, PlanId, Recorded, RuntimeActor, SqliteStore, Store, Strategy,
    StrategyDecision,
};

use super::{
    Host,
    parts::{Auditor, Ledger, nested},
};
use crate::support::{doc_string, list};

#[given("the steps:")]
fn steps(host: &mut Host, step: &Step) {
    let mut script = host.worker.script.lock().unwrap();
    let decisions = step.table().unwrap().rows.iter().skip(1).map(|row| {
        script.insert(row[0].clone(), row.get(2).cloned().unwrap_or_default());
        StrategyDecision::new(row[0].as_str(), &row[0]).after(list(&row[1]))
    });
    host.spec.steps = Some(Strategy::new(decisions));
}

#[given("the written plan:")]
fn text(host: &mut Host, step: &Step) {
    host.spec.definition = doc_string(step);
}

#[given(expr = "the plan names the actor {string}")]
fn actor(host: &mut Host, name: String) {
    host.spec.actor = name;
}

#[given("the plan names the runtime actor")]
fn runtime_actor(host: &mut Host) {
    host.spec.actor = RuntimeActor::NAME.to_owned();
}

#[given(expr = "{int} job(s)")]
fn set_jobs(host: &mut Host, jobs: usize) {
    host.spec.settings.jobs = jobs;
}

#[given(expr = "{int} retries")]
fn set_retries(host: &mut Host, retries: u32) {
    host.spec.settings.retry.retries = retries;
}

#[given(expr = "a timeout of {int} ms")]
fn timeout(host: &mut Host, millis: u64) {
    host.spec.settings.timeout = Duration::from_millis(millis);
}

#[given(regex = "^the host's own gate, which (passes|fails|cannot measure) the work$")]
fn gate(host: &mut Host, answer: String) {
    let answers = host.gate_answers.clone();
    answers.add(answer);
    host.equip(move |engine| engine.gate(Auditor(answers.clone())));
}

#[when("the gate is satisfied")]
fn satisfy_gate(host: &mut Host) {
    host.gate_answers.add("passes".to_owned());
}

#[when("the cause is cleared")]
fn clear_cause(host: &mut Host) {
    host.worker.script.lock().unwrap().clear();
}

#[given("the host's own applier")]
fn applier(host: &mut Host) {
    let posted = host.posted.clone();
    host.equip(move |engine| engine.applier(Ledger(posted.clone())));
}

#[given("a directory sandbox, with changesets in memory")]
fn files(host: &mut Host) {
    let trees = Arc::clone(&host.trees);
    let sandbox = Arc::new(DirectorySandbox::new(host.folder.path(), Arc::clone(&trees)));
    host.equip(move |engine| engine.files(sandbox.clone(), trees.clone()));
}

#[cfg(feature = "git")]
#[given("the host allows commands")]
fn commands(host: &mut Host) {
    host.equip(|engine| engine.tools(planloom::ToolRunner::default().with_commands()));
}

#[given("a listener that looks in the file each time that it hears an event")]
fn listener(host: &mut Host) {
    let store = Arc::new(SqliteStore::open(host.database()).unwrap());
    let heard = host.heard.clone();
    let runtime = tokio::runtime::Handle::current();
    let listener = move |id: PlanId, event: &Recorded| {
        // The engine is held up until the look is over, so a write that came later would be missed.
        let look = || runtime.block_on(store.load(id, 0)).map_or(0, |log| log.len() as u64);
        heard.add((event.seq, std::thread::scope(|threads| threads.spawn(look).join().unwrap())));
    };
    host.equip(move |engine| engine.listener(listener.clone()));
}

#[given("a listener that panics")]
fn broken_listener(host: &mut Host) {
    let listener = |_: PlanId, _: &Recorded| std::panic::resume_unwind(Box::new("deaf"));
    host.equip(move |engine| engine.listener(listener));
}

#[given(regex = r"^JSON nested (\d+) deep as (the project links|a step's input)$")]
fn deep_json(host: &mut Host, levels: usize, place: String) {
    match place.as_str() {
        "the project links" => host.spec.project_links = nested(levels),
        _ => host.spec.steps.as_mut().unwrap().decisions[0].input = nested(levels),
    }
}
