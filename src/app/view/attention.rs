//! What about a plan needs a person, the gravest first.

use super::{
    findings::all_findings,
    history::History,
    overview::warning,
    progress::{awaited, is_waiting},
    undo::{undo_progress, undo_reason},
};
use crate::{
    Changeset, ExceptionType, Plan, Role, StepMove, StepProgress, StepState, StrategyDecision,
    plan::text::{counted, excerpt, listed},
};

/// The report's section on reviews has the others.
const FINDINGS_SHOWN: usize = 10;

/// Why something needs attention, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    Stopped,
    Failed,
    Blocked,
    Untested,
    ChangedTests,
    Finding,
    ExcusedFailures,
    NewDependencies,
    /// A warning on a step's result, which most often names files that were left out.
    Warning,
    Waiting,
    Deadline,
    Retried,
    Repair,
    Skipped,
    ByHand,
    Corrected,
    Denied,
    NoChange,
    Dropped,
}

pub(crate) struct Attention<'a> {
    pub plan: &'a Plan,
    pub interrupted: bool,
    pub history: &'a History,
    /// Each manifest that the plan changes, with the dependencies that it gains.
    pub new_dependencies: &'a [(String, Vec<String>)],
}

impl Attention<'_> {
    pub(crate) fn items(&self) -> Vec<String> {
        let mut items = [self.why_stopped(), self.to_decide()].concat();
        for (step, progress) in self.plan.steps() {
            let name = format!("Step {} ({})", step.key, excerpt(&step.title));
            let concerns = self.concerns(step, progress).into_iter();
            items.extend(concerns.map(|(concern, what)| (concern, format!("{name} {what}"))));
        }
        for (name, step) in self.history.dropped(self.plan) {
            let title = excerpt(&step.decision.title);
            let text = format!("Step {name} ({title}) ran, and has since dropped out");
            items.push((Concern::Dropped, text));
        }
        if self.plan.settlement().is_some() {
            items.push((Concern::ByHand, "The work was fitted to a moved target by hand.".into()));
        }
        items.sort_by_key(|(concern, _)| *concern);
        items.into_iter().map(|(_, text)| text).collect()
    }

    fn why_stopped(&self) -> Vec<(Concern, String)> {
        let plan = self.plan;
        let mut texts = Vec::new();
        if let Some(failure) = plan.error_details().filter(|failure| failure.step.is_none()) {
            texts.push(format!("The plan stopped: {}", failure.message));
        }
        if self.interrupted {
            texts.push("The plan was interrupted.".to_owned());
        }
        if let Some((reason, progress)) = undo_reason(plan).zip(undo_progress(plan)) {
            texts.push(format!("The undo began because {reason}"));
            texts.push(format!("Undo: {progress}"));
        }
        texts.into_iter().map(|text| (Concern::Stopped, text)).collect()
    }

    /// What a person must weigh before the work lands.
    fn to_decide(&self) -> Vec<(Concern, String)> {
        let plan = self.plan;
        let mut items = Vec::new();
        if !plan.is_gated() && !plan.settings().read_only {
            items.push((Concern::Untested, "Nothing was tested.".to_owned()));
        }
        if let Some(verdict) = plan.verdict() {
            if !verdict.changed_tests.is_empty() {
                let text = format!("Changed tests: {}", verdict.changed_tests.join(", "));
                items.push((Concern::ChangedTests, text));
            }
            if !verdict.touched_tests.is_empty() {
                let touched = listed(&verdict.touched_tests);
                let text = format!("Existing tests or test settings were changed: {touched}");
                items.push((Concern::ChangedTests, text));
            }
            if !verdict.excused_failures.is_empty() {
                let excused = listed(&verdict.excused_failures);
                let text = format!("Excused failures, which fail on the base too: {excused}");
                items.push((Concern::ExcusedFailures, text));
            }
        }
        if plan.is_review_overruled() {
            let text = "The whole change was approved over its reviewer's findings.";
            items.push((Concern::Finding, text.to_owned()));
        }
        let findings = all_findings(plan);
        for finding in findings.iter().take(FINDINGS_SHOWN) {
            items.push((Concern::Finding, format!("An open finding on {finding}")));
        }
        if findings.len() > FINDINGS_SHOWN {
            let more = counted(findings.len() - FINDINGS_SHOWN, "more open finding");
            items.push((Concern::Finding, format!("{more}, under Review")));
        }
        for (manifest, names) in self.new_dependencies {
            let text = format!("New dependencies in {manifest}: {}", names.join(", "));
            items.push((Concern::NewDependencies, text));
        }
        items
    }

    /// What is worth saying of one step.
    fn concerns(&self, step: &StrategyDecision, progress: &StepProgress) -> Vec<(Concern, String)> {
        let mut concerns = Vec::new();
        let why = progress.last_failure.as_ref().map(|failure| &failure.message);
        match (progress.state, why) {
            (StepState::Failed, Some(why)) => {
                concerns.push((Concern::Failed, format!("failed: {why}")))
            }
            (StepState::Blocked, Some(why)) => {
                concerns.push((Concern::Blocked, format!("is blocked: {why}")));
            }
            _ => {}
        }
        if is_waiting(self.plan, progress) {
            concerns
                .push((Concern::Waiting, format!("waits {}", awaited(self.plan, step, progress))));
        }
        if progress.wait.as_ref().is_some_and(|wait| wait.expired) {
            concerns.push((Concern::Deadline, "reached its deadline with no signal".to_owned()));
        }
        if progress.state != StepState::Done {
            concerns.extend(self.retries(step).map(|text| (Concern::Retried, text)));
        }
        if step.role == Role::Repair {
            concerns.push((Concern::Repair, format!("is a repair: {}", step.rationale)));
        }
        if step.skipped && self.history.has_events(step) {
            let text = match (&progress.skip_reason, why) {
                (Some(reason), _) => format!("was skipped: {reason}"),
                (None, Some(why)) => format!("was skipped after it stopped: {why}"),
                (None, None) => "was skipped".to_owned(),
            };
            concerns.push((Concern::Skipped, text));
        }
        if step.by_hand.is_some() {
            concerns.push((Concern::ByHand, "was done by hand".to_owned()));
        }
        if let Some(text) = step.guidance.last() {
            concerns.push((Concern::Corrected, format!("was corrected: {text}")));
        }
        if progress.state == StepState::Done
            && let Some(result) = &progress.result
        {
            let denied = &result.outcome.denied;
            if !denied.is_empty() {
                concerns.push((Concern::Denied, format!("was denied {}", listed(denied))));
            }
            let is_empty = result.changeset.as_ref().is_some_and(Changeset::is_empty);
            if is_empty && !step.role.is_derived() {
                concerns.push((Concern::NoChange, "changed nothing".to_owned()));
            }
            concerns.extend(warning(result).map(|text| (Concern::Warning, text)));
        }
        concerns
    }

    /// How often the step was retried, and how the last attempt before a retry ended.
    fn retries(&self, step: &StrategyDecision) -> Option<String> {
        let mut retried = Vec::new();
        for pair in self.history.attempts(step).windows(2) {
            // An attempt after a review or a correction is no retry.
            let has_failed = matches!(
                pair[0].how(),
                Some(StepMove::Failed { failure, .. }) if failure.exception_type != ExceptionType::Review
            );
            if has_failed && pair[0].decision.version == pair[1].decision.version {
                retried.push(&pair[0]);
            }
        }
        let last = retried.last()?;
        let times = counted(retried.len(), "time");
        Some(format!("was retried {times}; attempt {} {}", last.number, last.ending(false)))
    }
}
