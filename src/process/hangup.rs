//! Whether this process was started under `nohup`.

use std::{process::Command, sync::LazyLock};

/// Whether SIGHUP was ignored when this was first asked. Ask before setting a handler for it.
///
/// No safe call reads a signal's handling on every system. A child inherits it, so a child sends
/// itself the signal.
pub(crate) fn ignores_hangup() -> bool {
    static SURVIVES: LazyLock<bool> = LazyLock::new(|| {
        let child = Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).output();
        child.is_ok_and(|child| child.status.success())
    });
    *SURVIVES
}
