//! The sandbox's settings, as flags.

use super::values::{Switch, add_new};
use crate::SandboxSettings;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "The sandbox")]
pub(crate) struct SandboxOptions {
    /// Run every command under bubblewrap, where it can write little but its worktree; the agent may then run any
    #[arg(long, switch())]
    pub sandbox: Option<bool>,
    /// Let commands in the sandbox read and write PATH, which starts with / or ~/ (repeatable)
    #[arg(long, value_name = "PATH")]
    pub allow_write: Vec<String>,
    /// Put PREFIX before every command, in place of bubblewrap; implies --sandbox
    #[arg(long, value_name = "PREFIX")]
    pub sandbox_cmd: Option<String>,
}

impl SandboxOptions {
    pub(super) fn apply(self, settings: &mut SandboxSettings) {
        if let Some(enabled) = self.sandbox {
            settings.enabled = enabled;
        }
        if self.sandbox_cmd.is_some() {
            settings.command = self.sandbox_cmd;
        }
        if self.sandbox == Some(false) {
            settings.command = None;
        }
        add_new(&mut settings.allow_write, &self.allow_write);
    }
}
