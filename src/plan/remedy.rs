//! A change of settings that would let a plan go on. Each front end words it in its own way.

use serde::{Deserialize, Serialize};

/// The setting to change after an [`Error`](crate::Error) or a [`Failure`](crate::Failure).
///
/// The hint that goes with it names the field of [`Settings`](crate::Settings). A host with
/// its own interface can match on this value and name its own control instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// Wait longer for rate limits.
    RaiseMaxWait,
    /// Let the agent be silent for longer.
    RaiseSilence,
    /// Let the agent run the command that it was denied.
    AllowCommand,
    /// Accept a step that changes no file.
    AllowEmpty,
    /// Accept a file that holds a secret or is too large.
    AllowFile,
    /// Do not run the repository's hook.
    SkipHook,
    /// Start the steps without trying the tests on the base.
    SkipPreflight,
    /// Land the plan on another target.
    ChooseTarget,
    /// Use another sandbox, or none.
    ChangeSandbox,
    /// Let confined commands write one more path.
    AllowWrite,
}

impl Remedy {
    /// The hint for a host of the library.
    pub(crate) fn hint(self) -> &'static str {
        match self {
            Self::RaiseMaxWait => "resume the plan later, or with a longer `max_wait`",
            Self::RaiseSilence => "if it needs longer, resume the plan with a longer `silence`",
            Self::AllowCommand => "add the command to `allow_commands`, then resume the plan",
            Self::AllowEmpty => "if no change is needed, set `allow_empty`",
            Self::AllowFile => "leave that out, or add the file to `allow_files`",
            Self::SkipHook => "mend what the hook found or lacks, or set `no_verify` to skip it",
            Self::SkipPreflight => "if this plan creates the tests, turn `preflight` off",
            Self::ChooseTarget => "name a branch in `target`",
            Self::ChangeSandbox => "set another wrapper in `sandbox`, or turn it off",
            Self::AllowWrite => {
                "if the sandbox refused a write that is needed, add the path to `allow_write`"
            }
        }
    }
}
