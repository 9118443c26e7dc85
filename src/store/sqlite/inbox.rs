//! The statements on the plans' inboxes.

use rusqlite::params;
use uuid::Uuid;

use super::{
    database::Database,
    tables::{remove_requests, save, save_indexed, with_row, with_row_to_change},
    writer::Answer,
};
use crate::plan::id::PlanId;

pub(super) fn send(db: &Database, plan: PlanId, id: Uuid, request: &str) -> Answer<()> {
    with_row_to_change(db, plan, |number, mut row| {
        let mut insert = db.prepare_cached(
            "INSERT INTO inbox (plan, id, request) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        )?;
        row.requests += insert.execute(params![number, id.as_bytes(), request])? as u64;
        save(db, number, &row)?;
        save_indexed(db, number, &row).map(Ok)
    })
}

pub(super) fn list(db: &Database, plan: PlanId) -> Answer<Vec<(Uuid, String)>> {
    with_row(db, plan, |number, _| {
        let mut select =
            db.prepare_cached("SELECT id, request FROM inbox WHERE plan = ? ORDER BY number")?;
        let requests =
            select.query_map([number], |it| Ok((Uuid::from_bytes(it.get(0)?), it.get(1)?)))?;
        Ok(Ok(requests.collect::<Result<_, _>>()?))
    })
}

pub(super) fn withdraw(db: &Database, plan: PlanId, id: Uuid) -> Answer<()> {
    with_row_to_change(db, plan, |number, mut row| {
        remove_requests(db, number, &mut row, &[id])?;
        save(db, number, &row)?;
        save_indexed(db, number, &row).map(Ok)
    })
}
