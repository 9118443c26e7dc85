use cucumber::when;
use futures_util::future::try_join_all;
use planloom::{Engine, testing::HOUR};

use super::{Host, actors};

#[when("the host deploys its code without that actor")]
fn deploy_without(host: &mut Host) {
    host.plans.kit.deploy(actors::register);
}

/// No worker claims a plan during a call.
#[when(expr = "no worker runs for {int} days after the signal {string} is sent with {string}")]
async fn signal_with_no_worker(host: &mut Host, days: u32, name: String, value: String) {
    let id = host.plans.id().await;
    let engine = host.plans.kit.engine();
    engine.signal(id, name, &value, "delivery").await.unwrap();
    for _ in 0..24 * days {
        let idle = engine.call(async |_| {
            tokio::time::sleep(HOUR).await;
            Ok(())
        });
        idle.await.unwrap();
    }
    assert!(!engine.plan(id).await.unwrap().state().is_finished(), "a worker has run");
    host.plans.kit.settle().await;
}

#[when("the host begins to wait for the plan")]
async fn begin_to_wait(host: &mut Host) {
    let id = host.plans.id().await;
    let spawned = host.plans.kit.engine().call(async move |engine| {
        let engine = engine.clone();
        Ok(tokio::spawn(async move { engine.wait(id).await }))
    });
    host.waiter = Some(spawned.await.unwrap());
}

#[when("the host records an approval, and runs nothing")]
async fn record_approval(host: &mut Host) {
    let id = host.plans.id().await;
    host.plans.kit.engine().approve(id, None).await.unwrap();
}

#[when("the host restarts with no worker, and recovers its plans")]
async fn recover(host: &mut Host) {
    host.plans.kit.crash().await;
    let engine = host.plans.kit.engine();
    let recovered = engine.call(async |engine| try_join_all(engine.recover().await?).await);
    assert_eq!(recovered.await.unwrap().len(), 1);
}

#[when("the host begins to undo the plan")]
async fn begins_to_undo(host: &mut Host) {
    let id = host.plans.id().await;
    let begin = async move |engine: &Engine| {
        let engine = engine.clone();
        tokio::spawn(async move { engine.undo(id).await });
        Ok(())
    };
    host.plans.kit.engine().call(begin).await.unwrap();
    host.plans.kit.settle().await;
}

#[when("the host cancels the plan, and at once recovers its plans")]
async fn cancels_and_recovers(host: &mut Host) {
    let id = host.plans.id().await;
    let both = async move |engine: &Engine| {
        engine.cancel(id).await?;
        Ok(engine.recover().await?.iter().any(|handle| handle.id() == id))
    };
    assert!(!host.plans.kit.engine().call(both).await.unwrap(), "it was given a handle");
}
