//! The tables, and the statements on them.

use std::sync::LazyLock;

use rusqlite::{
    OptionalExtension, Row, params, params_from_iter,
    types::{FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use uuid::Uuid;

use super::{database::Database, writer::Answer};
use crate::{
    lifecycle::State,
    plan::{error::Result, id::PlanId},
    store::{Append, Filter, Lease, PlanRow, batch::Batch},
};

/// `log` has a row for each append, in the order written, so a group of appends fills the same few pages.
pub(super) const FORMAT_1: &str = "
    CREATE TABLE plans (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        scope TEXT NOT NULL,
        key TEXT,
        state TEXT NOT NULL,
        is_due INTEGER NOT NULL,
        row TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX plans_by_key ON plans (scope, key) WHERE key IS NOT NULL;
    CREATE INDEX plans_by_scope ON plans (scope, id);
    CREATE INDEX plans_by_state ON plans (state, id);
    CREATE INDEX plans_by_ending ON plans (substr(id, -4));
    CREATE INDEX plans_due ON plans (id) WHERE is_due;
    CREATE TABLE log (
        plan INTEGER NOT NULL,
        version INTEGER NOT NULL,
        command BLOB NOT NULL,
        at_ns INTEGER NOT NULL,
        events TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX log_by_plan ON log (plan, version);
";

/// What [`read_row`] reads.
///
/// An append that changes only the row's version does not write the row, which spares it a page. So
/// the version is the later of the row's own and the log's.
const ROW: &str = "number, row, (SELECT max(version) FROM log WHERE plan = number)";

static ROW_BY_ID: LazyLock<String> =
    LazyLock::new(|| format!("SELECT {ROW} FROM plans WHERE id = ?"));

/// With the start or the end of an id as `?1`. Fewer than four characters soon match in a scan.
const MAY_BE_NAMED: &str = "number IN (
    SELECT number FROM plans WHERE id BETWEEN ?1 AND ?1 || '~'
    UNION ALL SELECT number FROM plans WHERE substr(id, -4) = substr(?1, -4))";

/// The plans that are marked as due, and those whose time comes by the parameter.
const MAY_BE_DUE: &str = "number IN (
    SELECT number FROM plans WHERE is_due UNION ALL SELECT number FROM plans WHERE wake_ms <= CAST(? AS INTEGER))";

/// The columns that repeat a part of the row, so that an index can find it.
#[derive(PartialEq)]
struct Indexed {
    state: State,
    is_due: bool,
    /// A plan that is due later is kept out of the workers' way until then.
    wake_ms: Option<i64>,
}

impl From<&PlanRow> for Indexed {
    fn from(row: &PlanRow) -> Self {
        let due_ms = row.due().map(|due| due.as_millisecond());
        let wake_ms = due_ms.filter(|due_ms| *due_ms > 0);
        Self { state: row.standing.state, is_due: due_ms.is_some() && wake_ms.is_none(), wake_ms }
    }
}

pub(super) fn save_indexed(db: &Database, number: i64, row: &PlanRow) -> rusqlite::Result<()> {
    let Indexed { state, is_due, wake_ms } = row.into();
    db.prepare_cached("UPDATE plans SET state = ?, is_due = ?, wake_ms = ? WHERE number = ?")?
        .execute(params![state.to_string(), is_due, wake_ms, number])
        .map(drop)
}

pub(super) fn remove_requests(
    db: &Database,
    number: i64,
    row: &mut PlanRow,
    ids: &[Uuid],
) -> rusqlite::Result<()> {
    for id in ids {
        let mut delete = db.prepare_cached("DELETE FROM inbox WHERE plan = ? AND id = ?")?;
        let removed = delete.execute(params![number, id.as_bytes()])?;
        row.requests = row.requests.saturating_sub(removed as u64);
    }
    Ok(())
}

fn insert_batch(db: &Database, plan: i64, batch: &Batch) -> rusqlite::Result<()> {
    let Batch { version, command, at_ns, events } = batch;
    let mut insert = db.prepare_cached("INSERT INTO log VALUES (?, ?, ?, ?, ?)")?;
    insert.execute(params![plan, version, command.as_bytes(), at_ns, events]).map(drop)
}

pub(super) fn create(db: &Database, row: &PlanRow, first: &Batch) -> rusqlite::Result<PlanId> {
    let id = row.id.to_string();
    let Indexed { state, is_due, wake_ms } = row.into();
    let state = state.to_string();
    let mut add = db.prepare_cached(
        "INSERT INTO plans (id, scope, key, state, is_due, wake_ms, row) VALUES (?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT DO NOTHING",
    )?;
    let added =
        add.execute(params![id, row.scope, row.key, state, is_due, wake_ms, to_json(row)?])?;
    if added > 0 {
        let number = db.last_insert_rowid();
        insert_batch(db, number, first)?;
        if row.holder.is_some() {
            db.keep_row(number, row.clone());
        }
        return Ok(row.id);
    }
    let mut earlier =
        db.prepare_cached("SELECT row FROM plans WHERE id = ? OR (scope = ? AND key = ?)")?;
    earlier
        .query_row(params![id, row.scope, row.key], |found| Ok(found.get::<_, StoredRow>(0)?.0.id))
}

pub(super) fn row(db: &Database, id: PlanId) -> Answer<(i64, PlanRow)> {
    let found = db.prepare_cached(&ROW_BY_ID)?.query_row([id.to_string()], read_row);
    Ok(found.optional()?.ok_or_else(|| PlanRow::missing(id)))
}

fn read_row(found: &Row) -> rusqlite::Result<(i64, PlanRow)> {
    let StoredRow(mut row) = found.get(1)?;
    let logged: Option<i64> = found.get(2)?;
    row.version = row.version.max(logged.unwrap_or(0) as u64);
    Ok((found.get(0)?, row))
}

pub(super) fn list(db: &Database, filter: &Filter) -> rusqlite::Result<Vec<PlanRow>> {
    let rows = matching(db, filter, Purpose::List, Some)?;
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

/// Of the oldest rows that match, saves and returns those that `claim` takes.
pub(super) fn claim_next(
    db: &Database,
    filter: &Filter,
    claim: impl Fn(PlanRow) -> Option<PlanRow>,
) -> rusqlite::Result<Vec<PlanRow>> {
    if let Some(work) = &filter.work {
        db.prepare_cached("UPDATE plans SET is_due = 1, wake_ms = NULL WHERE wake_ms <= ?")?
            .execute([work.due_by.as_millisecond()])?;
    }
    let mut claimed = Vec::new();
    for (number, row) in matching(db, filter, Purpose::Claim, claim)? {
        save(db, number, &row)?;
        claimed.push(row);
    }
    Ok(claimed)
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// Newest first.
    List,
    /// Oldest first, once every plan whose time has come is marked as due.
    Claim,
}

/// The statement only narrows the search to an index. The filter itself says what matches.
fn matching(
    db: &Database,
    filter: &Filter,
    purpose: Purpose,
    take: impl Fn(PlanRow) -> Option<PlanRow>,
) -> rusqlite::Result<Vec<(i64, PlanRow)>> {
    let due_by = filter.work.as_ref().map(|work| work.due_by.as_millisecond().to_string());
    let (first, due_by) = match (purpose, due_by) {
        (Purpose::Claim, Some(_)) => ("is_due", None),
        (_, due_by) => ("true", due_by),
    };
    let order = if purpose == Purpose::List { "DESC" } else { "ASC" };
    let clauses = [
        (MAY_BE_NAMED, filter.id_part.clone().filter(|part| part.len() >= 4)),
        ("instr(id, ?)", filter.id_part.clone()),
        (MAY_BE_DUE, due_by),
        ("id < ?", filter.before.map(|id| id.to_string())),
        ("scope = ?", filter.scope.clone()),
        ("state = ?", filter.state.map(|state| state.to_string())),
    ];
    let given =
        clauses.into_iter().filter_map(|(clause, value)| Some((format!(" AND {clause}"), value?)));
    let (condition, values): (String, Vec<_>) = given.unzip();
    let mut select = db.prepare_cached(&format!(
        "SELECT {ROW} FROM plans WHERE {first}{condition} ORDER BY id {order}"
    ))?;
    let rows = select.query_map(params_from_iter(values), |found| {
        let (number, row) = read_row(found)?;
        if !filter.matches(&row) {
            return Ok(None);
        }
        Ok(take(row).map(|row| (number, row)))
    })?;
    rows.filter_map(Result::transpose).take(filter.limit.unwrap_or(usize::MAX)).collect()
}

pub(super) fn purge(db: &Database, lease: &Lease) -> Answer<()> {
    let Ok((number, row)) = row(db, lease.plan_id)? else { return Ok(Ok(())) };
    let allowed = row.check(lease);
    if allowed.is_ok() {
        db.take_row(row.id);
        db.execute("DELETE FROM log WHERE plan = ?", [number])?;
        db.execute("DELETE FROM inbox WHERE plan = ?", [number])?;
        db.execute("DELETE FROM plans WHERE number = ?", [number])?;
    }
    Ok(allowed)
}

/// The plan's version, and the batches that take its log from `after` up to that.
pub(super) fn load(db: &Database, id: PlanId, after: u64) -> Answer<(u64, Vec<Batch>)> {
    with_row(db, id, |number, row| {
        let mut select = db.prepare_cached(
            "SELECT version, command, at_ns, events FROM log
             WHERE plan = ? AND version > ? AND version <= ? ORDER BY version",
        )?;
        let batches = select.query_map(
            [number, after.min(row.version) as i64, row.version as i64],
            |found| {
                Ok(Batch {
                    version: found.get(0)?,
                    command: Uuid::from_bytes(found.get(1)?),
                    at_ns: found.get(2)?,
                    events: found.get(3)?,
                })
            },
        )?;
        Ok(Ok((row.version, batches.collect::<Result<_, _>>()?)))
    })
}

pub(super) fn update<T>(
    db: &Database,
    id: PlanId,
    change: impl FnOnce(&mut PlanRow) -> Result<T>,
) -> Answer<T> {
    with_row_to_change(db, id, |number, mut row| {
        let changed = change(&mut row);
        if changed.is_ok() {
            save(db, number, &row)?;
        }
        Ok(changed)
    })
}

/// The events of `append` are in `batch`.
pub(super) fn append(db: &Database, lease: &Lease, append: &Append, batch: &Batch) -> Answer<()> {
    with_row_to_change(db, lease.plan_id, |number, row| {
        append_to(db, number, row, lease, append, batch)
    })
}

fn append_to(
    db: &Database,
    number: i64,
    mut row: PlanRow,
    lease: &Lease,
    append: &Append,
    batch: &Batch,
) -> Answer<()> {
    let before = Indexed::from(&row);
    let changes_row = append.standing != row.standing
        || append.release
        || append.needs.is_some()
        || !append.handled.is_empty();
    if let Err(refusal) = row.append_up_to(batch.version as u64, lease, append) {
        let mut same =
            db.prepare_cached("SELECT 1 FROM log WHERE plan = ? AND version = ? AND command = ?")?;
        let is_repeat = same.exists(params![number, batch.version, batch.command.as_bytes()])?;
        return Ok(if is_repeat { Ok(()) } else { Err(refusal) });
    }
    remove_requests(db, number, &mut row, &append.handled)?;
    // Only what changes is written, since the row and each index are one more page to sync.
    if changes_row {
        save(db, number, &row)?;
    }
    if Indexed::from(&row) != before {
        save_indexed(db, number, &row)?;
    }
    if row.version > append.expected_version {
        insert_batch(db, number, batch)?;
    }
    if row.holder.is_some() {
        db.keep_row(number, row);
    }
    Ok(Ok(()))
}

pub(super) fn with_row<T>(
    db: &Database,
    id: PlanId,
    act: impl FnOnce(i64, PlanRow) -> Answer<T>,
) -> Answer<T> {
    match row(db, id)? {
        Ok((number, row)) => act(number, row),
        Err(missing) => Ok(Err(missing)),
    }
}

/// As [`with_row`], within a write, where a kept row is up to date.
pub(super) fn with_row_to_change<T>(
    db: &Database,
    id: PlanId,
    act: impl FnOnce(i64, PlanRow) -> Answer<T>,
) -> Answer<T> {
    match db.take_row(id) {
        Some((number, row)) => act(number, row),
        None => with_row(db, id, act),
    }
}

pub(super) fn save(db: &Database, number: i64, row: &PlanRow) -> rusqlite::Result<()> {
    db.take_row(row.id);
    db.prepare_cached("UPDATE plans SET row = ? WHERE number = ?")?
        .execute(params![to_json(row)?, number])
        .map(drop)
}

fn to_json(row: &PlanRow) -> rusqlite::Result<String> {
    serde_json::to_string(row)
        .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

struct StoredRow(PlanRow);

impl FromSql for StoredRow {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
