//! One workflow that uses every feature, on each built-in store.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use planloom::{EngineBuilder, Store, prelude::*};
use serde_json::{Value, json};

const MOMENT: Duration = Duration::from_millis(50);

/// The steps that have been undone, in order.
type Undone = Arc<Mutex<Vec<String>>>;

fn step(key: &str, actor: &str) -> StrategyDecision {
    StrategyDecision::new(key, "Work").actor(actor)
}

fn spec() -> PlanSpec {
    let retry_once = RetryPolicy::new(1, Duration::ZERO);
    let steps = [
        step("count", "count").retry(retry_once).undo("undo"),
        step("fan", "fan").after(["count"]),
        step("sum", "sum").after(["fan"]).delay(MOMENT),
        step("never", "echo").when("sum", "", 0).undo("undo"),
        step("unanswered", "listen").after(["sum", "never"]).awaits("nothing").deadline(MOMENT),
        step("answered", "listen").after(["unanswered"]).awaits("answer"),
        step("child", "delegate").after(["answered"]),
        step("stuck", "hang")
            .after(["child"])
            .timeout(MOMENT)
            .retry(RetryPolicy::new(0, Duration::ZERO)),
    ];
    PlanSpec::new("Everything", steps)
}

fn engine(store: &Arc<dyn Store>, undone: &Undone) -> Engine {
    let undone = Arc::clone(undone);
    EngineBuilder::new(Arc::clone(store))
        .actor_fn("echo", |attempt: Attempt| async move { attempt.input::<Value>() })
        .actor_fn("count", |attempt: Attempt| async move {
            if let Some(count) = attempt.last_checkpoint::<u32>()? {
                return Ok(count);
            }
            attempt.checkpoint(&3).await?;
            Err(ActorError::failed("it is cut short"))
        })
        .actor_fn("fan", |attempt: Attempt| async move {
            let part = |number| step(&format!("part-{number}"), "echo").with_input(json!(number));
            Ok(Outcome::new(()).then((1..=attempt.output_of::<u32>("count")?).map(part)))
        })
        .actor_fn("sum", |attempt: Attempt| async move {
            Ok(attempt.outputs_under::<u32>("fan")?.iter().sum::<u32>())
        })
        .actor_fn("listen", |attempt: Attempt| async move { attempt.signal::<String>() })
        .actor_fn("delegate", |_| async {
            let inner = step("inner", "echo").with_input(json!("from the child")).undo("undo");
            Ok(Outcome::child(PlanSpec::new("Child", [inner])))
        })
        .actor_fn("hang", |_| std::future::pending::<Result<(), ActorError>>())
        .actor_fn("undo", move |attempt: Attempt| {
            undone.lock().unwrap().push(attempt.step.key.to_string());
            async { Ok(()) }
        })
        .build()
}

/// Each stage has a new engine, so that all that it knows has come through the store.
async fn run_everything(store: impl Store + 'static) {
    let store: Arc<dyn Store> = Arc::new(store);
    let undone = Undone::default();
    let restart = || engine(&store, &undone);

    let plan = restart().create_and_start(spec()).await.unwrap().await.unwrap();
    let id = plan.id();
    assert_eq!(plan.state(), State::Sleeping);
    assert_eq!(plan.output("sum").unwrap(), 6);
    assert_eq!(plan.step("never").unwrap().state, StepState::Skipped);
    assert_eq!(plan.output("unanswered"), Some(&Value::Null));
    assert!(restart().row(id).await.unwrap().holder.is_none());

    restart().signal(id, "answer", "yes", "delivery").await.unwrap();
    restart().signal(id, "answer", "no", "delivery").await.unwrap();
    Worker::new(&restart()).drain(true).run(|_, _| ()).await.unwrap();
    let plan = restart().wait(id).await.unwrap();
    assert_eq!(plan.state(), State::Errored);
    assert_eq!(plan.output("answered").unwrap(), "yes");
    assert_eq!(plan.output("child"), Some(&json!({"inner": "from the child"})));
    let failure = plan.step("stuck").unwrap().last_failure.as_ref().unwrap();
    assert!(failure.message.contains("timed out"), "{failure:?}");

    let replacement = Correction::replace("stuck", [step("instead", "echo").undo("undo")]);
    let plan = restart().correct(id, replacement).await.unwrap();
    assert_eq!(plan.state(), State::Complete);
    assert_eq!(plan.step("count").unwrap().attempts, 2);
    restart().signal(id, "answer", "late", "another delivery").await.unwrap_err();

    assert_eq!(restart().undo(id).await.unwrap().state(), State::Undone);
    assert_eq!(*undone.lock().unwrap(), ["instead", "inner", "count"]);
    let child = plan.step("child").unwrap().child.as_ref().unwrap().id;
    assert_eq!(restart().plan(child).await.unwrap().state(), State::Undone);
    assert!(store.inbox(id).await.unwrap().is_empty());
    restart().check_store().await.unwrap();
}

#[tokio::test]
async fn every_feature_works_in_memory() {
    run_everything(MemoryStore::default()).await;
}

#[cfg(feature = "sqlite")]
#[tokio::test]
async fn every_feature_works_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    run_everything(SqliteStore::open(folder.path().join("plans.db")).unwrap()).await;
}

#[cfg(feature = "postgres")]
#[tokio::test]
async fn every_feature_works_on_postgres() {
    if !crate::needs::has("postgres", "every feature on Postgres") {
        return;
    }
    let database = crate::needs::Database::create();
    run_everything(PostgresStore::connect(&database.url).await.unwrap()).await;
}
