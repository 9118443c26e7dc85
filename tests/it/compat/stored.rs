//! What this version makes of a store and a notebook. It is recorded and checked by the same code.

use std::sync::Arc;

use planloom::{Filter, Plan, PostgresStore, SqliteStore, StepState, Store};
use serde_json::{Value, json};

use super::{host, scene::Scene};

pub async fn open(store: &str) -> Arc<dyn Store> {
    match store.contains("://") {
        true => Arc::new(PostgresStore::connect(store).await.unwrap()),
        false => Arc::new(SqliteStore::open(store).unwrap()),
    }
}

/// Each plan's row and log, where they leave it, and where it stands once it has been carried on.
pub async fn plans(scene: &Scene, store: &str) -> Vec<Value> {
    let engine = host::engine(open(store).await);
    let mut plans = Vec::new();
    // Newest first, since the newest was approved on the branch as it is.
    for row in engine.list(&Filter::default()).await.unwrap() {
        let id = row.id;
        let log = engine.log(row.id).await.unwrap();
        let log = log.iter().map(|it| json!([it.seq, it.at, it.event.name(), it.event]));
        let before = engine.plan(id).await.unwrap();
        // A plan may stop again, and then `carried_on` says why.
        if before.spec().actor == host::ACTOR {
            _ = engine.run(id).await;
        } else if !before.state().is_finished() {
            let planloom = format!("planloom --store '{store}'");
            scene.run(&format!("{planloom} approve {id}; {planloom} resume {id}"));
        }
        let after = engine.plan(id).await.unwrap();
        assert_nothing_is_repeated(&before, &after);
        let mut row = json!(row);
        // A store sets this by its own clock.
        row["holder"].as_object_mut().map(|holder| holder.remove("expires_at"));
        plans.push(json!({
            "row": row,
            "log": Vec::from_iter(log),
            "stands": standing(&before),
            "approval": before.approval(),
            "carried_on": standing(&after),
        }));
    }
    plans
}

fn assert_nothing_is_repeated(before: &Plan, after: &Plan) {
    for (step, was) in before.steps().filter(|(_, was)| was.state == StepState::Done) {
        let now = after.step(step.key.as_str()).unwrap();
        assert_eq!(now.attempts, was.attempts, "step {} of plan {}", step.key, before.id());
    }
}

fn standing(plan: &Plan) -> Value {
    let steps = plan.steps().map(|(step, it)| {
        let result = it.result.as_ref().map(|it| json!([it.fingerprint, it.outcome.output]));
        json!([step.key, it.state, it.attempts, result])
    });
    json!({
        "phase": plan.phase(),
        "state": plan.state(),
        "steps": Vec::from_iter(steps),
        "tree": plan.head().and_then(|head| Some(&head.revision.as_ref()?.tree)),
        "verdict": plan.verdict().map(|verdict| verdict.judgement()),
        "error": plan.error_details().map(|failure| failure.kind),
        "usage": plan.usage(),
    })
}

/// The sessions and their inboxes. It also asserts that the issue cache is read.
pub fn notebook(scene: &Scene) -> Vec<Value> {
    // A cache that cannot be read is dropped in silence, and then "nothing is cached yet".
    let offline = scene.ask("OFFLINE=1 planloom issues restart --dry-run");
    assert!(offline.contains("the cache is stale, "), "{offline}");
    let read = |what| serde_json::from_str(&scene.ask(&format!("planloom --json sessions {what}")));
    ["list", "inbox lead", "inbox painter"].map(|what| read(what).unwrap()).into()
}
