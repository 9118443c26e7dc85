//! The one builder of git commands.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
    process::{ExitStatus, Stdio},
};

use process_wrap::tokio::{CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{io::AsyncReadExt, process::Command};

use crate::{
    plan::error::{Error, ErrorKind, Result},
    process::REPOSITORY_VARIABLES,
};

/// Variables that would change what git prints.
const OUTPUT_VARIABLES: &[&str] = &["GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF"];

/// Variables that would change which files a pathspec names.
const PATHSPEC_VARIABLES: &[&str] =
    &["GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS"];

const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    // The monitor is a hook or a daemon, and knows only the user's own checkout.
    "core.fsmonitor=false",
    // By default git syncs neither, and the record would outlive what it names.
    "core.fsync=loose-object,reference",
    "core.fsyncMethod=fsync",
    // Two steps with the same output pin it at the same time.
    "core.filesRefLockTimeout=10000",
    "reftable.lockTimeout=10000",
    "i18n.commitEncoding=UTF-8",
    "submodule.recurse=false",
];

/// One run of git. Dropping its future stops it, unless it is [`uninterruptible`](Self::lasting).
pub(crate) struct Git<'a> {
    command: Command,
    verb: &'static str,
    input: Option<&'a [u8]>,
    lock: Option<&'a File>,
    uninterruptible: bool,
    no_terminal: bool,
}

impl<'a> Git<'a> {
    /// Git in `folder`. Settings come next, then the [`verb`](Self::verb), then its arguments.
    pub(super) fn at(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.arg("--no-pager").arg("-C").arg(folder);
        command.envs([("LC_ALL", "C"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0")]);
        for name in REPOSITORY_VARIABLES.iter().chain(OUTPUT_VARIABLES).chain(PATHSPEC_VARIABLES) {
            command.env_remove(name);
        }
        Self {
            command,
            verb: "",
            input: None,
            lock: None,
            uninterruptible: false,
            no_terminal: false,
        }
        .settings(SETTINGS)
    }

    /// Git on the objects and refs of a repository that planloom has just made.
    pub(crate) fn in_git_dir(git_dir: &Path) -> Self {
        Self::at(git_dir).arg("--git-dir").arg(git_dir)
    }

    /// Overrides the user's configuration, with `name=value` pairs.
    pub(crate) fn settings(self, settings: &[&str]) -> Self {
        settings.iter().fold(self, |git, setting| git.arg("-c").arg(setting))
    }

    /// The subcommand and its fixed options, separated by spaces.
    pub(crate) fn subcommand(mut self, words: &'static str) -> Self {
        self.command.args(words.split(' '));
        Self { verb: words.split(' ').next().unwrap_or(words), ..self }
    }

    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    /// The last arguments, which are never read as options.
    pub(crate) fn names<const N: usize>(mut self, names: [&str; N]) -> Self {
        self.command.arg("--end-of-options").args(names);
        self
    }

    /// The last arguments, which limit the command to some paths.
    pub(crate) fn pathspecs(mut self, pathspecs: &[OsString]) -> Self {
        self.command.arg("--").args(pathspecs);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn input(self, input: &'a [u8]) -> Self {
        Self { input: Some(input), ..self }
    }

    /// Has git inherit `lock`, which then stays held until git ends, even if planloom is killed.
    ///
    /// The lock is passed as stdin. If there is input it is passed as stdout, and no output is read.
    pub(crate) fn holding(self, lock: &'a File) -> Self {
        Self { lock: Some(lock), ..self }
    }

    /// Undoes [`Self::holding`], for a call that writes nothing and has both input and output.
    pub(crate) fn only_reading(self) -> Self {
        Self { lock: None, ..self }
    }

    /// Gives git its own session, where a passphrase prompt fails instead of hanging unseen.
    pub(crate) fn no_terminal(self) -> Self {
        Self { no_terminal: true, ..self }
    }

    /// Lets git finish whatever becomes of planloom.
    pub(crate) fn uninterruptible(self) -> Self {
        Self { uninterruptible: true, ..self.no_terminal() }
    }

    /// Its output, if it succeeds.
    pub(crate) async fn run(self) -> Result<Vec<u8>> {
        self.output().await?.success()
    }

    /// Its one line of output, if it succeeds.
    pub(crate) async fn line(self) -> Result<String> {
        Ok(text(self.run().await?.trim_ascii_end()))
    }

    /// Its one line of output, or nothing if it exits with 1, which is how git says no.
    pub(crate) async fn answer(self) -> Result<Option<String>> {
        let output = self.output().await?;
        let is_fault = |line: &str| line.starts_with("fatal:") || line.starts_with("error:");
        if output.status.code() == Some(1) && !output.stderr.lines().any(is_fault) {
            return Ok(None);
        }
        Ok(Some(text(output.success()?.trim_ascii_end())))
    }

    /// How it ended. This is an error only if git could not be run.
    pub(crate) async fn output(self) -> Result<Output> {
        self.spawn_and_wait().await.map_err(|cause| {
            Error::caused(ErrorKind::Environment, "cannot run git", cause)
                .with_hint("check that git 2.39 or later is on PATH, and that TMPDIR is writable")
        })
    }

    async fn spawn_and_wait(self) -> io::Result<Output> {
        let Self { mut command, verb, input, lock, uninterruptible, no_terminal } = self;
        // Files, not pipes: if planloom dies, git must not read half its input or die of a warning.
        let mut errors = tempfile::tempfile()?;
        let input = input.map(file_of).transpose()?;
        let lock = lock.map(File::try_clone).transpose()?;
        let (stdin, stdout) = if input.is_some() { (input, lock) } else { (lock, None) };
        command
            .stdin(stdin.map_or_else(Stdio::null, Stdio::from))
            .stdout(stdout.map_or_else(Stdio::piped, Stdio::from))
            .stderr(errors.try_clone()?);

        // Either way git leads a group, so a Ctrl-C at the terminal reaches only planloom.
        let mut command = CommandWrap::from(command);
        if no_terminal {
            command.wrap(ProcessSession);
        } else {
            command.command_mut().process_group(0);
        }
        let mut child = command.spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let mut stop_on_drop = StopOnDrop(if uninterruptible { None } else { leader });

        let mut stdout = Vec::new();
        if let Some(pipe) = child.stdout() {
            pipe.read_to_end(&mut stdout).await?;
        }
        let status = child.wait().await?;
        // Git has ended, and its id may be reused.
        stop_on_drop.0 = None;
        let mut stderr = Vec::new();
        errors.rewind()?;
        errors.read_to_end(&mut stderr)?;
        Ok(Output { verb, status, stdout, stderr: text(stderr.trim_ascii()) })
    }
}

fn file_of(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// Sends TERM, on which git removes its lock files. KILL would leave them in the user's repository.
struct StopOnDrop(Option<Pid>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            _ = kill_process_group(group, Signal::TERM);
        }
    }
}

/// The exit status and output of one run of git.
pub(crate) struct Output {
    verb: &'static str,
    pub(crate) status: ExitStatus,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

impl Output {
    pub(crate) fn success(self) -> Result<Vec<u8>> {
        if self.status.success() {
            return Ok(self.stdout);
        }
        let Self { verb, status, stderr, .. } = self;
        Err(Error::new(ErrorKind::Environment, format!("git {verb} failed ({status}): {stderr}")))
    }
}

/// The fields of `-z` output.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// Git's bytes, for a person to read.
pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
