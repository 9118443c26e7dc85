//! The plan, and the parts of its executor.

use std::sync::Arc;

use cucumber::{gherkin::Step, given};
use planloom::{
    DirectorySandbox, ExecuteStubActor, ExecutionContext, Invariant, MemoryChangesetStore,
    PlanExecutor, Store, StoredStrategy, ToolRunner,
};

use super::{
    Host,
    parts::{Flaky, OwnLifecycle, Recovery, Scribe, Strategist, Stuck},
};
use crate::support::{doc_string, eventually, list};

#[given("the definition of done:")]
fn definition(host: &mut Host, step: &Step) {
    host.spec.definition = doc_string(step);
}

#[given(regex = r#"^the definition of done (".*")$"#)]
fn short_definition(host: &mut Host, quoted: String) {
    host.spec.definition = serde_json::from_str(&quoted).unwrap();
}

#[given("no definition of done")]
fn no_definition(host: &mut Host) {
    host.spec.definition.clear();
}

#[given(expr = "the invariant {string}")]
fn invariant(host: &mut Host, text: String) {
    host.spec.settings.invariants.push(Invariant::new(text));
}

#[given(regex = "^the project links (.+)$")]
fn project_links(host: &mut Host, json: String) {
    host.spec.project_links = json.parse().unwrap();
}

#[given("the plan is read-only")]
fn read_only(host: &mut Host) {
    host.spec.settings.read_only = true;
}

#[given("a listener")]
fn listener(host: &mut Host) {
    host.listen();
}

#[given("an execution context")]
fn context(host: &mut Host) {
    let trees = Arc::new(MemoryChangesetStore::default());
    let sandbox = Arc::new(DirectorySandbox::new(host.folder.path(), Arc::clone(&trees)));
    let context = Arc::clone(host.context.insert(Arc::new(ExecutionContext::new(sandbox, trees))));
    host.equip(|executor| executor.execution_context(context));
}

#[given(regex = r#"^a ToolRunner with the (failing )?tools? "(.+)"$"#)]
fn tools(host: &mut Host, failing: String, names: String) {
    let tools = list(&names).into_iter().fold(ToolRunner::default(), |tools, name| {
        let calls = host.tool_calls.clone();
        tools.with(Scribe { name: name.to_owned(), fails: !failing.is_empty(), calls })
    });
    host.equip(|executor| executor.tool_runner(tools));
}

#[given(regex = "^a (failing )?strategize actor$")]
fn strategist(host: &mut Host, failing: String) {
    let actor = Strategist { fails: !failing.is_empty(), resources: host.resources.clone() };
    host.equip(|executor| executor.strategize_actor(Arc::new(actor)));
}

#[given("the execute stub as the actor")]
fn stub(host: &mut Host) {
    host.equip(|executor| executor.execute_actor(Arc::new(ExecuteStubActor)));
}

#[given(regex = "^an execute actor that (always fails|fails once|fails after one step)$")]
fn flaky(host: &mut Host, how: String) {
    let fails = match how.as_str() {
        "always fails" => |_| true,
        "fails once" => |call| call == 1,
        _ => |call| call > 1,
    };
    host.equip(|executor| executor.execute_actor(Arc::new(Flaky { fails, calls: 0.into() })));
}

#[given(regex = "^an error-recovery service( that denies retries)?$")]
fn recovery(host: &mut Host, denies: String) {
    let recovery = Recovery { grants_retries: denies.is_empty(), records: host.failures.clone() };
    host.equip(|executor| executor.error_recovery(Arc::new(recovery)));
}

#[given("a plan in Strategize")]
async fn in_strategize(host: &mut Host) {
    host.id().await;
}

#[given("a plan queued for Execute")]
async fn in_execute(host: &mut Host) {
    let id = host.id().await;
    host.executor().run_strategize(id).await.unwrap();
}

#[given("a worker that began to execute it, and lost its lease")]
async fn processing(host: &mut Host) {
    let id = host.id().await;
    let actor = Arc::new(Stuck::default());
    let worker = PlanExecutor::builder().lifecycle_service(Arc::new(host.lifecycle.clone()));
    let worker = worker.execute_actor(actor.clone()).build().unwrap();
    tokio::select! {
        ended = worker.run_execute(id) => panic!("{ended:?}"),
        () = eventually(actor.0.notified()) => {}
    }
    host.store.release(&host.store.row(id).await.unwrap().lease()).await.unwrap();
}

#[given(regex = r#"^the host's own lifecycle service, which holds (?:no root|the root "(.+)")$"#)]
fn own_lifecycle(host: &mut Host, root: String) {
    let mut strategy = StoredStrategy::default();
    if !root.is_empty() {
        strategy.decision_root_id = Some(root.into());
    }
    let own = OwnLifecycle { log: host.lifecycle.clone(), strategy: strategy.into() };
    host.own_lifecycle = Some(Arc::new(own));
}

#[given("it holds the decisions:")]
fn stored_decisions(host: &mut Host, step: &Step) {
    host.own_lifecycle.as_ref().unwrap().strategy.lock().unwrap().decisions =
        Some(doc_string(step));
}
