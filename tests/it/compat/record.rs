//! Writing this version's folder.

use std::{fs, path::Path, time::Duration};

use planloom::{Append, Event, Filter, Owner, Plan, PlanId, PlanRow, Recorded, Standing, State};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{FOLDER, host, scene::Scene, stored, surface, tour};
use crate::needs::{Database, has};

/// Stands for the scratch folder in all that is kept.
const NOWHERE: &str = "/scratch";

#[tokio::test]
#[ignore = "it writes to tests/compat; see docs/compatibility.md"]
async fn this_release() {
    let release = Path::new(FOLDER).join(env!("CARGO_PKG_VERSION"));
    assert!(
        !release.exists() || std::env::var_os("OVERWRITE").is_some_and(|it| it == "1"),
        "{release:?} is recorded. Raise the version, or if it is not released yet set OVERWRITE=1"
    );
    assert!(tour::is_possible() && has("postgres", "recording"), "a release is recorded whole");
    let scene = Scene::new();
    let database = Database::create();
    let draft = scene.at("draft");
    let scratch = scene.root().display().to_string();
    fs::create_dir(&draft).unwrap();
    let write = |name, lines: Vec<String>| fs::write(draft.join(name), lines.join("\n") + "\n");
    let write_json =
        |name, values: Vec<Value>| write(name, values.iter().map(Value::to_string).collect());

    let lines = tour::lines().into_iter();
    write_json("tour.jsonl", lines.map(|line| tour::stop(&scene, line).0).collect()).unwrap();
    write("surface.txt", surface::list(&scene).into_iter().collect()).unwrap();
    scene.ask("git bundle create ../draft/repository.bundle --all");

    let toured = stored::open(&scene.store()).await;
    let mut logs = host::logs().await;
    for row in toured.list(&Filter::default()).await.unwrap() {
        let mut log = toured.load(row.id, 0).await.unwrap();
        for Recorded { event, .. } in &mut log {
            let text = serde_json::to_string(event).unwrap().replace(&scratch, NOWHERE);
            *event = serde_json::from_str(&text).unwrap();
        }
        logs.push((row.id, log));
    }
    let sqlite = scene.at("state.db");
    for store in [sqlite.to_str().unwrap(), &database.url] {
        copy(&logs, store).await;
    }
    seal(&sqlite, &draft, &scratch);
    seal(&scene.at("project/.git/planloom/notebook.db"), &draft, &scratch);
    let dump = scene.ask(&format!("pg_dump --no-owner --no-privileges '{}'", database.url));
    // An older psql does not know these two commands.
    let is_kept =
        |line: &&str| !["\\restrict ", "\\unrestrict "].iter().any(|it| line.starts_with(it));
    write("postgres.sql", dump.lines().filter(is_kept).map(str::to_owned).collect()).unwrap();

    let later = Scene::restored(&draft);
    write_json("notebook.jsonl", stored::notebook(&later)).unwrap();
    write_json("plans.jsonl", stored::plans(&later, &later.store()).await).unwrap();

    let host = format!("\"{}\"", scene.ask("uname -n").trim());
    for file in fs::read_dir(&draft).unwrap().map(|it| it.unwrap().path()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        for private in [&scratch, &host, env!("CARGO_MANIFEST_DIR")] {
            assert!(!text.contains(private), "{file:?} holds {private}");
        }
    }
    scene.ask(&format!("rm -rf {release:?} && cp -R ../draft {release:?}"));
}

/// Writes the plans through the store's own calls, so that any lease is held by a process of no real machine.
async fn copy(logs: &[(PlanId, Vec<Recorded>)], store: &str) {
    let mut owner = json!(Owner::this_process());
    let made_up = json!({ "host": "elsewhere", "pid_namespace": "", "pid": 1, "started": 1 });
    owner.as_object_mut().unwrap().extend(made_up.as_object().unwrap().clone());
    owner["claim"] = json!(logs[0].0);
    let owner = serde_json::from_value(owner).unwrap();
    let store = stored::open(store).await;
    for (id, log) in logs {
        let Event::Created(origin) = &log[0].event else { panic!("{id} has lost its start") };
        let appends = log.chunk_by(|one, next| one.at == next.at).map(|batch| {
            let seen = batch[0].seq - 1;
            let so_far = log.iter().take(seen as usize + batch.len()).map(|entry| &entry.event);
            let standing = Standing::from(&Plan::replay(*id, so_far).unwrap());
            Append::new(
                seen,
                batch[0].at,
                batch.iter().map(|it| it.event.clone()).collect(),
                standing,
            )
        });
        let appends = Vec::from_iter(appends);
        store.create(&PlanRow::new(*id, origin, &appends[0]), &appends[0]).await.unwrap();
        let lease = store.claim(*id, &owner, Duration::from_secs(60)).await.unwrap();
        for append in &appends[1..] {
            store.append(&lease, append).await.unwrap();
        }
        match appends.last().unwrap().standing.state {
            // As a crash leaves it: held, with the lease run out.
            State::Processing => store.renew(&lease, Duration::ZERO).await.unwrap(),
            _ => store.release(&lease).await.unwrap(),
        }
    }
}

/// Copies a SQLite file into `folder`, with no journal and no mention of `scratch`, whatever its tables.
fn seal(file: &Path, folder: &Path, scratch: &str) {
    let db = Connection::open(file).unwrap();
    let columns = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c \
                   WHERE t.type = 'table' AND c.type = 'TEXT'";
    let columns: Vec<(String, String)> = (db.prepare(columns).unwrap())
        .query_map([], |row| row.try_into())
        .and_then(Iterator::collect)
        .unwrap();
    for (table, it) in columns {
        let mend = format!(
            "UPDATE {table:?} SET {it:?} = replace({it:?}, ?1, ?2) WHERE instr({it:?}, ?1)"
        );
        db.execute(&mend, [scratch, NOWHERE]).unwrap();
    }
    db.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);").unwrap();
    fs::copy(file, folder.join(file.file_name().unwrap())).unwrap();
}
