//! tmux, on planloom's own socket.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
    process::{Output, Stdio},
    time::Duration,
};

use tokio::{io::AsyncWriteExt, process::Command};

use super::{detach::untagged_command, variables::REPOSITORY_VARIABLES};
use crate::plan::error::{Error, ErrorKind, Result};

const SOCKET: &str = "tmux.sock";
/// A length of socket path that every system accepts.
const LONGEST_ADDRESS: usize = 100;
/// An Enter that comes sooner after a paste is read as part of the paste.
const BEFORE_ENTER: Duration = Duration::from_millis(250);

/// The server whose socket is in one folder. A pane's name must hold only letters and digits.
#[derive(Debug, Clone)]
pub(crate) struct Tmux {
    pub(crate) home: PathBuf,
}

impl Tmux {
    /// Runs the shell `script` in a new pane, with this process's environment and `env`.
    pub(crate) async fn start(
        &self,
        pane: &str,
        script: &Path,
        env: Option<(&str, &OsStr)>,
    ) -> Result<()> {
        // A pane gets the environment of whoever started the server, but for the variables named
        // here, which are copied or removed. So no value has to be an argument.
        let stale = self.ask(&["show-environment", "-g"], "").await?.stdout;
        let stale = String::from_utf8_lossy(&stale);
        let stale = stale.lines().filter_map(|line| Some(line.split_once('=')?.0));
        let names = Self::variable_names(stale.chain(env.map(|(name, _)| name)));
        let mut tmux = self.command();
        // Arguments are limited to about 16 KiB in all, so the names go in on stdin.
        let option =
            format!("set-option -g update-environment '{}'\n", Vec::from_iter(names).join(" "));
        tmux.envs(env).args(["start-server", ";", "source-file", "-"]);
        tmux.args([";", "new-session", "-d", "-x", "200", "-y", "50", "-s", pane, "/bin/sh"])
            .arg(script);
        succeeded(run(tmux, &option).await?)
    }

    /// The names of this process's variables, and `more`, as far as a pane can be given them.
    pub(crate) fn variable_names<'a>(more: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
        let own = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let is_plain = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        own.chain(more.map(str::to_owned)).filter(is_plain).collect()
    }

    /// The panes whose programs are running.
    pub(crate) async fn running(&self) -> Result<HashSet<String>> {
        if !self.home.join(SOCKET).exists() {
            return Ok(HashSet::new());
        }
        // It fails, and prints none, once the last has ended and taken the server with it.
        let list = self.ask(&["list-sessions", "-F", "#{session_name}"], "").await?;
        Ok(String::from_utf8_lossy(&list.stdout).lines().map(str::to_owned).collect())
    }

    /// What the pane shows, if it is there.
    pub(crate) async fn screen(&self, pane: &str) -> Result<Option<String>> {
        let shown = self.ask(&["capture-pane", "-p", "-t", &target(pane)], "").await?;
        if !shown.status.success() {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&shown.stdout).into_owned()))
    }

    /// Pastes `text` and submits it, and says whether the pane was there to take it.
    pub(crate) async fn submit(&self, pane: &str, text: &str) -> Result<bool> {
        // In copy mode a paste is not bracketed, and each of its lines would be submitted.
        self.ask(&["copy-mode", "-q", "-t", &target(pane)], "").await?;
        // Even the Enter is pasted, since a key would go to copy mode while a person scrolls.
        let paste = async |flags, text| {
            let load = ["load-buffer", "-b", pane, "-", ";"];
            let target = target(pane);
            let args = [&load[..], &["paste-buffer", flags, "-b", pane, "-t", &target]].concat();
            self.ask(&args, text).await.map(|pasted| pasted.status.success())
        };
        if !paste("-drp", text).await? {
            return Ok(false);
        }
        tokio::time::sleep(BEFORE_ENTER).await;
        paste("-dr", "\r").await
    }

    /// Hangs up on the pane, if it is there.
    pub(crate) async fn close(&self, pane: &str) -> Result<()> {
        self.ask(&["kill-session", "-t", &target(pane)], "").await.map(drop)
    }

    /// Gives this terminal to the pane, until the person detaches or its program ends.
    pub(crate) async fn attach(&self, pane: &str) -> Result<()> {
        let mut tmux = self.command();
        let attached =
            tmux.args(["attach-session", "-t", &target(pane)]).stderr(Stdio::piped()).spawn();
        succeeded(attached.map_err(missing)?.wait_with_output().await.map_err(missing)?)
    }

    async fn ask(&self, args: &[&str], input: &str) -> Result<Output> {
        let mut tmux = self.command();
        tmux.args(args);
        run(tmux, input).await
    }

    fn command(&self) -> Command {
        let mut socket = self.home.join(SOCKET);
        if socket.as_os_str().len() > LONGEST_ADDRESS {
            // tmux runs in `home`, so the bare name is the same socket.
            socket = SOCKET.into();
        }
        let mut tmux = untagged_command("tmux");
        tmux.current_dir(&self.home).args(["-u", "-f", "/dev/null", "-S"]).arg(socket);
        for name in REPOSITORY_VARIABLES.iter().chain(&["TMUX", "TMUX_PANE"]) {
            tmux.env_remove(name);
        }
        tmux
    }
}

/// The `=` makes tmux match the whole name, and not a prefix.
fn target(pane: &str) -> String {
    format!("={pane}:")
}

async fn run(mut tmux: Command, input: &str) -> Result<Output> {
    let mut child = tmux
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(missing)?;
    if let Some(mut stdin) = child.stdin.take() {
        // If it has not read this, its status says why.
        _ = stdin.write_all(input.as_bytes()).await;
    }
    child.wait_with_output().await.map_err(missing)
}

fn succeeded(output: Output) -> Result<()> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let failure = || Error::new(ErrorKind::Environment, format!("tmux failed: {}", stderr.trim()));
    if output.status.success() && stderr.is_empty() { Ok(()) } else { Err(failure()) }
}

fn missing(cause: io::Error) -> Error {
    Error::caused(ErrorKind::Environment, "cannot run tmux", cause)
        .with_hint("install tmux 3.2 or later")
}
