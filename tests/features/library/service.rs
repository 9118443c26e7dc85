//! The steps of a host that serves tenants, and is restarted.

use std::time::Duration;

use cucumber::{given, then, when};
use futures_util::{FutureExt, future::join_all};
use planloom::{
    ApprovalPoint, Correction, Engine, ErrorKind, Filter, SqliteStore, State, Timestamp, Worker,
};
use serde_json::json;

use super::Host;
use crate::support::eventually;

async fn until(mut is_so: impl AsyncFnMut() -> bool) {
    eventually(async {
        while !is_so().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}

async fn drain(engine: &Engine) {
    eventually(Worker::new(engine).max_plans(4).drain(true).run(|_, _| ())).await.unwrap();
}

#[given("the plan needs its strategy approved")]
fn needs_approval(host: &mut Host) {
    host.spec.settings.approve.insert(ApprovalPoint::Strategy);
}

#[given(expr = "the idempotency key {string}")]
fn idempotency_key(host: &mut Host, key: String) {
    host.spec.idempotency_key = Some(key);
}

#[given(expr = "the host acts for the tenant {string}")]
fn tenant(host: &mut Host, name: String) {
    host.spec.metadata = json!({ "user": 7 });
    host.engine = Some(host.engine().scoped(name));
}

#[given(expr = "caps of {int} attempts in all, and {int} for each scope")]
fn caps(host: &mut Host, all: usize, each: usize) {
    host.equip(move |engine| engine.max_attempts(all).max_attempts_per_scope(each));
}

#[when(regex = "^the host drops (the plan's handle|the run's future) while a step is at work$")]
async fn drops(host: &mut Host, what: String) {
    let engine = host.engine();
    let id = host.id().await;
    let run =
        if what.ends_with("handle") { engine.start(id).boxed() } else { engine.run(id).boxed() };
    tokio::select! {
        ended = run => panic!("it has ended: {ended:?}"),
        () = eventually(host.worker.hanging.notified()) => {}
    }
}

#[when("that step may finish")]
fn release(host: &mut Host) {
    host.worker.may_finish.cancel();
}

#[when(regex = "^the host shuts down, and the (step ends in time|grace runs out)$")]
async fn shuts_down(host: &mut Host, how: String) {
    let engine = host.engine();
    let in_time = how.starts_with("step");
    let shutdown = engine.shutdown(Duration::from_millis(if in_time { 50_000 } else { 20 }));
    let finish = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        if in_time {
            host.worker.may_finish.cancel();
        }
    };
    tokio::join!(eventually(shutdown), finish);
    assert_eq!(engine.row(host.id().await).await.unwrap().holder, None);
}

#[when(expr = "the host shuts down while {string} waits for its retry")]
async fn shuts_down_in_a_wait(host: &mut Host, key: String) {
    let engine = host.engine();
    let id = host.id().await;
    drop(engine.start(id));
    until(async || engine.plan(id).await.unwrap().step(&key).is_some_and(|it| it.failures > 0))
        .await;
    eventually(engine.shutdown(Duration::from_secs(3600))).await;
}

#[when("the host restarts, and recovers")]
async fn recovers(host: &mut Host) {
    host.engine = None;
    let ended = eventually(join_all(host.engine().recover().await.unwrap())).await;
    host.error = ended.into_iter().find_map(Result::err);
}

#[when("a worker has run until it has let the plan go")]
async fn parks(host: &mut Host) {
    let engine = host.engine();
    host.id().await; // Creates the plan.
    eventually(Worker::new(&engine).run(|_, _| engine.interrupt())).await.unwrap();
}

#[when(regex = "^a worker (that lacks the plan's actor )?drains the store$")]
async fn drains(host: &mut Host, lacking: String) {
    host.id().await;
    let bare = Engine::builder(SqliteStore::open(host.database()).unwrap()).build();
    drain(&if lacking.is_empty() { host.engine() } else { bare }).await;
}

#[when("the host tries to take the approval point away")]
async fn unapproves(host: &mut Host) {
    host.error = host.engine().run_with(host.id().await, |_, it| it.approve.clear()).await.err();
}

#[when("the host purges the plan")]
async fn purges(host: &mut Host) {
    host.error = host.engine().purge(host.id().await).await.err();
}

#[when(
    regex = r#"^(the host|a worker) drives (\d+) plans for "(\w+)" and then (\d+) for "(\w+)"$"#
)]
async fn drives(
    host: &mut Host,
    who: String,
    many: usize,
    first: String,
    few: usize,
    second: String,
) {
    let engine = host.engine();
    let mut ids = Vec::new();
    for scope in [vec![first; many], vec![second; few]].concat() {
        ids.push(engine.scoped(scope).create(host.spec.clone()).await.unwrap().id());
    }
    match who.as_str() {
        "a worker" => drain(&engine).await,
        _ => drop(eventually(join_all(ids.iter().map(|id| engine.start(*id)))).await),
    }
    assert_eq!(host.worker.attempts.entries().len(), 3 * ids.len());
}

