//! The checks that every [`Store`] must pass, for a host to run on one of its own.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use uuid::Uuid;

use super::{Append, Envelope, Filter, Lease, PlanRow, Standing, Store, Work, owner::Owner};
use crate::{
    lifecycle::{Event, Phase, Request, Signal, State},
    plan::{
        error::{ErrorKind, Result},
        id::PlanId,
        record::PlanSpec,
    },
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
    a_plan_can_be_created_under_a_lease_with_several_events(store).await?;
    an_unknown_plan_is_not_found(store).await;
    a_lease_has_one_holder(store).await?;
    a_former_owner_writes_nothing(store).await?;
    an_expired_lease_that_nobody_took_is_renewed(store).await?;
    an_outdated_version_is_refused(store).await?;
    a_repeat_changes_nothing(store).await?;
    requests_wait_in_order_until_an_append_handles_them(store).await?;
    a_refused_append_handles_no_request(store).await?;
    a_sleeping_plan_is_work_once_it_is_due_or_has_a_request(store).await?;
    an_append_can_change_what_a_plan_needs(store).await?;
    a_key_makes_one_plan_in_each_scope_until_it_is_purged(store).await?;
    workers_claim_only_what_they_can_drive_and_never_the_same(store).await
}

fn append(expected_version: u64, events: impl Into<Vec<Event>>) -> Append {
    let standing =
        Standing { phase: Phase::Execute, state: State::Processing, suspended: false, due: None };
    let at = Timestamp::constant(1_700_000_000, 123_456_000);
    Append::new(expected_version, at, events.into(), standing)
}

fn creation() -> Append {
    append(0, [Event::Created(PlanSpec::from_text("actor", "'; -- \u{0} 计划").into())])
}

async fn create(store: &dyn Store) -> Result<PlanId> {
    store.create(&new_row(""), &creation()).await
}

fn new_row(scope: &str) -> PlanRow {
    let spec =
        PlanSpec { title: "it's a 计划".into(), scope: scope.into(), ..PlanSpec::default() };
    PlanRow::new(Uuid::now_v7().into(), &spec.into(), &creation())
}

fn ids(rows: &[PlanRow]) -> Vec<PlanId> {
    rows.iter().map(|row| row.id).collect()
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
        (named(&name), vec![b]),
        (named(&name[..35]), vec![b]),
        (named(&b.short()), vec![b]),
        (named(&name[1..35]), vec![]),
        (named("%"), vec![]),
        (named("no such plan"), vec![]),
        (named("\0"), vec![]),
        (Filter { scope: Some("other".into()), ..Filter::default() }, vec![]),
        (Filter { state: Some(State::Processing), ..Filter::default() }, vec![c, b, a]),
        (Filter { state: Some(State::Queued), ..Filter::default() }, vec![]),
    ] {
        assert_eq!(ids(&store.list(&filter).await?), expected, "listing with {filter:?}");
    }
    for part in (1..name.len()).flat_map(|cut| [&name[..cut], &name[cut..]]) {
        assert!(ids(&store.list(&named(part)).await?).contains(&b), "finding {b} by {part}");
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
    let cancelled = Filter { state: Some(State::Cancelled), ..Filter::default() };
    assert_eq!(store.list(&cancelled).await?, [row], "listing by the state that an append left");
    Ok(())
}

async fn a_plan_can_be_created_under_a_lease_with_several_events(store: &dyn Store) -> Result<()> {
    let mut first = creation();
    first.events.push(Event::Started(Phase::Strategize));
    let mut row = PlanRow::new(Uuid::now_v7().into(), &PlanSpec::default().into(), &first);
    let lease = row.claim(&Owner::this_process(), Timestamp::now(), Timestamp::now() + LONG)?;
    store.create(&row, &first).await?;

    let second_claim = store.claim(row.id, &Owner::this_process(), LONG).await;
    assert_eq!(refusal(second_claim), Some(ErrorKind::Held));
    store.append(&lease, &append(2, [Event::Cancelled])).await?;
    let log = store.load(row.id, 0).await?;
    assert!(log.iter().map(|entry| entry.seq).eq(1..=3), "{log:?}");
    store.release(&lease).await
}

