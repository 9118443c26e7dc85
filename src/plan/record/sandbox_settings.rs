//! Whether a plan's commands are confined, and how.

use serde::{Deserialize, Serialize};

use crate::plan::error::{Error, Result};

/// Confines the commands that the built-in tools and the test gate run. A host's own tools are not confined.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SandboxSettings {
    /// Whether commands run under bubblewrap. An agent may then run any command.
    pub enabled: bool,
    /// A wrapper to put before each command, in place of bubblewrap. It implies `enabled`.
    pub command: Option<String>,
    /// More files and folders that commands may write. Each is absolute, or starts with `~/`.
    pub allow_write: Vec<String>,
}

impl SandboxSettings {
    /// Whether commands are confined, by bubblewrap or by a wrapper.
    pub fn is_on(&self) -> bool {
        self.enabled || self.command.is_some()
    }

    pub(super) fn is_unset(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.command.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return Err(Error::validation("the sandbox command is empty"));
        }
        for path in &self.allow_write {
            // The plan may be resumed from any folder.
            if !path.starts_with('/') && !path.starts_with("~/") {
                return Err(Error::validation(format!("the writable path {path:?} is relative"))
                    .with_hint("start it with / or ~/"));
            }
        }
        Ok(())
    }
}
