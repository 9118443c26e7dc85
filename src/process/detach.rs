//! A process that is meant to outlive this one.

use std::{ffi::OsStr, fs::File, io, path::Path, process::Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::process::Command;

use super::search::TAG_PREFIX;
use crate::actor::tool::SIGNAL_VARIABLE;

pub(crate) type Detached = Box<dyn ChildWrapper>;

/// Starts this program again in `dir`, in a session that no terminal can end.
///
/// `env` is for what must not show in a list of processes, as `args` do.
pub(crate) fn detach(
    args: &[&str],
    env: Option<(&str, &OsStr)>,
    dir: &Path,
    [out, err]: [File; 2],
) -> io::Result<Detached> {
    let mut command = untagged_command(std::env::current_exe()?);
    command.args(args).envs(env).current_dir(dir).stdin(Stdio::null()).stdout(out).stderr(err);
    CommandWrap::from(command).wrap(ProcessSession).spawn()
}

/// A command that is not stopped along with the attempt or the session that this process is part of.
pub(super) fn untagged_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove(SIGNAL_VARIABLE);
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(TAG_PREFIX.as_bytes()) {
            command.env_remove(name);
        }
    }
    command
}
