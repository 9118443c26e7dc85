//! The harness's own promises.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use super::{
    Crash, DAY, HOUR, Harness, MINUTE, SECOND, Script, block_on, crash_at_every_commit, fail, hang,
    succeed,
};
use crate::{
    actor::Attempt,
    lifecycle::State,
    plan::{
        decision::StrategyDecision,
        error::Result,
        id::PlanId,
        record::{ApprovalPoint, Correction, PlanSpec},
    },
};

fn step(key: &str) -> StrategyDecision {
    StrategyDecision::new(key, key)
}

async fn start<const N: usize>(kit: &mut Harness, steps: [StrategyDecision; N]) -> PlanId {
    kit.start(PlanSpec::new("Order", steps)).await.unwrap()
}

async fn state(kit: &Harness, id: PlanId) -> State {
    kit.plan(id).await.unwrap().state()
}

#[tokio::test]
async fn nothing_runs_until_the_test_says_so() {
    let mut kit = Harness::new(Script::new().step("pay", [fail("busy"), succeed(41)]));
    let id = start(&mut kit, [step("pay").actor("charge")]).await;
    assert_eq!(state(&kit, id).await, State::Queued);
    kit.settle().await;
    assert_eq!(kit.calls("pay"), 1);
    kit.advance(2 * SECOND).await;
    assert_eq!(kit.plan(id).await.unwrap().output("pay"), Some(&41.into()));
}

#[tokio::test(flavor = "multi_thread")]
async fn each_timer_runs_at_its_own_time_and_the_clock_survives_a_crash() {
    let mut kit = Harness::default();
    start(&mut kit, [step("a").delay(DAY), step("b").after(["a"]).delay(1000 * DAY)]).await;
    kit.advance(2 * DAY).await;
    kit.crash().await;
    kit.advance(2000 * DAY).await;
    let days = kit.history().into_iter().map(|call| call.at.as_second() as f64 / 86_400.0);
    assert_eq!(Vec::from_iter(days), [1.0, 1001.0]);
}

#[test]
fn a_crashed_attempt_goes_no_further() {
    let finished = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&finished);
    let mut kit = Harness::with_actors(move |builder| {
        let counter = Arc::clone(&counter);
        builder.actor_fn("slow", move |_: Attempt| {
            let counter = Arc::clone(&counter);
            async move {
                tokio::time::sleep(MINUTE).await;
                Ok(counter.fetch_add(1, Ordering::Relaxed))
            }
        })
    });
    block_on(async {
        let id = start(&mut kit, [step("pay").actor("slow")]).await;
        kit.settle().await;
        kit.crash().await;
        kit.settle().await;
        assert_eq!(kit.calls("pay"), 2, "no lease is waited for");
        kit.advance(HOUR).await;
        assert_eq!(state(&kit, id).await, State::Complete);
    });
    assert_eq!(finished.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn a_long_attempt_still_hears_a_cancel() {
    let mut kit = Harness::new(Script::new().step("pay", [hang()]));
    let id = start(&mut kit, [step("pay")]).await;
    kit.advance(10 * MINUTE).await;
    let asked = kit.now();
    assert_eq!(kit.engine().cancel(id).await.unwrap().state(), State::Cancelled);
    assert!(kit.now() < asked + SECOND);
}

#[tokio::test]
async fn settling_gets_past_the_faults_of_the_store() {
    let mut kit = Harness::default();
    let id = start(&mut kit, [step("pay")]).await;
    kit.store().fail_next_append();
    kit.store().lose_next_reply();
    kit.settle().await;
    assert_eq!(state(&kit, id).await, State::Complete);
    assert_eq!(kit.calls("pay"), 1);
    assert!(kit.now().as_millisecond() >= 300, "the engine has waited twice");
}

#[tokio::test]
async fn a_call_that_cannot_return_is_an_error() {
    let kit = Harness::default();
    let endless = kit.engine().call(async |_| std::future::pending::<Result<()>>().await);
    assert!(endless.await.unwrap_err().to_string().contains("has not returned"));
}

async fn crash_an_order(harness: impl FnMut() -> Harness) {
    let endings = crash_at_every_commit(harness, async |kit| {
        let id = start(kit, [step("pay"), step("ship").after(["pay"]).awaits("go")]).await;
        kit.advance(3 * DAY).await;
        kit.engine().signal(id, "go", &1, "once").await?;
        kit.settle().await;
        Ok(kit.store().commits())
    });
    let endings = endings.await.unwrap();
    let commits = endings[0].value;
    assert_eq!(endings.len() as u64, 1 + 2 * commits);
    assert_eq!(endings.last().unwrap().crash, Some(Crash::AfterCommit(commits)));
    for ending in &endings {
        let states = Vec::from_iter(ending.plans.iter().map(|plan| plan.state()));
        assert_eq!(states, [State::Complete], "{:?}", ending.crash);
    }
    assert!(endings.iter().any(|ending| ending.calls.len() == 3), "some step has run twice");
}

#[tokio::test]
async fn a_plan_is_crashed_on_both_sides_of_every_commit() {
    crash_an_order(Harness::default).await;
}

#[cfg(feature = "sqlite")]
#[tokio::test]
async fn a_plan_is_crashed_on_the_store_that_the_host_gives() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = (0..).map(|number| folder.path().join(format!("{number}.db")));
    let mut open = || crate::store::SqliteStore::open(files.next().unwrap()).unwrap();
    crash_an_order(|| Harness::default().on_store(open())).await;
    assert!(folder.path().join("2.db").exists());
}