#[then("in time the plan is complete")]
async fn completes(host: &mut Host) {
    let engine = host.engine();
    let id = host.id().await;
    until(async || engine.row(id).await.unwrap().standing.state == State::Complete).await;
}

#[then(regex = "^nobody holds the plan, and it is (due in an hour|not due)$")]
async fn unheld(host: &mut Host, due: String) {
    let row = host.engine().row(host.id().await).await.unwrap();
    let minutes =
        row.standing.due.map(|due| (due.duration_since(Timestamp::now()).as_secs() + 30) / 60);
    assert_eq!(row.holder, None);
    assert_eq!(minutes, if due == "not due" { None } else { Some(60) });
}

#[then("nothing has happened to the plan")]
async fn untouched(host: &mut Host) {
    let row = host.engine().row(host.id().await).await.unwrap();
    assert_eq!((row.version, row.epoch), (1, 0));
}

#[then("1 plan is on record")]
async fn one_plan(host: &mut Host) {
    assert_eq!(host.engine().list(&Filter::default()).await.unwrap().len(), 1);
}

#[then(expr = "each attempt was for {string}, with the host's metadata")]
fn told(host: &mut Host, scope: String) {
    let attempts = host.worker.attempts.entries();
    let told: Vec<_> = attempts.iter().map(|(_, it)| (it.scope(), it.metadata())).collect();
    assert_eq!(told, [(&*scope, &host.spec.metadata); 3]);
}

#[then(expr = "to the tenant {string}, every call says that there is no such plan")]
async fn hidden(host: &mut Host, scope: String) {
    let plan = host.plan().await;
    let id = host.id().await;
    for other in [
        host.new_engine().scoped(&scope),
        host.engine().scoped(&scope),
        host.new_engine().scoped(""),
    ] {
        let errors = [
            other.plan(id).await.err(),
            other.row(id).await.err(),
            other.log(id).await.err(),
            other.subscribe(id, 0).next().await.err(),
            other.start(id).await.err(),
            other.cancel(id).await.err(),
            other.approve(id, None).await.err(),
            other.correct(id, Correction::skip("pay")).await.err(),
            other.purge(id).await.err(),
            other.rollback(&plan).await.err(),
            other.checkout(&plan, None).await.err(),
            other.diff(&plan, None).await.err(),
            other.attempt_logs(&plan, "pay").err(),
        ];
        assert_eq!(errors.map(|error| error.map(|it| it.kind())), [Some(ErrorKind::NotFound); 13]);
        let mut theirs = Filter::default();
        assert_eq!(other.list(&theirs).await.unwrap(), []);
        theirs.scope = Some(plan.spec().scope.clone());
        assert_eq!(other.list(&theirs).await.unwrap(), []);
    }
}

#[then(expr = "at most {int} attempts ran at once, and {int} for any one scope")]
fn capped(host: &mut Host, all: usize, each: usize) {
    let crowds = host.worker.crowds.entries();
    let of_one = |crowd: &Vec<String>| crowd.iter().filter(|it| Some(*it) == crowd.last()).count();
    assert_eq!(crowds.iter().map(Vec::len).max(), Some(all));
    assert_eq!(crowds.iter().map(of_one).max(), Some(each));
}

#[then(expr = "{string} was served before {string} was done")]
fn fair(host: &mut Host, small: String, large: String) {
    let attempts = host.worker.attempts.entries();
    let last = |scope: &str| attempts.iter().rposition(|(_, it)| it.scope() == scope);
    assert!(last(&small) < last(&large));
}
