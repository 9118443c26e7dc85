//! The exit codes.

use crate::ErrorKind;

/// What each code means, for the manual page.
pub(super) const MEANINGS: [(u8, &str); 8] = [
    (0, "It did what was asked."),
    (1, "The work failed: a step ran out of retries, the tests failed, or nothing changed."),
    (2, "The arguments, the settings or the plan file are wrong."),
    (
        3,
        "The gate could not measure. This says nothing about the work. From `gate`, it may have found changed tests.",
    ),
    (
        4,
        "It waits for a signal, or for a person: an approval, a blocked step, a conflict, a spent budget or a pause.",
    ),
    (5, "Refused: there is no such plan, step or session, or its state or its owner forbids it."),
    (6, "The store, the disk, git or a program that the plan needs failed."),
    (130, "It was interrupted, and is ready to resume."),
];

pub(super) fn code(kind: ErrorKind) -> u8 {
    use ErrorKind::*;
    match kind {
        Actor | GateFailed | NoChange => 1,
        Validation => 2,
        CouldNotMeasure => 3,
        Approval | Blocked | Conflict | OverBudget | Paused => 4,
        Plan | NotFound | Held | LeaseLost | Cancelled => 5,
        Store | Environment => 6,
        Interrupted => 130,
    }
}
