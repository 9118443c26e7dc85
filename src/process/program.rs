//! Finding a program, and asking it a short question.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::{process::Command, time::timeout};

const TIMEOUT: Duration = Duration::from_secs(30);

/// The executable file that `name` stands for on `PATH`.
pub(crate) fn find_program(name: impl AsRef<Path>) -> Option<PathBuf> {
    which::which(name.as_ref()).ok()
}

/// What `program` prints in `dir`, if it succeeds in time.
pub(crate) async fn output_of(program: &Path, arguments: &[&str], dir: &Path) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(dir).stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(TIMEOUT, command.output()).await.ok()?.ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