async fn an_unknown_plan_is_not_found(store: &dyn Store) {
    let id = Uuid::now_v7().into();
    let refusals = [
        refusal(store.row(id).await),
        refusal(store.load(id, 0).await),
        refusal(store.claim(id, &Owner::this_process(), LONG).await),
        refusal(store.send(id, &Request::Cancel.into()).await),
        refusal(store.inbox(id).await),
    ];
    assert_eq!(refusals, [Some(ErrorKind::NotFound); 5]);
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
    let id = create(store).await?;
    let owner = Owner::this_process();
    let lease = store.claim(id, &owner, LONG).await?;
    assert_eq!(store.claim(id, &owner, LONG).await?, lease, "a repeated claim");
    let last = Append { release: true, ..append(1, [Event::Cancelled]) };
    store.append(&lease, &last).await?;
    store.append(&lease, &last).await?;
    assert_eq!(store.create(&PlanRow { id, ..new_row("") }, &creation()).await?, id);
    assert_eq!(store.load(id, 0).await?.len(), 2);
    Ok(())
}

fn signal(text: &str) -> Envelope {
    Request::Signal(Signal::new(text, text.into(), text, Timestamp::UNIX_EPOCH).into()).into()
}

async fn requests_wait_in_order_until_an_append_handles_them(store: &dyn Store) -> Result<()> {
    let former = claimed(store, EXPIRED).await?;
    let id = former.plan_id;
    assert!(!former.has_requests);
    // The order is that of arrival, and not that of the ids.
    let [d, c, b, a] = ["d", "c", "b", "'; -- \u{0} 计划"].map(signal);
    for envelope in [&a, &b, &a, &c, &d] {
        store.send(id, envelope).await?;
    }
    let lease = store.claim(id, &Owner::this_process(), LONG).await?;
    assert!(lease.has_requests);
    assert_eq!(store.inbox(id).await?, [&a, &b, &c, &d].map(Envelope::clone));

    let handling = Append { handled: vec![a.id], ..append(1, [Event::Resumed]) };
    store.append(&lease, &handling).await?;
    store.append(&lease, &handling).await?;
    store.append(&lease, &Append { handled: vec![a.id, c.id], ..append(2, []) }).await?;
    store.withdraw(id, d.id).await?;
    store.withdraw(id, d.id).await?;
    assert_eq!(store.inbox(id).await?, [b], "what was neither handled nor withdrawn");
    assert_eq!(store.row(id).await?.requests, 1);
    assert_eq!(store.load(id, 0).await?.len(), 2, "an append with no events adds none");
    store.purge(&lease).await?;
    assert_eq!(store.inbox(create(store).await?).await?, [], "a purged plan's requests are gone");
    Ok(())
}

async fn a_refused_append_handles_no_request(store: &dyn Store) -> Result<()> {
    let former = claimed(store, EXPIRED).await?;
    let present = store.claim(former.plan_id, &Owner::this_process(), LONG).await?;
    let request = signal("kept");
    store.send(former.plan_id, &request).await?;
    for (lease, refused) in [
        (former, append(1, [Event::Resumed])),
        (former, append(1, [])),
        (present, append(7, [Event::Resumed])),
    ] {
        let refused = store.append(&lease, &Append { handled: vec![request.id], ..refused }).await;
        assert_eq!(refusal(refused), Some(ErrorKind::LeaseLost));
    }
    assert_eq!(store.inbox(former.plan_id).await?, [request]);
    store.purge(&present).await
}

/// The plans that a worker with these `abilities` would find at this `second`. It checks that listing and claiming agree.
async fn work_at(store: &dyn Store, second: i64, abilities: &[&str]) -> Result<Vec<PlanId>> {
    let work = Work {
        due_by: Timestamp::from_second(second).unwrap_or_default(),
        ..Work::within(abilities.iter().map(|it| it.to_string()).collect())
    };
    let filter = Filter { work: Some(work), ..Filter::default() };
    let listed = ids(&store.list(&filter).await?);
    let claimed = store.claim_next(&filter, &Owner::this_process(), EXPIRED).await?;
    assert_eq!(listed, ids(&claimed), "listing and claiming with {filter:?}");
    Ok(listed)
}

/// Has the plan sleep until this `second`, or until a request comes.
async fn sleep(store: &dyn Store, id: PlanId, second: Option<i64>, needs: &str) -> Result<()> {
    let lease = store.claim(id, &Owner::this_process(), LONG).await?;
    let mut append = append(store.row(id).await?.version, [Event::Slept(None)]);
    append.standing.due = second.and_then(|second| Timestamp::from_second(second).ok());
    append.handled = store.inbox(id).await?.iter().map(|request| request.id).collect();
    store.append(&lease, &Append { release: true, needs: Some(vec![needs.into()]), ..append }).await
}

