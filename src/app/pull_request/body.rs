//! A pull request's text.

use crate::{IssueId, Plan, plan::text::head};

/// GitHub takes 65,536 characters.
const REPORT_BYTES: usize = 60_000;

/// A comment in the text, by which the plan's pull request is found again after a crash.
pub(super) fn mark(plan: &Plan) -> String {
    format!("<!-- Planloom-Plan: {} -->", plan.id())
}

pub(super) fn body(plan: &Plan, report: &[String]) -> String {
    let mut report = head(&report.join("\n"), REPORT_BYTES);
    if plan.spec().untrusted {
        // A stranger's text must not mention people, or close other issues.
        report = report.replace('@', "@&#8203;").replace("/issues/", "/issues&#8203;/");
        report = without_issue_numbers(&report);
    }
    let issue = plan.spec().idempotency_key.as_deref().and_then(IssueId::from_key);
    let link = issue.map(|issue| format!("Closes {issue}\n\n")).unwrap_or_default();
    format!("{link}{report}\n\n{}\n", mark(plan))
}

/// `text`, with a space of no width after each `#` that would name an issue.
fn without_issue_numbers(text: &str) -> String {
    let mut pieces = text.split('#');
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let names_an_issue =
            piece.starts_with(|c: char| c.is_ascii_digit()) && !shown.ends_with('&');
        shown += if names_an_issue { "#&#8203;" } else { "#" };
        shown += piece;
    }
    shown
}
