//! What reviewers have found.

use crate::{
    Plan, Review,
    plan::text::{counted, excerpt},
};

/// How many findings the summary of a plan shows.
const SHOWN: usize = 20;

/// How a review came out, as the end of "the reviewer …".
pub(super) fn review_in_words(review: &Review) -> String {
    let must_fix = review.must_fix().count();
    let notes = counted(review.findings.len() - must_fix, "note");
    match (must_fix, review.findings.len()) {
        (_, 0) => "found nothing".to_owned(),
        (0, _) => format!("left {notes}"),
        _ => format!("found {} to fix", counted(must_fix, "thing")),
    }
}

/// Where the review of the plan's whole change stands, if it has a reviewer.
pub(crate) fn review_standing(plan: &Plan) -> Option<String> {
    match plan.review() {
        Some(review) => {
            let ending =
                if plan.is_review_overruled() { ", and a person overruled it" } else { "" };
            Some(format!("on the whole change, the reviewer {}{ending}", review_in_words(review)))
        }
        None if plan.settings().review.is_none() || plan.state().is_finished() => None,
        None => Some("the whole change has not been reviewed yet".to_owned()),
    }
}

/// Each finding of the latest reviews, led by what it is about.
pub(crate) fn all_findings(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    for (step, progress) in plan.steps().filter(|(step, _)| !step.skipped) {
        lines.extend(progress.findings().iter().map(|it| format!("step {}, {it}", step.key)));
    }
    let of_plan = plan.review().into_iter().flat_map(|review| &review.findings);
    lines.extend(of_plan.map(|finding| format!("the whole change, {finding}")));
    lines
}

/// The first of those, a line each, under a heading.
pub(super) fn first_findings(plan: &Plan) -> Vec<String> {
    let all = all_findings(plan);
    let mut lines = Vec::from_iter(all.iter().take(SHOWN).map(|it| format!("    {}", excerpt(it))));
    if !all.is_empty() {
        lines.insert(0, "  findings:".to_owned());
    }
    if all.len() > SHOWN {
        lines.push(format!("    and {} more, which the report shows", all.len() - SHOWN));
    }
    lines
}
