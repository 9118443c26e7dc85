//! The tables, and the statements on them.

use jiff::Timestamp;
use rusqlite::{
    Connection, OptionalExtension, params,
    types::{FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use uuid::Uuid;

use super::writer::Answer;
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    parts::store::{Append, Filter, Lease, PlanRow},
    rules::lifecycle::{Event, Recorded},
};

/// `log` has a row for each append, in the order written, so a group of appends fills the same few pages.
pub(super) const SCHEMA: &str = "
    CREATE TABLE plans (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, row TEXT NOT NULL) STRICT;
    CREATE TABLE log (
        plan INTEGER NOT NULL,
        version INTEGER NOT NULL,
        command BLOB NOT NULL,
        at_ns INTEGER NOT NULL,
        events TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX log_by_plan ON log (plan, version);
";

/// One append, as the log keeps it. It is encoded and decoded away from the writer's thread.
pub(super) struct Batch {
    /// The number of its last event.
    version: i64,
    command: [u8; 16],
    at_ns: i64,
    events: String,
}

impl Batch {
    pub(super) fn encode(append: &Append) -> Result<Self> {
        let events = serde_json::to_string(&append.events)
            .map_err(|cause| Error::caused(ErrorKind::Store, "cannot encode an event", cause))?;
        let (version, at_ns) = (append.version() as i64, append.at.as_nanosecond() as i64);
        Ok(Self { version, command: Uuid::into_bytes(append.command_id), at_ns, events })
    }

    pub(super) fn decode(self) -> serde_json::Result<impl Iterator<Item = Recorded>> {
        let events: Vec<Event> = serde_json::from_str(&self.events)?;
        let at = Timestamp::from_nanosecond(self.at_ns.into()).unwrap_or_default();
        Ok(Recorded::batch((self.version as u64).saturating_sub(events.len() as u64), at, events))
    }

    fn insert(&self, db: &Connection, plan: i64) -> rusqlite::Result<()> {
        let mut insert = db.prepare_cached("INSERT INTO log VALUES (?, ?, ?, ?, ?)")?;
        insert.execute(params![plan, self.version, self.command, self.at_ns, self.events]).map(drop)
    }
}

pub(super) fn create(db: &Connection, row: &PlanRow, first: &Batch) -> rusqlite::Result<()> {
    let mut insert =
        db.prepare_cached("INSERT INTO plans (id, row) VALUES (?, ?) ON CONFLICT DO NOTHING")?;
    match insert.execute(params![row.id.to_string(), to_json(row)?])? {
        0 => Ok(()),
        _ => first.insert(db, db.last_insert_rowid()),
    }
}

pub(super) fn row(db: &Connection, id: PlanId) -> Answer<(i64, PlanRow)> {
    let mut select = db.prepare_cached("SELECT number, row FROM plans WHERE id = ?")?;
    let found = select
        .query_row([id.to_string()], |found| Ok((found.get(0)?, found.get::<_, StoredRow>(1)?.0)));
    Ok(found.optional()?.ok_or_else(|| PlanRow::missing(id)))
}

pub(super) fn list(db: &Connection, filter: &Filter) -> rusqlite::Result<Vec<PlanRow>> {
    let mut select = db.prepare_cached(
        "SELECT row FROM plans
         WHERE id < ?1 AND (?2 IS NULL OR ?2 IN (substr(id, 1, length(?2)), substr(id, -length(?2))))
         ORDER BY id DESC LIMIT ?3",
    )?;
    let before = filter.before.map_or_else(|| "~".to_owned(), |id| id.to_string());
    let limit = filter.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1);
    select
        .query_map(params![before, filter.id_part, limit], |found| {
            Ok(found.get::<_, StoredRow>(0)?.0)
        })?
        .collect()
}

/// The plan's version, and the batches that take its log from `after` up to that.
pub(super) fn load(db: &Connection, id: PlanId, after: u64) -> Answer<(u64, Vec<Batch>)> {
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
                    command: found.get(1)?,
                    at_ns: found.get(2)?,
                    events: found.get(3)?,
                })
            },
        )?;
        Ok(Ok((row.version, batches.collect::<Result<_, _>>()?)))
    })
}

pub(super) fn update<T>(
    db: &Connection,
    id: PlanId,
    change: impl FnOnce(&mut PlanRow) -> Result<T>,
) -> Answer<T> {
    with_row(db, id, |number, mut row| {
        let changed = change(&mut row);
        if changed.is_ok() {
            save(db, number, &row)?;
        }
        Ok(changed)
    })
}

pub(super) fn append(db: &Connection, lease: &Lease, append: &Append, batch: &Batch) -> Answer<()> {
    with_row(db, lease.plan_id, |number, mut row| {
        if let Err(refusal) = row.append(lease, append) {
            let mut same = db.prepare_cached(
                "SELECT 1 FROM log WHERE plan = ? AND version = ? AND command = ?",
            )?;
            let is_repeat = same.exists(params![number, batch.version, batch.command])?;
            return Ok(if is_repeat { Ok(()) } else { Err(refusal) });
        }
        save(db, number, &row)?;
        batch.insert(db, number).map(Ok)
    })
}

fn with_row<T>(
    db: &Connection,
    id: PlanId,
    act: impl FnOnce(i64, PlanRow) -> Answer<T>,
) -> Answer<T> {
    row(db, id)?.map_or_else(|missing| Ok(Err(missing)), |(number, row)| act(number, row))
}

fn save(db: &Connection, number: i64, row: &PlanRow) -> rusqlite::Result<()> {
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
