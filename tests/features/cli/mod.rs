//! A developer at a shell, with the real binary and a real repository.

mod github;
mod page;
mod projects;
mod safety;
mod steps;

use std::{fs, path::PathBuf, process::Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

#[derive(Debug, cucumber::World)]
#[world(init = Self::new)]
pub struct Developer {
    scratch: TempDir,
    last: Printed,
    background: Option<Child>,
    database: Option<crate::needs::Database>,
    github: github::StandIn,
    /// The virtual environment that the developer has activated.
    active_venv: Option<PathBuf>,
    /// What else they have exported.
    variables: Vec<(String, String)>,
    /// Where in the project their shell is.
    folder: PathBuf,
}

#[derive(Debug, Default)]
struct Printed {
    code: Option<i32>,
    stdout: String,
    stderr: String,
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
        }
    }

    fn project(&self) -> PathBuf {
        self.scratch.path().join("project")
    }

    /// A shell in the project that sees none of this machine's settings. `$NOTES` is a folder outside it.
    fn shell(&self, script: &str) -> Command {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_planloom"));
        let at = |folder| self.scratch.path().join(folder);
        let (stand_ins, rest) = (at("notes/bin"), std::env::var("PATH").unwrap());
        let rest = match &self.active_venv {
            Some(venv) => format!("{}/bin:{rest}", venv.display()),
            None => rest,
        };
        let path = format!("{}:{}:{rest}", stand_ins.display(), binary.parent().unwrap().display());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script])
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

    async fn run(&self, script: &str) -> Printed {
        self.shell(script).output().await.unwrap().into()
    }

    /// The stdout of a script that must succeed.
    async fn ask(&self, script: &str) -> String {
        let printed = self.run(script).await;
        assert_eq!(printed.code, Some(0), "{script}: {printed:#?}");
        printed.stdout
    }

    /// Parsing the whole of stdout shows that it holds exactly one document.
    fn document(&self) -> Value {
        serde_json::from_str(&self.last.stdout)
            .unwrap_or_else(|cause| panic!("{cause}: {:#?}", self.last))
    }
}

/// Sessions outlive the commands that start them.
impl Drop for Developer {
    fn drop(&mut self) {
        let socket = self.scratch.path().join("home/tmux.sock");
        if socket.exists() {
            _ = std::process::Command::new("tmux")
                .arg("-S")
                .arg(socket)
                .arg("kill-server")
                .output();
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