#[tokio::test]
async fn a_crash_repeats_no_approval_and_no_correction() {
    let endings = crash_at_every_commit(Harness::default, async |kit| {
        let mut spec = PlanSpec::new("Order", [step("pay")]);
        spec.settings.approve.insert(ApprovalPoint::Steps);
        let id = kit.start(spec).await?;
        kit.settle().await;
        kit.engine().approve(id, None).await?;
        kit.settle().await;
        // It stops for the approval of the new result, which is an error unless the call is a repeat.
        _ = kit.engine().correct(id, Correction::of("pay").with("use the other card")).await;
        kit.settle().await;
        kit.engine().approve(id, None).await?;
        kit.settle().await;
        kit.plan(id).await
    });
    for ending in endings.await.unwrap() {
        assert_eq!(ending.value.state(), State::Complete, "{:?}", ending.crash);
        let keys =
            BTreeSet::from_iter(ending.calls.iter().map(|call| &call.attempt.idempotency_key));
        assert_eq!(keys.len(), 2, "{:?}", ending.crash);
    }
}

#[test]
#[should_panic(expected = "the last call failed: no such step")]
fn a_scenario_cannot_end_with_a_failure_that_it_did_not_expect() {
    let mut world = super::PlanWorld::default();
    world.keep::<()>(Err(crate::Error::validation("no such step")));
}

#[tokio::test]
async fn an_optional_outcome_keeps_its_steps() {
    let mut kit = Harness::with_actors(|engine| {
        engine
            .actor_fn("add", |_| async {
                Ok(Some(crate::Outcome::new(1).then([step("b").actor("end")])))
            })
            .actor_fn("end", |_| async { Ok(()) })
    });
    let id = start(&mut kit, [step("a").actor("add")]).await;
    kit.settle().await;
    assert_eq!(kit.plan(id).await.unwrap().output("a"), Some(&1.into()));
    assert_eq!(kit.calls("b"), 1);
}

#[tokio::test]
async fn only_a_new_checkpoint_resets_the_count_of_crashes() {
    for (stride, state) in [(1, State::Processing), (0, State::Errored)] {
        let mut kit = Harness::with_actors(move |engine| {
            engine.actor_fn("copy", move |attempt: Attempt| async move {
                let batch: u32 = attempt.last_checkpoint()?.unwrap_or(0);
                attempt.checkpoint(&(batch + stride)).await?;
                attempt.cancellation.cancelled().await;
                Ok(())
            })
        });
        let id = start(&mut kit, [step("table").actor("copy")]).await;
        for _ in 0..8 {
            kit.settle().await;
            kit.crash().await;
        }
        kit.settle().await;
        assert_eq!(kit.plan(id).await.unwrap().state(), state);
    }
}
