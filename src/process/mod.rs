//! Runs a shell command so that nothing it starts outlives it, or planloom.

mod capture;
#[cfg(feature = "cli")]
mod detach;
pub(crate) mod gh;
#[cfg(feature = "cli")]
mod hangup;
pub(crate) mod missing;
mod program;
mod search;
mod tag;
#[cfg(test)]
mod tests;
#[cfg(feature = "cli")]
mod tmux;

use std::{
    ffi::OsString,
    fmt,
    fs::File,
    future::pending,
    io,
    os::unix::process::ExitStatusExt,
    path::{self, Path},
    pin::pin,
    process::Stdio,
    time::Duration,
};

use futures_util::future::maybe_done;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::Signal;
use tokio::{process::Command, time::timeout};
use tokio_util::sync::CancellationToken;

use self::{capture::Capture, tag::Mark};
#[cfg(feature = "cli")]
pub(crate) use self::{
    detach::{Detached, detach},
    hangup::ignores_hangup,
    tag::{own_tags, tag_variable},
    tmux::Tmux,
};
pub(crate) use self::{
    program::{find_program, output_of},
    tag::stop_tagged,
};
use crate::{
    engine::awake::sleep_awake,
    plan::{
        error::{Error, ErrorKind, Result},
        secrets::Secrets,
    },
    store::secrets::withheld_variables,
};

/// Becomes the command `$1`, reading the file `$2`, with the variable `$3`.
///
/// Its own stdin is a pipe from planloom. It leaves behind a watcher, which kills the group when
/// that pipe closes, and whose presence keeps the group's id from being reused. The watcher is
/// forked twice, so that a command which waits for all its children does not wait for it.
const WRAPPER: &str = r#"
exec 3<&0 <"$2"
(trap '' HUP TERM; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &)
export "$3"
exec /bin/sh -c -- "$1" sh 3<&-
"#;

/// The time between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);

/// How long to wait for the output's end, which a process that is out of reach can hold back.
const LAST_OUTPUT: Duration = Duration::from_millis(250);

/// What a git hook inherits, and what would point a command's git at the user's own repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// One run of a shell command, in a session of its own.
pub(crate) struct Shell<'a> {
    /// What `sh -c` is given.
    pub command: &'a str,
    /// Its working folder, and its `PWD`.
    pub dir: &'a Path,
    /// Variables on top of the inherited ones.
    pub env: Vec<(String, OsString)>,
    /// The file that it reads, if any.
    pub stdin: Option<&'a Path>,
    /// Where both its streams are appended. A long log keeps its start and its end.
    pub log: &'a Path,
    /// What is masked in all that is kept of its output.
    pub secrets: &'a Secrets,
    /// What [`stop_tagged`] finds its processes by. It starts with the plan's id.
    pub tag: &'a str,
    /// How long it may run, not counting time asleep.
    pub timeout: Option<Duration>,
    /// Stops it.
    pub cancel: &'a CancellationToken,
}

pub(crate) type Watch<'a> = &'a mut (dyn FnMut(Stream, &[u8]) + Send);

/// Which of a command's two streams some output came from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Stream {
    Out,
    Err,
}

/// What came of a [`Shell`].
#[derive(Debug)]
pub(crate) struct Finished {
    pub end: End,
    /// The last 64 KiB of its stdout.
    pub stdout: String,
    /// The last 8 KiB of both streams.
    pub output: String,
}

/// Why a command is no longer running. It reads as the end of "the command …".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Cancelled,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

impl Shell<'_> {
    /// Runs it to its end, then stops whatever it left running. Dropping the future kills it all.
    pub(crate) async fn run(self) -> Result<Finished> {
        self.run_watched(&mut |_, _| {}).await
    }

    /// Like [`run`](Self::run), and shows `watch` all the output as it came, secrets included.
    pub(crate) async fn run_watched(self, watch: Watch<'_>) -> Result<Finished> {
        let mut capture =
            Capture::open(self.log, self.secrets.clone()).map_err(Error::io("write", self.log))?;
        if self.cancel.is_cancelled() {
            return Ok(capture.finish(End::Cancelled));
        }
        let mut mark = Mark::new(self.tag);
        let mut group = self.spawn(&mark)?;
        let _lifeline = group.stdin().take();
        let (stdout, stderr) = (group.stdout().take(), group.stderr().take());
        let end = {
            let mut copying = pin!(maybe_done(capture.copy(stdout, stderr, watch)));
            let mut running = pin!(async {
                let end = self.wait(&mut *group).await;
                stop(&mut *group, &mut mark).await;
                end
            });
            let end = tokio::select! {
                end = &mut running => end,
                () = &mut copying => running.await,
            };
            _ = timeout(LAST_OUTPUT, copying).await;
            end.map_err(Error::io("wait for a command in", self.dir))?
        };
        capture.check().map_err(Error::io("write", self.log))?;
        Ok(capture.finish(end))
    }

    fn spawn(&self, mark: &Mark) -> Result<Box<dyn ChildWrapper>> {
        let dir = path::absolute(self.dir).map_err(Error::io("find", self.dir))?;
        let stdin = self.stdin.unwrap_or(Path::new("/dev/null"));
        // Left to the wrapper, a missing file would look like the command's own failure.
        let stdin = File::open(stdin)
            .and_then(|_| path::absolute(stdin))
            .map_err(Error::io("read", stdin))?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WRAPPER, "sh", self.command]).arg(stdin).arg(mark.variable());
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        for name in withheld_variables() {
            command.env_remove(name);
        }
        command.current_dir(&dir).env("PWD", &dir).envs(self.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        CommandWrap::from(command).wrap(ProcessSession).spawn().map_err(|cause| {
            match cause.kind() {
                io::ErrorKind::ArgumentListTooLong | io::ErrorKind::InvalidInput => {
                    Error::caused(ErrorKind::Validation, "cannot pass the command to sh", cause)
                        .with_hint("put the command in a script, and run that")
                }
                _ => Error::io("run a command in", &dir)(cause),
            }
        })
    }

    async fn wait(&self, group: &mut dyn ChildWrapper) -> io::Result<End> {
        let deadline = async {
            match self.timeout {
                Some(limit) => sleep_awake(limit).await,
                None => pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Ok(End::Cancelled),
            status = group.inner_mut().wait() => status.map(|status| match status.signal() {
                Some(signal) => End::Signalled(signal),
                None => End::Exited(status.code().unwrap_or(-1)),
            }),
            () = deadline => Ok(End::TimedOut),
        }
    }
}

/// Ends the group, and the processes that left it. A signal fails only when nobody is left to get it.
async fn stop(group: &mut dyn ChildWrapper, mark: &mut Mark) {
    _ = group.signal(Signal::TERM.as_raw());
    let leader = timeout(GRACE, group.inner_mut().wait());
    _ = tokio::join!(leader, mark.stop());
    _ = group.start_kill();
    _ = timeout(GRACE, group.wait()).await;
}
