//! A process that is meant to outlive this one.

use std::{ffi::OsStr, fs, io, path::Path, process::Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use tokio::process::Command;

/// Starts this program again with `args`, in a session that no terminal can end. Its output goes to `log`.
///
/// `env` is for what must not show in a list of processes.
pub(crate) fn detach(
    args: &[&str],
    env: Option<(&str, &OsStr)>,
    log: &Path,
) -> io::Result<Box<dyn ChildWrapper>> {
    log.parent().map_or(Ok(()), fs::create_dir_all)?;
    let log = fs::File::options().create(true).append(true).open(log)?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(args).envs(env).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    CommandWrap::from(command).wrap(ProcessSession).spawn()
}
