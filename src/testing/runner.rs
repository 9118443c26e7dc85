//! The thread that a harness's process lives on, so that a test may use any runtime, or none.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::mpsc,
};

use tokio::sync::oneshot;

use super::process::Process;

type Job = Box<dyn FnOnce(&mut Process) + Send>;

/// The thread ends when the last clone is dropped.
#[derive(Debug, Clone)]
pub(super) struct Runner(mpsc::Sender<Job>);

impl Runner {
    pub(super) fn start(mut process: Process) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::spawn(move || {
            for job in queue {
                job(&mut process);
            }
        });
        Self(jobs)
    }

    /// Has `job` done before any later one.
    pub(super) fn tell(&self, job: impl FnOnce(&mut Process) + Send + 'static) {
        _ = self.0.send(Box::new(job));
    }

    /// Gives the answer of `job`. If that panics, as on a failed assertion, so does this.
    pub(super) async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Process) -> T + Send + 'static,
    ) -> T {
        let (answer, answered) = oneshot::channel();
        self.tell(move |process| _ = answer.send(catch_unwind(AssertUnwindSafe(|| job(process)))));
        let answer = answered.await.expect("the harness's thread has stopped");
        answer.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
