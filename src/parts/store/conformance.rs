//! The checks that every [`Store`] must pass, for a host to run on one of its own.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use uuid::Uuid;

use super::{Append, Filter, Lease, Standing, Store};
use crate::{
    domain::{
        error::{ErrorKind, Result},
        id::PlanId,
        record::PlanSpec,
    },
    rules::lifecycle::{Event, Phase, State},
    system::owner::Owner,
};

const LONG: Duration = Duration::from_secs(3600);
/// A lease for this long has expired as soon as it is taken, so no check has to sleep.
const EXPIRED: Duration = Duration::ZERO;

/// Runs every check on `store`, which should be empty and is left holding a few plans.
///
/// ```
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// planloom::conformance::check(&planloom::MemoryStore::default()).await
/// # })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
/// On the first promise that the store breaks.
pub async fn check(store: &dyn Store) -> Result<()> {
    plans_are_listed_newest_first(store).await?;
    a_log_reads_back_as_written(store).await?;
    an_unknown_plan_is_not_found(store).await;
    a_lease_has_one_holder(store).await?;
    a_former_owner_writes_nothing(store).await?;
    an_expired_lease_that_nobody_took_is_renewed(store).await?;
    an_outdated_version_is_refused(store).await?;
    a_repeat_changes_nothing(store).await?;
    a_cancel_request_reaches_the_next_owner(store).await
}

fn append(expected_version: u64, events: impl Into<Vec<Event>>) -> Append {
    let standing = Standing { phase: Phase::Execute, state: State::Processing, suspended: false };
    let at = Timestamp::constant(1_700_000_000, 123_456_000);
    Append::new(expected_version, at, events.into(), standing)
}

fn creation() -> Append {
    append(0, [Event::Created(PlanSpec::from_text("actor", "'; -- \u{0} 计划").into())])
}

async fn create(store: &dyn Store) -> Result<PlanId> {
    let id = Uuid::now_v7().into();
    store.create(id, "it's a 计划", &creation()).await.map(|()| id)
}

async fn claimed(store: &dyn Store, ttl: Duration) -> Result<Lease> {
    store.claim(create(store).await?, &Owner::this_process(), ttl).await
}

fn refusal<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

async fn plans_are_listed_newest_first(store: &dyn Store) -> Result<()> {
    let [a, b, c] = [create(store).await?, create(store).await?, create(store).await?];
    let name = b.to_string();
    let named = |part: &str| Filter { id_part: Some(part.to_owned()), ..Filter::default() };
    for (filter, expected) in [
        (Filter::default(), vec![c, b, a]),
        (Filter { limit: Some(1), before: Some(c), ..Filter::default() }, vec![b]),
        (named(&name[..35]), vec![b]),
        (named(&b.short()), vec![b]),
        (named(&name[1..35]), vec![]),
        (named("%"), vec![]),
    ] {
        let listed: Vec<_> = store.list(&filter).await?.iter().map(|row| row.id).collect();
        assert_eq!(listed, expected, "listing with {filter:?}");
    }
    Ok(())
}

async fn a_log_reads_back_as_written(store: &dyn Store) -> Result<()> {
    let lease = claimed(store, LONG).await?;
    let mut more = append(1, [Event::Started(Phase::Strategize), Event::Cancelled]);
    more.standing.state = State::Cancelled;
    store.append(&lease, &more).await?;

    let log = store.load(lease.plan_id, 0).await?;
    assert!(
        log.iter().map(|entry| &entry.event).eq(creation().events.iter().chain(&more.events)),
        "{log:?}"
    );
    assert!(
        log.iter().zip(1..).all(|(entry, seq)| (entry.seq, entry.at) == (seq, more.at)),
        "{log:?}"
    );
    assert_eq!(
        store.load(lease.plan_id, 2).await?,
        log[2..],
        "loading from the middle of an append"
    );
    assert_eq!(store.load(lease.plan_id, 9).await?, [], "loading past the end");
    let row = store.row(lease.plan_id).await?;
    assert_eq!((row.title.as_str(), row.version, row.standing), ("it's a 计划", 3, more.standing));
    Ok(())
}

