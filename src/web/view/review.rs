//! What reviewers have found.

use maud::{Markup, html};

use super::text::{line, prose};
use crate::{
    Plan, Review,
    app::view::{all_findings, review_standing},
};

/// The findings of the latest reviews: of each step, and of the whole change.
pub(super) fn reviews(plan: &Plan) -> Markup {
    let standing = review_standing(plan);
    let findings = all_findings(plan);
    html! {
        @if standing.is_some() || !findings.is_empty() {
            section #review aria-label="Review" {
                @if let Some(standing) = standing { p.quiet { "Review: " (line(&standing)) "." } }
                @if !findings.is_empty() {
                    ul { @for finding in &findings { li.prose { (prose(finding)) } } }
                }
            }
        }
    }
}

/// The review of one attempt.
pub(super) fn review_of_attempt(review: &Review) -> Markup {
    html! {
        details #findings open {
            summary { "Review, round " (review.round) }
            @if review.findings.is_empty() {
                p.quiet { "The reviewer found nothing." }
            } @else {
                ul { @for finding in &review.findings { li.prose { (prose(&finding.to_string())) } } }
            }
        }
    }
}
