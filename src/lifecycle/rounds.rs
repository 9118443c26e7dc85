//! What a failed attempt or a round of review does to a step's draft, and when a person must decide.

use std::sync::Arc;

use super::{
    draft::Draft,
    step::{Stage, StepProgress, Work},
};
use crate::plan::{
    error::ErrorKind,
    record::{Failure, Finding, Review, Settings, StepResult},
    retry::{Retry, RetryPolicy},
    text::{counted, head, tail},
};

/// How much of each finding, and of the author's answer, a blocked step shows.
const SIDE_BYTES: usize = 1000;
const SHOWN_FINDINGS: usize = 10;

impl StepProgress {
    /// The review that its author has yet to satisfy, or else the review of its result.
    pub fn review(&self) -> Option<&Review> {
        match &self.objection {
            Some(objection) => Some(objection),
            None if self.stage == Stage::Done => self.result.as_ref()?.review.as_deref(),
            None => None,
        }
    }

    /// What that review found.
    pub fn findings(&self) -> &[Finding] {
        self.review().map_or(&[], |review| &review.findings)
    }

    /// Keeps or drops the files of an attempt that failed.
    pub(super) fn keep_draft(&mut self, failure: &Failure) {
        self.draft = match self.draft.take() {
            Some(Draft::Submitted(result)) if failure.review.is_some() => {
                self.objection.clone_from(&failure.review);
                Some(Draft::Returned(result))
            }
            submitted if failure.is_reviewers_own() => submitted,
            // An attempt that failed before its agent began has left no changes of its own.
            earlier if failure.keeps_files => {
                failure.changeset.clone().map(Draft::Unfinished).or(earlier)
            }
            _ => None,
        };
    }

    /// The result that a person's approval would give it, if it is blocked on its reviewer's findings.
    pub(super) fn disputed_result(&self) -> Option<StepResult> {
        let Some(Draft::Returned(returned)) = &self.draft else { return None };
        let review = self.last_failure.as_ref()?.review.clone()?;
        if self.stage != Stage::Blocked(Work::Attempt) {
            return None;
        }
        let mut result = StepResult { review: Some(review), ..StepResult::clone(returned) };
        // That was counted when the work was submitted.
        result.outcome.usage = None;
        result.warnings.push("was approved over its reviewer's findings".to_owned());
        Some(result)
    }

    /// Blocks the step if `failure` ends the last round of its review, and shows both sides.
    pub(super) fn limit_rounds(&self, failure: &mut Arc<Failure>, settings: &Settings) {
        let Some(review) = failure.review.clone() else { return };
        if settings.review.as_ref().is_none_or(|it| review.round < it.rounds) {
            return;
        }
        let answer = match &self.draft {
            Some(Draft::Submitted(result)) => result.outcome.said(),
            _ => "",
        };
        let failure = Arc::make_mut(failure);
        failure.kind = ErrorKind::Blocked;
        failure.message = both_sides(&review, answer);
        failure.hint = "approve the work as it is, or correct the step".to_owned();
    }

    /// Has the last of several retries start clean, since going on has not helped so far.
    pub(super) fn limit_going_on(&self, failure: &mut Arc<Failure>, policy: &RetryPolicy) {
        let spends_a_retry = !matches!(failure.retry, Retry::Postponed(_));
        let is_next_the_last = policy.retries > 1 && self.failures + 1 == policy.retries;
        if failure.keeps_files
            && spends_a_retry
            && is_next_the_last
            && failure.retry != Retry::Never
        {
            Arc::make_mut(failure).keeps_files = false;
        }
    }
}

/// What a reviewer still objects to, and the `answer` that the author last gave.
pub(super) fn both_sides(review: &Review, answer: &str) -> String {
    let rounds = counted(review.round as usize, "round");
    let mut text = format!("the reviewer still objects after {rounds}");
    text += &said_by_reviewer(review.must_fix());
    let answer = tail(answer.trim(), SIDE_BYTES);
    if !answer.is_empty() {
        text += &format!("\n  the author: {}", answer.replace('\n', "\n    "));
    }
    text
}

/// A line for each of the first `findings`, to follow a message.
pub(super) fn said_by_reviewer<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let findings = Vec::from_iter(findings);
    let mut text = String::new();
    for finding in findings.iter().take(SHOWN_FINDINGS) {
        let finding = head(&finding.to_string(), SIDE_BYTES).replace('\n', "\n    ");
        text += &format!("\n  the reviewer: {finding}");
    }
    if findings.len() > SHOWN_FINDINGS {
        text += &format!("\n  the reviewer: {} more", findings.len() - SHOWN_FINDINGS);
    }
    text
}
