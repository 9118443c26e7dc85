//! Hints in the command line's words. The library's own hints name fields of `Settings`.

use crate::{Error, Remedy};

/// What to do about `error`. Every hint that a front end shows comes from here.
pub(crate) fn hint_of(error: &Error) -> String {
    match error.remedy() {
        // The remedy may be only one part of the hint.
        Some(remedy) => error.hint().replace(remedy.hint(), with_flag(remedy)),
        None => error.hint().to_owned(),
    }
}

fn with_flag(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::RaiseMaxWait => "resume the plan later, or with a longer --max-wait",
        Remedy::RaiseSilence => "if it needs longer, resume the plan with --silence DUR",
        Remedy::AllowCommand => {
            "resume the plan with --allow-command PATTERN, or allow the tool in the agent's own settings"
        }
        Remedy::AllowEmpty => "if no change is needed, add --allow-empty",
        Remedy::AllowFile => "leave that out, or accept the file with --allow-file GLOB",
        Remedy::SkipHook => "mend what it found or lacks, or add --no-verify to skip it",
        Remedy::SkipPreflight => "if this plan creates the tests, add --no-preflight",
        Remedy::ChooseTarget => "name a branch with --into BRANCH",
        Remedy::ChangeSandbox => {
            "name another wrapper with --sandbox-cmd PREFIX, or do without by --sandbox=false"
        }
        Remedy::AllowWrite => {
            "if the sandbox refused a write that is needed, resume the plan with --allow-write PATH"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    #[test]
    fn a_stored_failure_gets_the_flag_too() {
        let error = Error::validation("nothing changed").with_remedy(Remedy::AllowEmpty);
        let stored = Error::from(&Failure::from(&error));
        assert_eq!(hint_of(&stored), "if no change is needed, add --allow-empty");
    }
}
