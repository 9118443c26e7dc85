//! The error for files that cannot be recorded as a tree.

use crate::plan::error::{Error, ErrorKind};

pub(super) fn cannot_snapshot(cause: &str) -> Error {
    Error::new(ErrorKind::Actor, format!("cannot keep the step's files: {cause}")).with_hint(
        "leave only readable files and links, with no nested repository and no change in a submodule",
    )
}
