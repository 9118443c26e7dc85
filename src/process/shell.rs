//! Runs a shell command so that nothing it starts outlives it, or planloom.

use std::{
    ffi::OsString,
    fs::{self, File},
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

use super::{
    capture::Capture,
    confinement::{Confinement, Launch},
    output::{End, Finished, Watch},
    tag::{GRACE, ProcessTag},
    variables::REPOSITORY_VARIABLES,
};
use crate::{
    actor::tool::SIGNAL_VARIABLE,
    engine::awake::sleep_awake,
    plan::{
        error::{Error, ErrorKind, Result},
        secrets::Secrets,
        text::excerpt,
    },
    store::secrets::{inherited, withheld_variables},
};

/// A script that execs its arguments from the third on, with the file `$1` as stdin and the variable `$2` set.
///
/// Its own stdin is a pipe from planloom. It leaves behind a watcher, which kills the group when
/// that pipe closes, and whose presence keeps the group's id from being reused. The watcher is
/// forked twice, so that a command which waits for all its children does not wait for it.
const WRAPPER: &str = r#"
exec 3<&0 <"$1"
(trap '' HUP TERM; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &)
export "$2"
shift 2
exec "$@" 3<&-
"#;

/// How long to wait for the end of the output. A process that escaped may keep the pipes open.
const LAST_OUTPUT: Duration = Duration::from_millis(250);

/// How long a sandbox may take to start. A wrapper may have an image to fetch.
const START_TIMEOUT: Duration = Duration::from_secs(300);

/// One run of a shell command, in a session of its own.
pub(crate) struct Shell<'a> {
    /// What `sh -c` is given.
    pub command: &'a str,
    /// Its working folder, and its `PWD`.
    pub dir: &'a Path,
    /// Variables on top of the inherited ones.
    pub env: Vec<(String, OsString)>,
    /// Its sandbox, if the plan has one.
    pub confinement: Option<Confinement>,
    /// The file that it reads, if any.
    pub stdin: Option<&'a Path>,
    /// Where both its streams are appended. A long log keeps its start and its end.
    pub log: &'a Path,
    /// What is masked in all that is kept of its output.
    pub secrets: &'a Secrets,
    /// What [`stop_tagged`](super::stop_tagged) finds its processes by. It starts with the plan's id.
    pub tag: &'a str,
    /// How long it may run, not counting time asleep.
    pub timeout: Option<Duration>,
    /// Stops it.
    pub cancel: &'a CancellationToken,
}

impl Shell<'_> {
    /// Runs it to its end, then stops whatever it left running. Dropping the future kills it all.
    pub(crate) async fn run(self) -> Result<Finished> {
        self.run_watched(&mut |_, _| {}).await
    }

    /// Like [`run`](Self::run), and shows `watch` all the output as it came, secrets included.
    pub(crate) async fn run_watched(self, watch: Watch<'_>) -> Result<Finished> {
        let finished = self.run_once(watch).await?;
        // A sandbox that did not start looks like a command that failed, and must not be blamed on it.
        if let Some(confinement) = &self.confinement
            && matches!(finished.end, End::Exited(code) if code != 0)
        {
            check_confinement(confinement, self.tag, self.cancel).await?;
        }
        Ok(Finished { was_confined: self.confinement.is_some(), ..finished })
    }

    async fn run_once(&self, watch: Watch<'_>) -> Result<Finished> {
        let mut capture =
            Capture::open(self.log, self.secrets.clone()).map_err(Error::io("write", self.log))?;
        if self.cancel.is_cancelled() {
            return Ok(capture.finish(End::Cancelled));
        }
        let mut tag = ProcessTag::new(self.tag);
        let mut group = self.spawn(&tag)?;
        // Held until this returns or is dropped. The watcher in `WRAPPER` kills the group when it closes.
        let _watcher_pipe = group.stdin().take();
        let stdout = group.stdout().take();
        let stderr = group.stderr().take();
        let end = {
            let mut copying = pin!(maybe_done(capture.copy(stdout, stderr, watch)));
            let mut running = pin!(async {
                let end = self.wait(&mut *group).await;
                stop(&mut *group, &mut tag).await;
                end
            });
            let end = tokio::select! {
                end = &mut running => end,
                () = &mut copying => running.await,
            };
            _ = timeout(LAST_OUTPUT, copying).await;
            end.map_err(Error::io("wait for a command in", self.dir))?
        };
        capture.flush().map_err(Error::io("write", self.log))?;
        Ok(capture.finish(end))
    }

    fn spawn(&self, tag: &ProcessTag) -> Result<Box<dyn ChildWrapper>> {
        let dir = path::absolute(self.dir).map_err(Error::io("find", self.dir))?;
        let stdin = self.stdin.unwrap_or(Path::new("/dev/null"));
        // Left to the wrapper, a missing file would look like the command's own failure.
        let stdin = File::open(stdin)
            .and_then(|_| path::absolute(stdin))
            .map_err(Error::io("read", stdin))?;
        let launch = Launch::new(self.confinement.as_ref(), self.command, &dir, self.env.clone())?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WRAPPER, "sh"]).arg(stdin).arg(tag.variable()).args(launch.words);
        for name in REPOSITORY_VARIABLES.into_iter().chain(launch.hidden_variables) {
            command.env_remove(name);
        }
        for name in withheld_variables() {
            command.env_remove(name);
        }
        // If a step started this process, its signal is not that of the steps here.
        command.env_remove(SIGNAL_VARIABLE);
        command.current_dir(&dir).env("PWD", &dir).envs(launch.variables);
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

/// Fails unless a command can run under `confinement`, and write in its workspace.
pub(crate) async fn check_confinement(
    confinement: &Confinement,
    tag: &str,
    cancel: &CancellationToken,
) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
    let scratch = scratch.path().canonicalize().map_err(Error::io("find", scratch.path()))?;
    let workspace = scratch.join("work");
    fs::create_dir(&workspace).map_err(Error::io("create", &workspace))?;
    let shell = Shell {
        command: ": > started",
        dir: &workspace,
        env: Vec::new(),
        confinement: Some(confinement.clone().in_workspace(&workspace)),
        stdin: None,
        log: &scratch.join("log"),
        secrets: &Secrets::among(inherited()),
        tag,
        timeout: Some(START_TIMEOUT),
        cancel,
    };
    let finished = shell.run_once(&mut |_, _| {}).await?;
    let said = excerpt(finished.output.trim().lines().last().unwrap_or_default());
    match finished.end {
        End::Cancelled => Ok(()),
        End::Exited(0) if workspace.join("started").exists() => Ok(()),
        End::Exited(0) => Err(confinement.refusal("it exited with code 0, and wrote no file")),
        end if said.is_empty() => Err(confinement.refusal(&format!("it {end}"))),
        _ => Err(confinement.refusal(&said)),
    }
}

/// Ends the group, and the processes that left it. A signal fails only when nobody is left to get it.
async fn stop(group: &mut dyn ChildWrapper, tag: &mut ProcessTag) {
    _ = group.signal(Signal::TERM.as_raw());
    let leader = timeout(GRACE, group.inner_mut().wait());
    _ = tokio::join!(leader, tag.stop());
    _ = group.start_kill();
    _ = timeout(GRACE, group.wait()).await;
}
