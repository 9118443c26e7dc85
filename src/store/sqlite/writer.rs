//! The one thread that talks to SQLite. It commits whatever is waiting as a group.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::file::failure;
use crate::plan::error::{Error, ErrorKind, Result};

// Waking two threads can cost as much as a sync on a fast disk. So a caller that is alone stays awake
// for its answer, and the writer for its next job, for this long at most.
const CALLER_SPINS_FOR: Duration = Duration::from_micros(500);
const WRITER_SPINS_FOR: Duration = Duration::from_micros(100);

/// The outer error is SQLite's, and undoes the whole group. The inner is a refusal, made before any write.
pub(crate) type Answer<T> = rusqlite::Result<Result<T>>;

/// Runs some statements, and returns a reply to send to the caller once they are committed.
type Work = Box<dyn FnOnce(&Connection) -> rusqlite::Result<Reply> + Send>;
type Reply = Box<dyn FnOnce() + Send>;

struct Job {
    writes: bool,
    work: Work,
    failed: oneshot::Sender<Error>,
}

#[derive(Debug)]
pub(crate) struct Writer {
    path: PathBuf,
    running: Option<(mpsc::Sender<Job>, JoinHandle<()>)>,
    /// Each waiting caller holds a clone, so they can be counted.
    callers: Arc<()>,
}

impl Writer {
    pub(crate) fn start(path: &Path, db: Connection) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let own_path = path.to_owned();
        let thread = thread::Builder::new()
            .name("planloom-sqlite".into())
            .spawn(move || serve(&own_path, &db, &queue));
        Ok(Self {
            path: path.to_owned(),
            callers: Arc::default(),
            running: Some((jobs, thread.map_err(Error::io("start a writer for", path))?)),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(false, work).await
    }

    /// Returns once the group that `work` joined is on disk.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(true, work).await
    }

    async fn submit<T: Send + 'static>(
        &self,
        writes: bool,
        work: impl FnOnce(&Connection) -> Answer<T> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let (failed, failure) = oneshot::channel();
        let work: Work = Box::new(|db| {
            let value = work(db)?;
            let reply: Reply = Box::new(|| drop(answer.send(value)));
            Ok(reply)
        });
        if let Some((jobs, _)) = &self.running {
            _ = jobs.send(Job { writes, work, failed });
        }
        let callers = Arc::clone(&self.callers);
        let sent = Instant::now();
        // The writer holds one clone, and this caller the other.
        let is_alone = || Arc::strong_count(&callers) == 2;
        while answered.is_empty() && is_alone() && sent.elapsed() < CALLER_SPINS_FOR {
            // The writer may need this core, and other tasks this thread.
            thread::yield_now();
            tokio::task::yield_now().await;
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

fn serve(path: &Path, db: &Connection, queue: &mpsc::Receiver<Job>) {
    while let Some(first) = next_job(queue) {
        let mut group = Vec::new();
        for Job { writes, work, failed } in std::iter::once(first).chain(queue.try_iter()) {
            if writes {
                group.push((work, failed));
                continue;
            }
            // Reads run between transactions, so they see only what is durable.
            match work(db) {
                Ok(reply) => reply(),
                Err(cause) => _ = failed.send(failure(path, &cause)),
            }
        }
        let (works, failed): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        match commit(db, works) {
            Ok(replies) => {
                for reply in replies {
                    reply();
                }
            }
            Err(cause) => {
                // SQLite has rolled back by itself after some errors, and then this fails harmlessly.
                _ = db.execute_batch("ROLLBACK");
                for caller in failed {
                    _ = caller.send(failure(path, &cause));
                }
            }
        }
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

fn commit(db: &Connection, works: Vec<Work>) -> rusqlite::Result<Vec<Reply>> {
    if works.is_empty() {
        return Ok(Vec::new());
    }
    db.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
    let replies = works.into_iter().map(|work| work(db)).collect::<Result<_, _>>()?;
    db.prepare_cached("COMMIT")?.execute([])?;
    Ok(replies)
}
