//! What a repository keeps beside its plans, and no [`Store`](crate::Store) need know of.

use std::sync::Arc;

use rusqlite::Connection;

use crate::{
    Repository, Result,
    store::sqlite::{
        file::{self, Kind},
        writer::Writer,
    },
};

/// The application id spells "plnb".
const KIND: Kind = Kind { application_id: 0x706c_6e62, scripts: &[include_str!("database.sql")] };

/// Sessions, their inboxes and the issue cache, in an SQLite file of their own.
#[derive(Debug, Clone)]
pub(crate) struct LocalDatabase(Arc<Writer>);

impl LocalDatabase {
    pub(crate) fn of(repository: &Repository) -> Result<Self> {
        let path = repository.common_dir().join("planloom/notebook.db");
        let connection = file::open(&path, &KIND)?;
        Ok(Self(Arc::new(Writer::start(&path, connection)?)))
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.0.read(|db| work(db).map(Ok)).await
    }

    /// Runs `work` in a transaction, and returns once that is on disk.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.0.write(|db| work(db).map(Ok)).await
    }
}
