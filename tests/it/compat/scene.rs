//! A repository in a scratch folder, and a shell there that sees none of this machine's settings.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use tempfile::TempDir;

use super::FOLDER;

pub struct Scene(TempDir);

impl Scene {
    pub fn new() -> Self {
        let scene = Self(TempDir::new().unwrap());
        for folder in ["project", "notes"] {
            fs::create_dir(scene.at(folder)).unwrap();
        }
        scene.ask("git init -qb main && git config user.name Dev");
        scene.ask("git config user.email dev@example.com");
        scene
    }

    /// With copies of the repository, the store and the notebook that `release` left.
    pub fn restored(release: &Path) -> Self {
        let scene = Self::new();
        scene.ask(&format!(
            "git fetch --update-head-ok {release:?}/repository.bundle 'refs/*:refs/*' \
             && git reset --hard && mkdir .git/planloom && cp {release:?}/*.db .git/planloom"
        ));
        scene
    }

    pub fn root(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap()
    }

    pub fn at(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn store(&self) -> String {
        self.at("project/.git/planloom/state.db").display().to_string()
    }

    pub fn run(&self, script: &str) -> Output {
        let binary = Path::new(env!("CARGO_BIN_EXE_planloom")).parent().unwrap().display();
        let kept = ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"];
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(self.at("project")).stdin(Stdio::null());
        shell.env_clear().envs(std::env::vars().filter(|(name, _)| kept.contains(&name.as_str())));
        shell.env("PATH", format!("{FOLDER}/bin:{binary}:{}", std::env::var("PATH").unwrap()));
        shell.env("NOTES", self.at("notes")).env("PLANLOOM_HOME", self.at("home"));
        shell.env("XDG_CONFIG_HOME", self.at("config"));
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        shell.output().unwrap()
    }

    /// The stdout of a script that must succeed.
    pub fn ask(&self, script: &str) -> String {
        let output = self.run(script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

/// A tour that fails midway leaves its sessions and its server running.
impl Drop for Scene {
    fn drop(&mut self) {
        self.run(
            r#"tmux -S "$PLANLOOM_HOME/tmux.sock" kill-server; kill "$(cat "$NOTES/server")""#,
        );
    }
}
