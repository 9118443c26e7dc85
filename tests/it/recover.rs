//! A plan that kills each worker that takes it up.

use std::sync::Arc;

use futures_util::future::join_all;
use planloom::{
    ActorError, Attempt, Engine, EngineBuilder, ExecuteActor, MemoryStore, Outcome, PlanSpec,
    State, Store, async_trait,
};
use tokio::{runtime::Builder, sync::Notify};

/// Takes its worker down, in all but its seventh attempt.
#[derive(Default)]
struct Poison(Notify);

#[async_trait]
impl ExecuteActor for Poison {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        if attempt.number < 7 {
            self.0.notify_one();
            std::future::pending::<()>().await;
        }
        Ok(Outcome::default())
    }
}

/// Runs `work` in a worker of its own. `None` says that the worker died.
fn worker<T>(store: &Arc<MemoryStore>, work: impl AsyncFnOnce(Engine) -> T) -> Option<T> {
    let poison = Arc::new(Poison::default());
    let engine = EngineBuilder::new(store.clone()).actor("poison", Arc::clone(&poison)).build();
    Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
        for row in store.list(&Default::default()).await.unwrap() {
            store.release(&row.lease()).await.unwrap();
        }
        tokio::select! {
            done = work(engine) => Some(done),
            () = poison.0.notified() => None,
        }
    })
}

#[test]
fn five_fruitless_recoveries_error_a_plan_until_it_is_resumed() {
    let store = Arc::new(MemoryStore::default());
    let create = async |engine: Engine| {
        engine.create(PlanSpec::from_text("poison", "Crash")).await.unwrap().id()
    };
    let id = worker(&store, create).unwrap();
    let recover = || worker(&store, async |engine| join_all(engine.recover().await.unwrap()).await);
    let run = || worker(&store, async |engine| engine.run(id).await.unwrap().state());

    assert_eq!(run(), None);
    assert!((0..5).all(|_| recover().is_none()));
    let sixth = recover().unwrap().remove(0);
    assert!(sixth.unwrap_err().to_string().contains("5 recoveries"));
    assert!(recover().unwrap().is_empty(), "an errored plan is left alone");
    assert_eq!(run(), Some(State::Complete));
}
