//! A connection, and the rows that it need not read again.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    ops::Deref,
};

use rusqlite::Connection;

use crate::{plan::id::PlanId, store::PlanRow};

/// Reading and parsing a plan's row costs more than the rest of an append. So each append keeps the row for the next.
pub(crate) struct Database {
    connection: Connection,
    /// The rows of plans under lease, each with its number in the table.
    kept_rows: RefCell<HashMap<PlanId, (i64, PlanRow)>>,
    /// SQLite changes this whenever another connection commits.
    data_version: Cell<i64>,
}

impl Database {
    pub(super) fn new(connection: Connection) -> Self {
        Self { connection, kept_rows: RefCell::default(), data_version: Cell::new(0) }
    }

    /// Runs `work` on the file as it is at one moment, whatever other connections write meanwhile.
    pub(super) fn read<T>(
        &self,
        work: impl FnOnce() -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let _snapshot = self.unchecked_transaction()?;
        work()
    }

    /// Runs `work` in a transaction, which no other connection can write during.
    pub(super) fn write<T>(
        &self,
        work: impl FnOnce() -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let written = self.begin().and_then(|()| work()).and_then(|value| {
            self.prepare_cached("COMMIT")?.execute([])?;
            Ok(value)
        });
        if written.is_err() {
            self.kept_rows.take();
            // SQLite has rolled back by itself after some errors, and then this fails harmlessly.
            _ = self.execute_batch("ROLLBACK");
        }
        written
    }

    fn begin(&self) -> rusqlite::Result<()> {
        self.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        let mut ask = self.prepare_cached("PRAGMA data_version")?;
        let version = ask.query_row([], |row| row.get(0))?;
        if self.data_version.replace(version) != version {
            self.kept_rows.take();
        }
        Ok(())
    }

    /// Keeps a row as it stands in the table. Whoever changes or deletes the row must take it out.
    pub(super) fn keep_row(&self, number: i64, row: PlanRow) {
        self.kept_rows.borrow_mut().insert(row.id, (number, row));
    }

    /// Takes the kept row of the plan `id` out. It is up to date only within [`Self::write`].
    pub(super) fn take_row(&self, id: PlanId) -> Option<(i64, PlanRow)> {
        self.kept_rows.borrow_mut().remove(&id)
    }
}

impl Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;
    use crate::{
        lifecycle::Plan,
        plan::record::PlanSpec,
        store::{Append, Standing},
    };

    /// Keeps a row, lets `meanwhile` happen, and says whether the next write finds the row.
    fn is_still_kept(meanwhile: impl FnOnce(&Database, &Connection)) -> bool {
        let file = tempfile::NamedTempFile::new().unwrap();
        let db = Database::new(Connection::open(file.path()).unwrap());
        let other = Connection::open(file.path()).unwrap();
        let plan = Plan::new(Uuid::now_v7().into(), PlanSpec::default().into());
        let first = Append::new(0, jiff::Timestamp::now(), Vec::new(), Standing::from(&plan));
        let row = PlanRow::new(plan.id(), &PlanSpec::default().into(), &first);
        db.write(|| db.execute("CREATE TABLE plans (row)", []).map(|_| db.keep_row(1, row)))
            .unwrap();
        meanwhile(&db, &other);
        db.write(|| Ok(db.take_row(plan.id()))).unwrap().is_some()
    }

    #[test]
    fn a_read_does_not_see_what_another_connection_writes_during_it() {
        let folder = tempfile::tempdir().unwrap();
        let other = Connection::open(folder.path().join("db")).unwrap();
        other.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE plans (row)").unwrap();
        let db = Database::new(Connection::open(folder.path().join("db")).unwrap());
        let count = || db.query_row("SELECT count(*) FROM plans", [], |row| row.get::<_, i64>(0));
        let counts = db.read(|| {
            let before = count()?;
            other.execute_batch("INSERT INTO plans VALUES (1)")?;
            Ok((before, count()?))
        });
        assert_eq!(counts.unwrap(), (0, 0));
        assert_eq!(count().unwrap(), 1);
    }

    #[test]
    fn a_row_is_kept_until_another_connection_writes_or_a_write_fails() {
        const WRITE: &str = "INSERT INTO plans VALUES (1)";
        assert!(is_still_kept(|db, _| db.write(|| db.execute_batch(WRITE)).unwrap()));
        assert!(!is_still_kept(|_, other| other.execute_batch(WRITE).unwrap()));
        assert!(!is_still_kept(|db, _| assert!(db.write(|| db.execute_batch("wrong")).is_err())));
    }
}
