//! Quoting text, for the front ends.

use crate::store::secrets;

pub(crate) use crate::plan::text::{counted, excerpt, listed, printable, tail};

/// `text` as one word of a shell command.
pub(crate) fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// `text`, without the password of any URL among this program's arguments.
pub(crate) fn hide_argument_secrets(text: &str) -> String {
    secrets::in_arguments().hide(text.as_bytes())
}
