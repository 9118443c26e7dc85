//! The Postgres store, on a real server.

mod cluster;
mod groups;
mod soak;

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use futures_util::future::{join_all, try_join_all};
use planloom::{
    Engine, Event, ExecuteStubActor, PlanId, PlanSpec, PostgresStore, State, StepMove, Worker,
    conformance,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::timeout,
};

use self::cluster::Cluster;
use crate::needs::{Database, has, works};

const PATIENCE: Duration = Duration::from_secs(120);

fn database(test: &str) -> Option<Database> {
    if has("postgres", test) { Some(Database::create()) } else { None }
}

async fn engine(url: &str) -> Engine {
    Engine::builder(PostgresStore::connect(url).await.unwrap())
        .actor("stub", ExecuteStubActor)
        .build()
}

/// The first column of each row, as text.
async fn sql(url: &str, statements: &str) -> Vec<String> {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let messages = client.simple_query(statements).await.unwrap().into_iter();
    let first = |message| match message {
        tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
        _ => None,
    };
    messages.filter_map(first).collect()
}

fn ten_steps() -> PlanSpec {
    PlanSpec::from_text("stub", "Work\n".repeat(10))
}

/// The steps that are numbered, from 1 to `steps`.
async fn assert_each_result_is_there_once(engine: &Engine, id: PlanId, steps: u64) {
    assert_eq!(engine.row(id).await.unwrap().standing.state, State::Complete);
    let results = engine.log(id).await.unwrap().into_iter().filter_map(|entry| match entry.event {
        Event::Step(key, StepMove::Finished(_)) => key.as_str().parse::<u64>().ok(),
        _ => None,
    });
    assert_eq!(Vec::from_iter(results), Vec::from_iter(1..=steps), "in plan {id}");
}

#[tokio::test]
async fn replicas_that_start_together_make_one_schema_which_conforms() {
    let Some(database) = database("the Postgres store's conformance") else { return };
    let stores =
        try_join_all([(); 8].map(|()| PostgresStore::connect(&database.url))).await.unwrap();
    conformance::check(&stores[0]).await.unwrap();
    let [fsync, commit] =
        ["SHOW fsync", "SHOW synchronous_commit"].map(|it| sql(&database.url, it));
    let settings = format!("fsync={} synchronous_commit={}", fsync.await[0], commit.await[0]);
    assert_eq!(stores[0].durability().await.unwrap(), settings);
    let schemas = "SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = current_user";
    assert_eq!(sql(&database.url, schemas).await, ["planloom"]);

    sql(&database.url, "UPDATE planloom.format SET version = 999").await;
    let error = PostgresStore::connect(&database.url).await.unwrap_err().to_string();
    assert!(error.contains("format 999, newer") && !error.contains("swordfish"), "{error}");
}

#[tokio::test]
async fn a_connection_that_breaks_at_the_start_is_worth_another_try() {
    let Some(database) = database("breaking a new connection") else { return };
    let url = &database.url;
    let break_connections = async {
        let (client, connection) =
            tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        let terminate = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = 'planloom'";
        let mut random = fastrand::Rng::with_seed(1);
        loop {
            client.batch_execute(terminate).await.unwrap();
            tokio::time::sleep(Duration::from_millis(random.u64(..40))).await;
        }
    };
    let connect_often = async {
        let mut failures = 0;
        while failures < 40 {
            if let Err(error) = PostgresStore::connect(url).await {
                assert!(error.is_transient(), "{error}");
                failures += 1;
            }
        }
    };
    tokio::select! {
        () = break_connections => {}
        done = timeout(PATIENCE, connect_often) => done.unwrap(),
    }
}

#[tokio::test]
async fn a_database_that_is_closed_for_maintenance_is_worth_another_try() {
    let Some(database) = database("closing a database") else { return };
    database.refuse_connections();
    let error = PostgresStore::connect(&database.url).await.unwrap_err();
    assert!(error.is_transient(), "{error}");
}

#[tokio::test]
async fn a_worker_that_never_polls_is_woken_by_another_process_even_after_a_break() {
    let Some(database) = database("waking a worker") else { return };
    let theirs = engine(&database.url).await;
    let ours = engine(&database.url).await;
    let (ended, mut heard) = tokio::sync::mpsc::unbounded_channel();
    let worker = Worker::new(&theirs).poll(Duration::from_secs(3600));
    tokio::spawn(worker.run(move |id, _| ended.send(id).unwrap()));
    let listeners =
        "FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = current_database()";
    for _ in 0..2 {
        while sql(&database.url, &format!("SELECT 1 {listeners} AND state = 'idle'"))
            .await
            .is_empty()
        {}
        tokio::time::sleep(Duration::from_millis(300)).await;
        let id = ours.create(ten_steps()).await.unwrap().id();
        assert_eq!(timeout(PATIENCE, heard.recv()).await.unwrap(), Some(id));
        sql(&database.url, &format!("SELECT pg_terminate_backend(pid, 5000) {listeners}")).await;
    }
}