async fn an_unknown_plan_is_not_found(store: &dyn Store) {
    let id = Uuid::now_v7().into();
    let refusals = [
        refusal(store.row(id).await),
        refusal(store.load(id, 0).await),
        refusal(store.claim(id, &Owner::this_process(), LONG).await),
        refusal(store.request_cancel(id).await),
    ];
    assert_eq!(refusals, [Some(ErrorKind::NotFound); 4]);
}

async fn a_lease_has_one_holder(store: &dyn Store) -> Result<()> {
    let id = create(store).await?;
    let owners: Vec<_> = (0..8).map(|_| Owner::this_process()).collect();
    let claims = join_all(owners.iter().map(|owner| store.claim(id, owner, LONG))).await;
    let (won, lost): (Vec<_>, Vec<_>) = claims.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1, "claims that won");
    assert!(lost.into_iter().all(|claim| refusal(claim) == Some(ErrorKind::Held)));
    for lease in won {
        store.release(&lease?).await?;
    }
    store.claim(id, &Owner::this_process(), LONG).await.map(drop)
}

async fn a_former_owner_writes_nothing(store: &dyn Store) -> Result<()> {
    let former = claimed(store, EXPIRED).await?;
    let present = store.claim(former.plan_id, &Owner::this_process(), LONG).await?;
    assert_eq!(
        refusal(store.append(&former, &append(1, [Event::Cancelled])).await),
        Some(ErrorKind::LeaseLost)
    );
    assert_eq!(refusal(store.renew(&former, LONG).await), Some(ErrorKind::LeaseLost));
    store.release(&former).await?;
    store.append(&present, &Append { release: true, ..append(1, [Event::Resumed]) }).await?;
    let after_release = store.append(&present, &append(2, [Event::Cancelled])).await;
    assert_eq!(refusal(after_release), Some(ErrorKind::LeaseLost), "an append on a released lease");
    assert_eq!(store.load(former.plan_id, 0).await?.len(), 2);
    Ok(())
}

async fn an_expired_lease_that_nobody_took_is_renewed(store: &dyn Store) -> Result<()> {
    let lease = claimed(store, EXPIRED).await?;
    store.renew(&lease, LONG).await?;
    assert_eq!(
        refusal(store.claim(lease.plan_id, &Owner::this_process(), LONG).await),
        Some(ErrorKind::Held)
    );
    Ok(())
}

async fn an_outdated_version_is_refused(store: &dyn Store) -> Result<()> {
    let lease = claimed(store, LONG).await?;
    store.append(&lease, &append(1, [Event::Resumed])).await?;
    for seen in [1, 3] {
        let outdated = store.append(&lease, &append(seen, [Event::Cancelled])).await;
        assert_eq!(
            refusal(outdated),
            Some(ErrorKind::LeaseLost),
            "an append that expects version {seen}"
        );
    }
    assert_eq!(store.load(lease.plan_id, 0).await?.len(), 2);
    Ok(())
}

async fn a_repeat_changes_nothing(store: &dyn Store) -> Result<()> {
    let (id, owner) = (create(store).await?, Owner::this_process());
    let lease = store.claim(id, &owner, LONG).await?;
    assert_eq!(store.claim(id, &owner, LONG).await?, lease, "a repeated claim");
    let last = Append { release: true, ..append(1, [Event::Cancelled]) };
    store.append(&lease, &last).await?;
    store.append(&lease, &last).await?;
    store.create(id, "another", &creation()).await?;
    assert_eq!(store.load(id, 0).await?.len(), 2);
    Ok(())
}

async fn a_cancel_request_reaches_the_next_owner(store: &dyn Store) -> Result<()> {
    let lease = claimed(store, EXPIRED).await?;
    assert!(!lease.cancel_requested);
    store.request_cancel(lease.plan_id).await?;
    store.append(&lease, &append(1, [Event::Resumed])).await?;
    assert!(store.row(lease.plan_id).await?.cancel_requested);
    assert!(store.claim(lease.plan_id, &Owner::this_process(), LONG).await?.cancel_requested);
    Ok(())
}
