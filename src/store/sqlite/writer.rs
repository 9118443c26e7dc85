//! The one thread that talks to SQLite. It commits whatever is waiting as a group.

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::{
    database::Database,
    file::{failure, lengthen_journal},
};
use crate::plan::error::{Error, ErrorKind, Result};

/// Waking a thread can cost as much as a sync on a fast disk, so the writer stays awake for its next job this long.
const WRITER_SPINS_FOR: Duration = Duration::from_micros(100);

/// After this many commits the store counts as busy, and its journal is worth writing out in full.
const COMMITS_OF_A_BUSY_STORE: u64 = 16;

/// The outer error is SQLite's, and undoes the whole group. The inner is a refusal, made before any write.
pub(crate) type Answer<T> = rusqlite::Result<Result<T>>;

/// Runs some statements, and returns a reply to send to the caller once they are committed.
type Work = Box<dyn FnOnce(&Database) -> rusqlite::Result<Reply> + Send>;
type Reply = Box<dyn FnOnce() + Send>;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    /// It need not be synced: a power cut that undoes a lease also ends every process that uses the file.
    WriteLease,
    Write,
}

struct Job {
    access: Access,
    work: Work,
    failed: oneshot::Sender<Error>,
}

#[derive(Debug)]
pub(crate) struct Writer {
    path: PathBuf,
    running: Option<(mpsc::Sender<Job>, JoinHandle<()>)>,
}

impl Writer {
    pub(crate) fn start(path: &Path, db: Connection) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let own_path = path.to_owned();
        let thread = thread::Builder::new()
            .name("planloom-sqlite".into())
            .spawn(move || serve(&own_path, &Database::new(db), &queue));
        Ok(Self {
            path: path.to_owned(),
            running: Some((jobs, thread.map_err(Error::io("start a writer for", path))?)),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(Access::Read, work).await
    }

    /// Returns once the group that `work` joined is on disk.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(Access::Write, work).await
    }

    /// As [`Self::write`], for `work` that changes only leases. It reaches the disk with the next write.
    pub(super) async fn write_lease<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(Access::WriteLease, work).await
    }

    async fn submit<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&Database) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let (failed, failure) = oneshot::channel();
        let work: Work = Box::new(|db| {
            let value = work(db)?;
            let reply: Reply = Box::new(|| drop(answer.send(value)));
            Ok(reply)
        });
        if let Some((jobs, _)) = &self.running {
            _ = jobs.send(Job { access, work, failed });
        }
        match answered.await {
            Ok(answer) => answer,
            Err(_) => Err(failure.await.unwrap_or_else(|_| {
                Error::new(ErrorKind::Store, "the store's thread has stopped")
            })),
        }
    }
}

impl Drop for Writer {
    /// Waits for the connection to close, which folds the journal into the file.
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}

fn serve(path: &Path, db: &Database, queue: &mpsc::Receiver<Job>) {
    let mut commits = 0;
    let mut syncing = Syncing { is_on: true };
    while let Some(first) = next_job(queue) {
        let mut group = Vec::new();
        let mut needs_sync = false;
        for Job { access, work, failed } in std::iter::once(first).chain(queue.try_iter()) {
            if access != Access::Read {
                needs_sync |= access == Access::Write;
                group.push((work, failed));
                continue;
            }
            // Reads run between transactions, so they see only what is durable.
            match syncing.set(db, true).and_then(|()| db.read(|| work(db))) {
                Ok(reply) => reply(),
                Err(cause) => _ = failed.send(failure(path, &cause)),
            }
        }
        if group.is_empty() {
            continue;
        }
        commits += 1;
        if commits == COMMITS_OF_A_BUSY_STORE
            && let Err(error) = lengthen_journal(path, db)
        {
            tracing::debug!(%error, "the journal is left to grow by itself");
        }
        let (works, failed): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        match syncing.set(db, needs_sync).and_then(|()| commit(db, works)) {
            Ok(replies) => {
                for reply in replies {
                    reply();
                }
            }
            Err(cause) => {
                for caller in failed {
                    _ = caller.send(failure(path, &cause));
                }
            }
        }
    }
}

/// Whether the connection syncs its commits.
struct Syncing {
    is_on: bool,
}

impl Syncing {
    fn set(&mut self, db: &Connection, is_on: bool) -> rusqlite::Result<()> {
        if self.is_on != is_on {
            db.pragma_update(None, "synchronous", if is_on { "FULL" } else { "NORMAL" })?;
            self.is_on = is_on;
        }
        Ok(())
    }
}

fn next_job(queue: &mpsc::Receiver<Job>) -> Option<Job> {
    let idle_since = Instant::now();
    while idle_since.elapsed() < WRITER_SPINS_FOR {
        match queue.try_recv() {
            Ok(job) => return Some(job),
            Err(_) => thread::yield_now(),
        }
    }
    queue.recv().ok()
}

fn commit(db: &Database, works: Vec<Work>) -> rusqlite::Result<Vec<Reply>> {
    db.write(|| works.into_iter().map(|work| work(db)).collect())
}