/// The start of a row with one `bigint`, which a group's write gives for each of its calls.
const ROW_OF_A_GROUP: &[u8] = b"D\0\0\0\x12\0\x01\0\0\0\x08";

/// Passes everything on to `server`, but hangs up in place of each seventh reply to an insert that has committed.
async fn lose_replies(proxy: TcpListener, server: String, inserts: Arc<AtomicUsize>) {
    while let Ok((client, _)) = proxy.accept().await {
        let server = TcpStream::connect(&server).await.unwrap();
        let (mut asked, mut client) = client.into_split();
        let (mut replies, mut server) = server.into_split();
        let inserts = Arc::clone(&inserts);
        tokio::spawn(async move { tokio::io::copy(&mut asked, &mut server).await });
        tokio::spawn(async move {
            let mut reply = vec![0; 1 << 16];
            while let Ok(size @ 1..) = replies.read(&mut reply).await {
                let holds = |part: &[u8]| reply[..size].windows(part.len()).any(|it| it == part);
                let is_insert = holds(b"INSERT 0 1") || holds(ROW_OF_A_GROUP);
                let is_lost = is_insert && inserts.fetch_add(1, SeqCst).is_multiple_of(7);
                if is_lost || client.write_all(&reply[..size]).await.is_err() {
                    break;
                }
            }
        });
    }
}

#[tokio::test]
async fn a_commit_whose_reply_is_lost_is_recorded_once_and_repeats_no_attempt() {
    let Some(database) = database("losing replies") else { return };
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let inserts = Arc::default();
    let server = database.url.split(['@', '/']).nth(3).unwrap();
    let url = database.url.replace(server, &proxy.local_addr().unwrap().to_string());
    let server = if server.contains(':') { server.to_owned() } else { format!("{server}:5432") };
    tokio::spawn(lose_replies(proxy, server, Arc::clone(&inserts)));
    let engine = engine(&format!("{url}?sslmode=disable")).await;
    let run = async |()| engine.run(engine.create(ten_steps()).await.unwrap().id()).await.unwrap();
    for plan in join_all([(); 5].map(run)).await {
        assert_each_result_is_there_once(&engine, plan.id(), 10).await;
        assert!(plan.steps().all(|(_, step)| step.attempts == 1));
    }
    assert_eq!(sql(&database.url, "SELECT count(*) FROM planloom.plans").await, ["5"]);
    assert!(inserts.load(SeqCst) > 14, "fewer than three replies were lost");
}

/// Connecting to `url` works, or else fails with these words.
async fn assert_connects(url: &str, fault: Option<&str>) {
    let error = PostgresStore::connect(url).await.err().map(|error| error.to_string());
    match (&error, fault) {
        (Some(error), Some(fault)) => assert!(error.contains(fault), "{url}: {error}"),
        _ => assert_eq!(error.as_deref(), fault, "{url}"),
    }
}

#[tokio::test]
async fn tls_is_verified_as_libpq_would() {
    let Some(cluster) = Cluster::start("TLS") else { return };
    let by_address = &cluster.url;
    let by_name = by_address.replace("127.0.0.1", "localhost");
    // Made with extensions, without any, and as its own root.
    for (certificate, root, other) in
        [("", "root", "own"), ("plain", "root", "own"), ("own", "own", "root")]
    {
        if !certificate.is_empty() {
            cluster.show_certificate(certificate);
        }
        let [root, other] = [root, other].map(|name| cluster.file(&format!("{name}.crt")));
        let refused = Some("invalid peer certificate");
        for (url, fault) in [
            (format!("{by_address}?sslmode=require"), None),
            (format!("{by_name}?sslmode=verify-full&sslrootcert={root}"), None),
            (format!("{by_address}?sslmode=verify-ca&sslrootcert={root}"), None),
            (format!("{by_address}?sslmode=verify-full&sslrootcert={root}"), refused),
            (format!("{by_name}?sslmode=verify-ca&sslrootcert={other}"), refused),
            (format!("{by_name}?sslmode=verify-full"), refused),
            (format!("{by_name}?sslrootcert=system"), refused),
        ] {
            assert_connects(&url, fault).await;
        }
    }
}

#[tokio::test]
async fn a_client_certificate_is_shown() {
    let Some(cluster) = Cluster::start("client certificates") else { return };
    cluster.demand_client_certificates();
    assert_connects(&cluster.url, Some("client certificate")).await;
    let certificate = cluster.file("client.crt");
    let key = cluster.file("client.key");
    assert_connects(&format!("{}?sslcert={certificate}&sslkey={key}", cluster.url), None).await;
}

#[tokio::test]
async fn a_pooler_is_refused_at_once_in_transaction_mode_only() {
    if !works("PATH=$PATH:/usr/sbin; command -v pgbouncer", "a pooler") {
        return;
    }
    let Some(cluster) = Cluster::start("a pooler") else { return };
    assert_connects(&cluster.pooled("session"), None).await;
    assert_connects(&cluster.pooled("transaction"), Some("pooler in transaction mode")).await;
}
