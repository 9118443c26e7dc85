//! 0.1.0 kept a request to cancel as a flag in the plan's row. No recorded plan has it, so it is set in a copy.

use std::path::{Path, PathBuf};

use planloom::{PlanId, State, Worker};
use rusqlite::Connection;

use super::{FOLDER, host, lines_of, scene::Scene, stored};
use crate::needs::{Database, has};

fn release() -> PathBuf {
    Path::new(FOLDER).join("0.1.0")
}

/// The host's plans that can still be cancelled, each with its version.
fn unfinished_plans() -> Vec<(PlanId, u64)> {
    let mut plans = Vec::new();
    for plan in lines_of(&release(), "plans.jsonl") {
        let row = &plan["row"];
        let is_hosts = row["needs"][0] == format!("actor:{}", host::ACTOR);
        let standing = &row["standing"];
        if is_hosts && standing["phase"] != "apply" && standing["state"] != "cancelled" {
            let id = row["id"].as_str().unwrap().parse().unwrap();
            plans.push((id, row["version"].as_u64().unwrap()));
        }
    }
    assert_eq!(plans.len(), 9);
    plans
}

async fn assert_a_worker_cancels_them(store: &str) {
    let engine = host::engine(stored::open(store).await);
    Worker::new(&engine).drain(true).run(|_, _| ()).await.unwrap();
    for (id, version) in unfinished_plans() {
        assert_eq!(engine.plan(id).await.unwrap().state(), State::Cancelled, "plan {id}");
        let log = engine.log(id).await.unwrap();
        let since = Vec::from_iter(log[version as usize..].iter().map(|entry| entry.event.name()));
        assert_eq!(since, ["cancelled"], "plan {id}");
    }
}

#[tokio::test]
async fn it_is_carried_out_on_sqlite() {
    let scene = Scene::restored(&release());
    let db = Connection::open(scene.store()).unwrap();
    let flag = "UPDATE plans SET row = json_set(row, '$.cancel_requested', json('true')) \
                WHERE row ->> 'id' = ?1";
    for (id, _) in unfinished_plans() {
        assert_eq!(db.execute(flag, [id.to_string()]).unwrap(), 1);
    }
    drop(db);
    assert_a_worker_cancels_them(&scene.store()).await;
}

#[tokio::test]
async fn it_is_carried_out_on_postgres() {
    if !has("postgres", "a release's pending cancel") {
        return;
    }
    let scene = Scene::restored(&release());
    let database = Database::create();
    let psql = format!("psql -v ON_ERROR_STOP=1 '{}'", database.url);
    scene.ask(&format!("{psql} -f {:?}", release().join("postgres.sql")));
    let ids = Vec::from_iter(unfinished_plans().iter().map(|(id, _)| format!("'{id}'"))).join(", ");
    let flag = format!("UPDATE planloom.plans SET cancel_requested = true WHERE id IN ({ids})");
    scene.ask(&format!("{psql} -c \"{flag}\""));
    assert_a_worker_cancels_them(&database.url).await;
}
