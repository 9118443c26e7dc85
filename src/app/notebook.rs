//! What a repository keeps beside its plans, and no [`Store`](crate::Store) need know of.

use std::sync::Arc;

use rusqlite::Connection;

use crate::{
    git::repository::Repository,
    plan::error::Result,
    store::sqlite::{
        file::{self, Kind},
        writer::Writer,
    },
};

/// "plnb", and its tables.
const NOTEBOOK: Kind = Kind { application_id: 0x706c_6e62, schema: include_str!("notebook.sql") };

/// Sessions, their inboxes and the issue cache, in a file of their own. Each has its statements beside its rules.
#[derive(Debug, Clone)]
pub(crate) struct Notebook(Arc<Writer>);

impl Notebook {
    pub(crate) fn of(repository: &Repository) -> Result<Self> {
        let path = repository.common_dir().join("planloom/notebook.db");
        Ok(Self(Arc::new(Writer::start(&path, file::open(&path, &NOTEBOOK)?)?)))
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
