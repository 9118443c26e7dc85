//! The world of these scenarios: a developer's folders, their shell, and what it last printed.

use std::{collections::HashMap, fs, path::PathBuf, process::Stdio, time::Duration};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::{
    github_api::StandIn,
    helpers::{joined, quote},
};
use crate::needs::Database;

#[derive(Debug, cucumber::World)]
#[world(init = Self::new)]
pub struct Developer {
    pub scratch: TempDir,
    pub last: Printed,
    pub background: Option<Child>,
    pub database: Option<Database>,
    pub github: StandIn,
    /// The virtual environment that the developer has activated.
    pub active_venv: Option<PathBuf>,
    /// What else they have exported.
    pub variables: Vec<(String, String)>,
    /// Where in the project their shell is.
    pub folder: PathBuf,
    /// What their shell knows, and has not exported.
    pub shell_variables: HashMap<String, String>,
    /// All that the commands which they typed have printed.
    pub transcript: String,
    /// Texts and paths to compare with later, by the words that name them.
    pub remembered: HashMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Printed {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Developer {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        for folder in ["project", "notes", "config"] {
            fs::create_dir(scratch.path().join(folder)).unwrap();
        }
        Self {
            scratch,
            last: Printed::default(),
            background: None,
            database: None,
            github: Default::default(),
            active_venv: None,
            variables: Vec::new(),
            folder: PathBuf::new(),
            shell_variables: HashMap::new(),
            transcript: String::new(),
            remembered: HashMap::new(),
        }
    }

    pub fn project(&self) -> PathBuf {
        self.scratch.path().join("project")
    }

    /// A file in `$NOTES`, by which a scenario and its scripts signal to each other.
    pub fn note(&self, name: &str) -> PathBuf {
        self.scratch.path().join("notes").join(name)
    }

    /// The folder that a step names, such as `the worktree of "kid"`. No name means my checkout.
    pub async fn locate(&self, name: &str) -> PathBuf {
        let quoted = name.split('"').nth(1).unwrap_or_default();
        let script = if name.is_empty() || name == "my checkout" {
            return self.project();
        } else if name.starts_with("the folder ") || name.starts_with("the checkout \"") {
            return self.project().join(quoted);
        } else if name == "the plan's checkout" {
            "planloom checkout last".to_owned()
        } else if let Some(step) = name.strip_prefix("the checkout of step ") {
            format!("planloom checkout last {step}")
        } else if name.starts_with("the worktree of ") {
            format!("planloom sessions list | sed -n 's|^ *{quoted}  [^/]*||p'")
        } else {
            panic!("no folder is called {name}");
        };
        let path = PathBuf::from(self.ask(&script).await.trim_end());
        assert!(path.is_absolute(), "{name} was not found");
        path
    }

    /// A shell in the project that sees none of this machine's settings. `$NOTES` is a folder outside it.
    pub fn shell(&self, script: &str) -> Command {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_planloom"));
        let at = |folder| self.scratch.path().join(folder);
        let stand_ins = at("notes/bin");
        let rest = std::env::var("PATH").unwrap();
        let rest = match &self.active_venv {
            Some(venv) => format!("{}/bin:{rest}", venv.display()),
            None => rest,
        };
        let path = format!("{}:{}:{rest}", stand_ins.display(), binary.parent().unwrap().display());
        let mut assignments = String::new();
        for (name, value) in &self.shell_variables {
            assignments += &format!("{name}={}\n", quote(value));
        }
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("{assignments}{script}")])
            .current_dir(self.project().join(&self.folder))
            .stdin(Stdio::null())
            .kill_on_drop(true);
        shell.env("PATH", path).env("NOTES", at("notes")).env("PLANLOOM_HOME", at("home"));
        shell
            .env("XDG_CONFIG_HOME", at("config"))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        shell
            .env("GH_CONFIG_DIR", at("config/gh"))
            .env("GH_TOKEN", "made-up")
            .env_remove("GH_HOST");
        shell.env("MCP_CLIENT", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/client.py"));
        shell.env("SKILL", concat!(env!("CARGO_MANIFEST_DIR"), "/skills/planloom/SKILL.md"));
        shell
            .env_remove("PLANLOOM_SESSION")
            .env_remove("PLANLOOM_STORE")
            .env_remove("VIRTUAL_ENV")
            .env_remove("CARGO_TARGET_DIR");
        shell.envs(self.active_venv.iter().map(|venv| ("VIRTUAL_ENV", venv)));
        // If planloom runs these tests, its mark would keep the developer from approving anything.
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("PLANLOOM_TAG_")) {
            shell.env_remove(name);
        }
        shell.envs(self.variables.iter().cloned());
        shell
    }

    pub async fn run(&self, script: &str) -> Printed {
        self.shell(script).output().await.unwrap().into()
    }

    /// The stdout of a script that must succeed.
    pub async fn ask(&self, script: &str) -> String {
        let printed = self.run(script).await;
        assert_eq!(printed.code, Some(0), "{script}: {printed:#?}");
        printed.stdout
    }

    /// As [`Self::ask`], in the folder that a step names.
    pub async fn ask_in(&self, folder: &str, script: &str) -> String {
        self.ask(&format!("cd {:?} || exit\n{script}", self.locate(folder).await)).await
    }

    /// Runs a script that must succeed, and stops at its first failure.
    pub async fn set_up(&self, script: &str) {
        self.ask(&format!("set -e\n{script}")).await;
    }

    /// Runs a script until it succeeds and its stdout is as wanted, or only once if not `in_time`.
    pub async fn expect(&self, in_time: bool, script: &str, is_wanted: impl Fn(&str) -> bool) {
        let mut tries_left = if in_time { 1200 } else { 1 };
        loop {
            let printed = self.run(script).await;
            if printed.code == Some(0) && is_wanted(&printed.stdout) {
                return;
            }
            tries_left -= 1;
            assert!(tries_left > 0, "{script}: {printed:#?}\nafter: {:#?}", self.last);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Asserts the lines that a script prints, which `expected` joins with commas.
    pub async fn expect_lines(&self, script: &str, expected: &str) {
        assert_eq!(joined(&self.ask(script).await), expected, "{:#?}", self.last);
    }

    /// Parsing the whole of stdout shows that it holds exactly one document.
    pub fn document(&self) -> Value {
        serde_json::from_str(&self.last.stdout)
            .unwrap_or_else(|cause| panic!("{cause}: {:#?}", self.last))
    }
}

/// Sessions and terminals outlive the commands that start them.
impl Drop for Developer {
    fn drop(&mut self) {
        for socket in ["home/tmux.sock", "notes/tmux"] {
            let socket = self.scratch.path().join(socket);
            if socket.exists() {
                let mut tmux = std::process::Command::new("tmux");
                _ = tmux.arg("-S").arg(socket).arg("kill-server").output();
            }
        }
    }
}

impl From<std::process::Output> for Printed {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
