//! Calls that come at once share a statement, and are judged one by one all the same.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use planloom::{
    Append, ErrorKind, Event, Lease, NewPlan, Owner, Phase, Plan, PlanId, PlanRow, PostgresStore,
    Standing, Store, Timestamp,
};
use tokio::time::timeout;
use uuid::Uuid;

use super::{PATIENCE, database, sql, ten_steps};

const PLANS: usize = 40;

fn append(id: PlanId, seen: u64, event: Event) -> Append {
    let plan = Plan::replay(id, &[Event::Created(ten_steps().into())]).unwrap();
    Append::new(seen, Timestamp::UNIX_EPOCH, vec![event], Standing::from(&plan))
}

async fn create(store: &PostgresStore) -> planloom::Result<PlanId> {
    let id = Uuid::now_v7().into();
    let plan = NewPlan::from(ten_steps());
    let first = append(id, 0, Event::Created(plan.clone()));
    store.create(&PlanRow::new(id, &plan, &first), &first).await
}

async fn claim_all(store: &PostgresStore, ids: &[PlanId]) -> Vec<Lease> {
    let owner = Owner::this_process();
    let claims = ids.iter().map(|id| store.claim(*id, &owner, Duration::from_secs(3600)));
    try_join_all(claims).await.unwrap()
}

async fn start(store: &PostgresStore, lease: &Lease, seen: u64) -> planloom::Result<()> {
    store.append(lease, &append(lease.plan_id, seen, Event::Started(Phase::Strategize))).await
}

/// How many transactions last wrote these rows.
async fn commits(url: &str, rows: &str) -> usize {
    sql(url, &format!("SELECT DISTINCT xmin::text FROM planloom.{rows}")).await.len()
}

#[tokio::test]
async fn calls_at_once_share_commits_and_a_refused_one_spoils_no_other() {
    let Some(database) = database("shared commits") else { return };
    let store = PostgresStore::connect(&database.url).await.unwrap();
    let ids = try_join_all((0..PLANS).map(|_| create(&store))).await.unwrap();
    assert_eq!(commits(&database.url, "log").await, 2, "the first goes alone");
    let leases = claim_all(&store, &ids).await;
    assert_eq!(commits(&database.url, "plans").await, 2);

    // One lease is given up, one passes to another owner, and one writer has seen too much.
    store.release(&leases[5]).await.unwrap();
    store.release(&leases[6]).await.unwrap();
    claim_all(&store, &ids[6..7]).await;
    let seen = |index| if index == 7 { 2 } else { 1 };
    let appends = leases.iter().enumerate().map(|(index, it)| start(&store, it, seen(index)));
    let ends = join_all(appends).await;
    let logs = try_join_all(ids.iter().map(|id| store.load(*id, 0))).await.unwrap();
    for (index, (end, log)) in ends.into_iter().zip(logs).enumerate() {
        let is_refused = (5..=7).contains(&index);
        let expected = if is_refused { (Err(ErrorKind::LeaseLost), 1) } else { (Ok(()), 2) };
        assert_eq!((end.map_err(|error| error.kind()), log.len()), expected, "plan {index}");
    }
    assert_eq!(commits(&database.url, "log WHERE version = 2").await, 2);
}

#[tokio::test]
async fn a_locked_plan_holds_up_no_other() {
    let Some(database) = database("a locked plan in a group") else { return };
    let store = PostgresStore::connect(&database.url).await.unwrap();
    let ids = try_join_all((0..PLANS).map(|_| create(&store))).await.unwrap();
    let leases = claim_all(&store, &ids).await;
    let (admin, connection) =
        tokio_postgres::connect(&database.url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let (locked, free) = leases.split_last().unwrap();
    let lock =
        format!("BEGIN; SELECT FROM planloom.plans WHERE id = '{}' FOR UPDATE", locked.plan_id);
    admin.batch_execute(&lock).await.unwrap();

    let others = async {
        try_join_all(free.iter().map(|lease| start(&store, lease, 1))).await.unwrap();
        admin.batch_execute("COMMIT").await.unwrap();
    };
    let both = async { tokio::join!(biased; others, start(&store, locked, 1)) };
    let ((), at_last) = timeout(PATIENCE, both).await.unwrap();
    at_last.unwrap();
}
