//! The built-in stores.

use planloom::{MemoryStore, conformance};

#[tokio::test]
async fn the_memory_store_conforms() {
    conformance::check(&MemoryStore::default()).await.unwrap();
}

#[cfg(feature = "sqlite")]
mod sqlite {
    use std::{
        collections::BTreeMap,
        fs,
        path::{Path, PathBuf},
        sync::Barrier,
        thread,
        time::Duration,
    };

    use planloom::{
        Append, Engine, ErrorKind, Event, ExecuteStubActor, Filter, NewPlan, Owner, Plan, PlanRow,
        PlanSpec, SqliteStore, Store, Timestamp, conformance,
    };
    use rusqlite::Connection;
    use tempfile::{TempDir, tempdir};
    use uuid::Uuid;

    fn place() -> (TempDir, PathBuf) {
        let folder = tempdir().unwrap();
        let path = folder.path().join("plans.db");
        (folder, path)
    }

    fn engine(path: &Path) -> Engine {
        Engine::builder(SqliteStore::open(path).unwrap()).actor("stub", ExecuteStubActor).build()
    }

    fn block_on<T>(work: impl Future<Output = T>) -> T {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
    }

    /// Runs one plan, and closes the store.
    fn run_a_plan(path: &Path) -> Plan {
        let engine = engine(path);
        block_on(async {
            let id = engine.create(PlanSpec::from_text("stub", "- Pick\n- Pack")).await?.id();
            engine.run(id).await
        })
        .unwrap()
    }

    fn sql(path: &Path, statements: &str) {
        Connection::open(path).unwrap().execute_batch(statements).unwrap();
    }

    fn truncate(path: &Path, length: impl Fn(usize) -> usize) {
        let bytes = fs::read(path).unwrap();
        fs::write(path, &bytes[..length(bytes.len())]).unwrap();
    }

    /// Every file in `folder` that holds data. SQLite's shared memory holds none.
    fn contents(folder: &TempDir) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files = paths.filter(|path| !path.ends_with("plans.db-shm"));
        files
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .filter(|(_, bytes)| !bytes.is_empty())
            .collect()
    }

    #[track_caller]
    fn assert_refused(cause: &str, spoil: impl Fn(&Path)) {
        let (folder, path) = place();
        run_a_plan(&path);
        spoil(&path);
        let before = contents(&folder);
        let error = SqliteStore::open(&path).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Store);
        assert!(message.contains(cause) && message.contains(path.to_str().unwrap()), "{message}");
        assert!(contents(&folder) == before, "the refused file was changed");
    }

    #[tokio::test]
    async fn it_conforms_and_syncs_every_commit() {
        let (_folder, path) = place();
        let store = SqliteStore::open(path).unwrap();
        conformance::check(&store).await.unwrap();
        assert_eq!(store.durability().await.unwrap(), "journal_mode=wal synchronous=FULL");
    }

    #[tokio::test]
    async fn a_new_plans_lease_runs_from_when_it_is_written() {
        let (_folder, path) = place();
        let store = SqliteStore::open(&path).unwrap();
        let plan = Plan::new(Uuid::now_v7().into(), PlanSpec::default().into());
        let minute = Duration::from_secs(60);
        let long_ago = Timestamp::now() - 10 * minute;
        let origin = NewPlan::from(PlanSpec::default());
        let first = Append::new(0, long_ago, vec![Event::Created(origin.clone())], (&plan).into());
        let mut row = PlanRow::new(plan.id(), &origin, &first);
        row.claim(&Owner::this_process(), long_ago, long_ago + minute).unwrap();

        store.create(&row, &first).await.unwrap();
        let refusal = store.claim(plan.id(), &Owner::this_process(), minute).await.unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Held);
    }

    #[test]
    fn a_plan_is_the_same_after_reopening() {
        let (_folder, path) = place();
        let plan = run_a_plan(&path);
        assert_eq!(block_on(engine(&path).plan(plan.id())).unwrap(), plan);
    }

    #[test]
    fn a_foreign_file_is_refused_and_left_alone() {
        assert_refused("not a planloom store", |path| fs::write(path, "my notes\n").unwrap());
        assert_refused("not a planloom store", |path| fs::write(path, "x").unwrap());
        for mode in ["DELETE", "WAL"] {
            assert_refused("another program's database", |path| {
                fs::remove_file(path).unwrap();
                sql(path, &format!("PRAGMA journal_mode = {mode}; CREATE TABLE plans (name);"));
            });
        }
    }

    #[test]
    fn a_truncated_file_is_refused_and_left_alone() {
        assert_refused("is empty", |path| truncate(path, |_| 0));
        assert_refused("is damaged", |path| truncate(path, |_| 50));
        assert_refused("is damaged", |path| truncate(path, |length| length / 2));
        assert_refused("is damaged", |path| truncate(path, |length| length - 100));
    }

    #[test]
    fn a_file_with_larger_pages_is_refused_if_it_has_lost_half_of_one() {
        assert_refused("is damaged", |path| {
            sql(path, "PRAGMA journal_mode = DELETE; PRAGMA page_size = 4096; VACUUM;");
            sql(path, "PRAGMA journal_mode = WAL");
            truncate(path, |length| length - 2048);
        });
    }

    #[test]
    fn a_newer_file_is_refused_and_left_alone() {
        assert_refused("format 999, newer", |path| sql(path, "PRAGMA user_version = 999"));
    }

    #[test]
    fn a_log_with_a_gap_or_an_unknown_event_is_refused() {
        for damage in [
            "DELETE FROM log WHERE rowid = 2",
            "DELETE FROM log WHERE rowid = (SELECT max(rowid) FROM log)",
            "UPDATE log SET events = '[\"teleported\"]' WHERE rowid = 2",
        ] {
            let (_folder, path) = place();
            let id = run_a_plan(&path).id();
            sql(&path, damage);
            let error = block_on(engine(&path).plan(id)).unwrap_err();
            assert!(error.to_string().contains("cannot be read"), "{damage}: {error}");
        }
    }

    #[test]
    fn many_may_create_and_write_one_store_at_once() {
        const OPENERS: usize = 12;
        let (_folder, path) = place();
        let start = Barrier::new(OPENERS);
        thread::scope(|scope| {
            for _ in 0..OPENERS {
                scope.spawn(|| {
                    start.wait();
                    run_a_plan(&path);
                });
            }
        });
        let rows = block_on(engine(&path).list(&Filter::default())).unwrap();
        assert_eq!(rows.iter().filter(|row| row.standing.state.is_finished()).count(), OPENERS);
    }
}
