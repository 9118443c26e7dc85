//! Telling a person's terminal from a process that planloom started.

use super::notify::NOTIFY_TAG;
use crate::{Error, ErrorKind, Result, app::session::SESSION_VARIABLE, process::own_tags};

/// Refuses to answer for a person from within a session, a step, a check or a run of the tests.
pub(crate) fn require_a_person() -> Result<()> {
    let within = if std::env::var_os(SESSION_VARIABLE).is_some() {
        "a session"
    } else if own_tags().any(|tag| !tag.starts_with(NOTIFY_TAG)) {
        // The `--notify` command is the user's own, and may ask them.
        "a plan's commands"
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Plan, format!("an approval cannot be given from within {within}"))
        .with_hint("ask a person to give it, in a terminal of their own"))
}