async fn a_sleeping_plan_is_work_once_it_is_due_or_has_a_request(store: &dyn Store) -> Result<()> {
    let id = create(store).await?;
    sleep(store, id, Some(100), "bed").await?;
    assert_eq!(work_at(store, 99, &["bed"]).await?, []);
    assert_eq!(work_at(store, 100, &["bed"]).await?, [id]);
    for until in [Some(200), None] {
        sleep(store, id, until, "bed").await?;
        assert_eq!(work_at(store, 100, &["bed"]).await?, []);
        let withdrawn = signal("withdrawn");
        store.send(id, &withdrawn).await?;
        store.withdraw(id, withdrawn.id).await?;
        assert_eq!(work_at(store, 100, &["bed"]).await?, [], "after a request was withdrawn");
        store.send(id, &signal("wake up")).await?;
        assert_eq!(work_at(store, 100, &["bed"]).await?, [id], "with a request");
    }
    sleep(store, id, None, "bed").await
}

async fn an_append_can_change_what_a_plan_needs(store: &dyn Store) -> Result<()> {
    let id = create(store).await?;
    sleep(store, id, Some(0), "old").await?;
    sleep(store, id, Some(0), "new \u{0}").await?;
    assert_eq!(store.row(id).await?.needs, ["new \u{0}"]);
    assert_eq!(work_at(store, 0, &["old"]).await?, []);
    assert_eq!(work_at(store, 0, &["new \u{0}"]).await?, [id]);
    sleep(store, id, None, "new").await
}

async fn a_key_makes_one_plan_in_each_scope_until_it_is_purged(store: &dyn Store) -> Result<()> {
    let create = async |scope| {
        store.create(&PlanRow { key: Some("'\0".into()), ..new_row(scope) }, &creation()).await
    };
    let made = join_all(["a\0b"; 4].map(create)).await.into_iter().collect::<Result<Vec<_>>>()?;
    let id = made[0];
    assert_eq!(made, [id; 4]);
    let own_scope = Filter { scope: Some("a\0b".into()), ..Filter::default() };
    assert_eq!(ids(&store.list(&own_scope).await?), [id]);
    assert_ne!(create("a\0c").await?, id, "the same key in another scope");

    let former = store.claim(id, &Owner::this_process(), EXPIRED).await?;
    let lease = store.claim(id, &Owner::this_process(), LONG).await?;
    assert_eq!(refusal(store.purge(&former).await), Some(ErrorKind::LeaseLost));
    store.purge(&lease).await?;
    store.purge(&lease).await?;
    assert_eq!(refusal(store.load(id, 0).await), Some(ErrorKind::NotFound));
    let again = create("a\0b").await?;
    assert!(again != id && store.load(again, 0).await?.len() == 1, "a key whose plan was purged");
    Ok(())
}

async fn workers_claim_only_what_they_can_drive_and_never_the_same(
    store: &dyn Store,
) -> Result<()> {
    let at = |second| Timestamp::from_second(second).ok();
    let queue = async |scope, needs: &str, due| {
        let mut first = creation();
        first.standing.due = due;
        let needs = needs.split(' ').map(str::to_owned).collect();
        store.create(&PlanRow { needs, standing: first.standing, ..new_row(scope) }, &first).await
    };
    let held = queue("", "a", at(0)).await?;
    let passed_over = queue("", "a", at(0)).await?;
    store.claim(held, &Owner::this_process(), LONG).await?;
    for (scope, needs, due) in
        [("", "a c", at(0)), ("", "a", at(6)), ("", "a", None), ("busy", "a", at(0))]
    {
        queue(scope, needs, due).await?;
    }
    let mut wanted = Vec::new();
    for _ in 0..7 {
        wanted.push(queue("", "a b", at(5)).await?);
    }
    let orphan = store.claim(wanted[0], &Owner::this_process(), EXPIRED).await?;

    let work = Work {
        due_by: at(5).unwrap_or_default(),
        except: vec![passed_over],
        except_scopes: vec!["busy".into()],
        ..Work::within(vec!["a".into(), "b".into()])
    };
    let filter = Filter { work: Some(work), limit: Some(2), ..Filter::default() };
    let claim = async |_| store.claim_next(&filter, &Owner::this_process(), LONG).await;
    let mut claimed = claim(0).await?;
    assert_eq!(ids(&claimed), wanted[..2], "the oldest come first");
    assert_eq!(refusal(store.renew(&orphan, LONG).await), Some(ErrorKind::LeaseLost));
    for more in join_all((0..4).map(claim)).await {
        claimed.extend(more?);
    }
    claimed.sort_by_key(|row| row.id);
    assert_eq!(ids(&claimed), wanted);
    store.renew(&claimed[0].lease(), LONG).await
}
