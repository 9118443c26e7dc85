//! What an agent in a session is told of its role.

pub(crate) use crate::git::session_files::{
    IGNORE_FILE, INSTRUCTIONS_FILE, OWN_FILES, REPORTING_FILE, REVIEWING_FILE,
};

pub(crate) const REPORTING: &str = include_str!("reporting.md");
pub(crate) const REVIEWING: &str = include_str!("reviewing.md");
pub(crate) const IGNORE: &str =
    "# Written by planloom.\n/.gitignore\n/instructions.md\n/reporting.md\n/reviewing.md\n";

/// The agent's first message. It only points to the task, which may be too long for an argument.
pub(crate) fn opening(name: &str, parent: Option<&str>, has_task: bool) -> String {
    let role = match parent {
        Some(parent) => format!(
            "You are the planloom session {name:?}, and your parent is {parent:?}. Read {REPORTING_FILE}, then do \
             the task in {INSTRUCTIONS_FILE}. If some of it is done already, carry on from there."
        ),
        None => format!(
            "You are the planloom session {name:?}. To delegate, call the tool spawn_subagent with that name as \
             parent_session_name, and this folder as source_path."
        ),
    };
    match (parent, has_task) {
        (Some(_), _) => role,
        (None, true) => {
            format!("{role} Your task is in the file that $PLANLOOM_PROMPT_FILE names.")
        }
        (None, false) => format!("{role} Now wait to be told what to do."),
    }
}
