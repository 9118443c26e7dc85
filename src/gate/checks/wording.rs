//! Answers and lists that several checks share.

use crate::{
    gate::run::{RunOutcome, TestResults},
    plan::record::{Advice, Check, TestCheck},
};

/// How many names a check's detail lists.
const LISTED: usize = 20;

/// The answer of a check whose run did not complete. It gives the run's own cause, and no second one.
pub(super) fn not_evaluated(check: TestCheck, run: &TestResults) -> Check {
    if run.finding.outcome == RunOutcome::TestsFailed {
        let why = "not evaluated, because the run stopped at a failure before every test had run";
        return Check::blind(check, why, "fix that failure, or let the command run on past it");
    }
    Check::blind(check, format!("not evaluated, because {}", run.row().meaning), run.row().remedy)
}

/// The answer of a check whose two runs disagree.
pub(super) fn flaky(check: TestCheck, detail: String) -> Check {
    let remedy = "run it again; to be rid of this, make the result the same every time";
    Check::blind(check, detail, remedy).advising(Advice::RunAgain)
}

/// The first of `names` and a summary on one line, then the others.
pub(super) fn summarize(names: &[String], summary: &str) -> String {
    match names {
        [] => summary.to_owned(),
        [only] => format!("{only} ({summary})"),
        [first, rest @ ..] => format!("{first} and {} more ({summary}){}", rest.len(), list(rest)),
    }
}

pub(super) fn list(names: &[String]) -> String {
    let mut text: String = names.iter().take(LISTED).map(|name| format!("\n  {name}")).collect();
    if names.len() > LISTED {
        text += &format!("\n  and {} more", names.len() - LISTED);
    }
    text
}

/// Each of `names`, followed by `what`.
pub(super) fn with_suffix<'a>(
    names: impl IntoIterator<Item = &'a String>,
    what: &str,
) -> Vec<String> {
    names.into_iter().map(|name| format!("{name} {what}")).collect()
}
