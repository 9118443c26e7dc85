//! The next thing to type.

use super::status::{PlanStatus, belongs_to_a_host};
use crate::{
    Approval, ApprovalPoint, Error, ErrorKind, Failure, Phase, Plan, Refusal, Retry, State,
    app::{App, remedy::hint_of, text::quoted, view::first_wait},
    plan::record::Advice,
};

fn refusal(error: &Error) -> Option<&Refusal> {
    std::error::Error::source(error)?.downcast_ref()
}

fn waits_with_tests(plan: &Plan) -> bool {
    plan.rejection().is_none() && plan.approval().is_some_and(|it| it.point == ApprovalPoint::Tests)
}

/// Whether the plan's work conflicts with a target that has moved.
fn is_stuck_on_target(plan: &Plan) -> bool {
    let has_conflict = plan.error_details().is_some_and(|why| why.kind == ErrorKind::Conflict);
    has_conflict && plan.phase() == Phase::Execute
}

/// The key of a step that a person made by hand, if the plan has stopped at one.
fn stuck_edit(plan: &Plan) -> Option<String> {
    let step = plan.tree().get(plan.error_details()?.step.as_ref()?.as_str())?;
    if step.by_hand.is_some() { Some(quoted(step.key.as_str())) } else { None }
}

/// Whether the tests fail on a target that has moved, where an agent could repair the work after a rebase.
fn needs_rebase_to_repair(plan: &Plan) -> bool {
    plan.target_has_moved() && plan.spec().has_agent() && plan.why_no_rebase().is_none()
}

/// The approval that would overrule the reviewer, if that is what the plan has stopped for.
fn dispute(plan: &Plan) -> Option<Approval> {
    let approval = plan.approval().filter(|it| it.point == ApprovalPoint::Review)?;
    let is_open = plan.rejection().is_none() && plan.error_details()?.step == approval.step;
    if is_open { Some(approval) } else { None }
}

/// Why a sleeping plan has gone no further.
pub(super) fn why_asleep(plan: &Plan) -> Error {
    let hint = if plan.awaited_signals().is_empty() {
        "a worker carries it on when that is over; to look at it"
    } else if belongs_to_a_host(plan) {
        "send the signal, with any JSON value after its name"
    } else {
        "send the signal, with any JSON value after its name, then resume the plan"
    };
    Error::new(ErrorKind::Blocked, first_wait(plan)).with_hint(hint)
}

/// The flags with which to resume a plan whose gate could not measure.
fn flags_to_measure(plan: &Plan) -> &'static str {
    if plan.error_details().is_some_and(Failure::is_reviewers_own) {
        return "";
    }
    match plan.latest_verdict().and_then(|verdict| verdict.cause()?.advice) {
        Some(Advice::RunAgain) => "",
        Some(Advice::SetUp) => " --setup CMD",
        Some(Advice::AllowKnownFailures) => " --allow-known-failures",
        Some(Advice::AllowWrite) => " --allow-write PATH",
        Some(Advice::NameReports) => " --junit GLOB",
        None => " --test CMD",
    }
}

impl App {
    /// `error`, with the command to type at the end of its hint.
    pub(super) fn with_command(&self, error: Error, status: &PlanStatus) -> Error {
        let PlanStatus { plan, next, .. } = status;
        let on_plan = |verb: &str| self.command(format_args!("{verb} {}", plan.id().short()));
        let hint = match error.kind() {
            ErrorKind::Validation => return error,
            _ if matches!(refusal(&error), Some(Refusal::UnknownStep(_))) => on_plan("status"),
            _ if matches!(refusal(&error), Some(Refusal::NotWhatWasShown)) => {
                format!("look at it as it is now, then try again: {}", on_plan("status"))
            }
            ErrorKind::Plan if plan.state() == State::Applied && refusal(&error).is_none() => {
                return error;
            }
            // An error that the plan has not stopped with says all that there is to do.
            ErrorKind::Conflict | ErrorKind::Environment
                if plan.error_details().is_none()
                    && plan.phase() == Phase::Apply
                    && !plan.is_applying() =>
            {
                return error;
            }
            ErrorKind::NotFound if refusal(&error).is_none() => return error,
            ErrorKind::Plan if status.rolled_back.is_some() => {
                format!("it has been rolled back; to start again: {}", self.command("run FILE"))
            }
            ErrorKind::Plan if plan.state() == State::Applied => {
                format!("an applied plan cannot be changed; to undo it: {}", on_plan("rollback"))
            }
            ErrorKind::Plan | ErrorKind::Blocked | ErrorKind::Approval
                if let Some(dispute) = dispute(plan) =>
            {
                let step = dispute.step.map(|key| format!(" {}", quoted(key.as_str())));
                let diff = on_plan("diff") + &step.unwrap_or_default();
                let reject = on_plan("reject");
                format!(
                    "see the work: {diff}; side with the reviewer: {reject} --why TEXT; or overrule it: {next}"
                )
            }
            ErrorKind::Plan => match plan.error_details() {
                Some(failure) => format!("it stopped because {}; next: {next}", failure.message),
                None if plan.state().is_finished() => {
                    format!("it is {}; next: {next}", plan.state())
                }
                None => next.clone(),
            },
            ErrorKind::Held => format!(
                "wait for it, or stop it with {}, which keeps its finished steps; to watch it: {}",
                on_plan("pause"),
                on_plan("watch")
            ),
            ErrorKind::Conflict if is_stuck_on_target(plan) && plan.why_no_rebase().is_none() => {
                format!(
                    "settle it by hand with {} and amend, undo that change on the target and resume the plan, or have the steps that conflict run again: {next}",
                    on_plan("checkout")
                )
            }
            ErrorKind::CouldNotMeasure
                if plan.error_details().is_some_and(Failure::is_reviewers_own) =>
            {
                format!(
                    "mend the reviewer, or choose another with --reviewer NAME; this repeats only the review: {next}"
                )
            }
            ErrorKind::GateFailed if needs_rebase_to_repair(plan) => format!(
                "the target has moved; move the plan there, so that its agent can repair the work: {next}"
            ),
            ErrorKind::GateFailed if plan.target_has_moved() => format!(
                "the target has moved, and the work was tested on top of it; mend the target or correct a step, then: {next}"
            ),
            ErrorKind::Blocked if let Some(step) = stuck_edit(plan) => {
                let skip = on_plan("skip");
                format!("drop that edit with {skip} {step}, or fit it by hand and amend it: {next}")
            }
            ErrorKind::Blocked
                if plan.spec().target_kind.is_history()
                    && plan.error_details().is_some_and(|it| it.retry == Retry::Never) =>
            {
                let hint = hint_of(&error);
                let resume = on_plan("resume");
                format!("{hint}: {resume}; or skip it, amend it by hand, or answer it: {next}")
            }
            ErrorKind::Approval if waits_with_tests(plan) => {
                let diff = on_plan("diff");
                let reject = on_plan("reject");
                format!(
                    "see them: {diff} --tests; turn them down: {reject} --why TEXT; or accept them: {next}"
                )
            }
            _ => format!("{}: {next}", hint_of(&error)),
        };
        error.with_hint(hint)
    }

    /// The command that would carry the plan on, or else show its result.
    pub(super) fn next_command(&self, plan: &Plan, interrupted: bool, is_driven: bool) -> String {
        let on_plan = |verb: &str, rest: &str| {
            self.command(format_args!("{verb} {}{rest}", plan.id().short()))
        };
        let has_begun = plan.steps().any(|(_, step)| step.attempts > 0 || step.wait.is_some());
        let is_under_way = plan.is_approved() || has_begun;
        // Guidance means nothing to a shell command.
        let correction =
            if plan.spec().has_agent() { " STEP --with TEXT" } else { " STEP --shell CMD" };
        let blocked_step = plan
            .error_details()
            .filter(|it| it.retry == Retry::Never)
            .and_then(|it| it.step.as_ref());
        match (plan.phase(), plan.state(), plan.error_details().map(|failure| failure.kind)) {
            (_, state, kind)
                if let Some(name) = plan.spec().target_kind.session()
                    && !state.is_finished()
                    && (kind != Some(ErrorKind::Approval) || plan.rejection().is_some()) =>
            {
                self.command(format_args!("sessions merge {}", quoted(name)))
            }
            // Between two phases, a plan that is being driven is queued for a moment.
            (_, State::Queued, None) if is_driven => on_plan("watch", ""),
            (_, State::Queued, None) if belongs_to_a_host(plan) => on_plan("status", ""),
            (_, State::Processing, _) if is_driven => on_plan("watch", ""),
            (_, _, Some(ErrorKind::Paused)) => on_plan("resume", ""),
            (_, State::Sleeping, _) => self.command_to_wake(plan),
            (_, State::Undone, _) => on_plan("log", ""),
            // A plan that is being undone takes no correction.
            (_, _, Some(_)) if plan.is_undoing() => on_plan("resume", ""),
            _ if plan.rejection().is_some() => on_plan("correct", correction),
            (_, _, Some(ErrorKind::Approval)) => on_plan("approve", ""),
            _ if dispute(plan).is_some() => on_plan("approve", ""),
            (Phase::Apply, State::Queued, _) if plan.approval().is_some() => on_plan("approve", ""),
            (Phase::Apply, State::Queued, _) if let Some(pull_request) = plan.pull_request() => {
                if pull_request.is_current {
                    on_plan("correct", correction)
                } else {
                    on_plan("pr", "")
                }
            }
            (Phase::Execute, State::Queued, _) if is_under_way => on_plan("resume", ""),
            (_, _, Some(ErrorKind::Blocked)) if let Some(step) = stuck_edit(plan) => {
                on_plan("checkout", &format!(" {step}"))
            }
            (_, _, Some(ErrorKind::Blocked)) if let Some(step) = blocked_step => {
                on_plan("correct", &format!(" {} --with TEXT", quoted(step.as_str())))
            }
            _ if is_stuck_on_target(plan) && plan.why_no_rebase().is_none() => {
                on_plan("resume", " --rebase")
            }
            _ if is_stuck_on_target(plan) => on_plan("checkout", ""),
            (_, _, Some(ErrorKind::NoChange)) => on_plan("resume", " --allow-empty"),
            (_, _, Some(ErrorKind::OverBudget)) => on_plan("resume", " --budget USD"),
            (_, _, Some(ErrorKind::CouldNotMeasure)) => on_plan("resume", flags_to_measure(plan)),
            (_, _, Some(ErrorKind::GateFailed)) if needs_rebase_to_repair(plan) => {
                on_plan("resume", " --rebase")
            }
            (_, _, Some(ErrorKind::GateFailed)) if plan.target_has_moved() => on_plan("resume", ""),
            (_, _, Some(ErrorKind::GateFailed)) if plan.spec().has_agent() => on_plan(
                "resume",
                &format!(" --repairs {}", plan.settings().repairs.saturating_add(1)),
            ),
            (_, _, Some(ErrorKind::GateFailed)) => on_plan("correct", correction),
            (_, _, Some(_)) if plan.error_details().is_some_and(Failure::is_timeout) => {
                on_plan("resume", " --timeout DUR")
            }
            (_, _, Some(_)) => on_plan("resume", ""),
            _ if interrupted => on_plan("resume", ""),
            (phase, State::Queued, _) => on_plan(&phase.to_string(), ""),
            (Phase::Apply, State::Applied, _) => on_plan("diff", ""),
            (_, State::Complete, _) => {
                let last = plan
                    .results()
                    .last()
                    .map(|(step, _)| format!(" {}", quoted(step.key.as_str())));
                on_plan("log", &last.unwrap_or_default())
            }
            (_, State::Cancelled, _) if belongs_to_a_host(plan) => on_plan("log", ""),
            (_, State::Cancelled, _) => self.command("run FILE"),
            _ => on_plan("status", ""),
        }
    }

    /// The command that sends a sleeping plan its signal, or else shows what it waits for.
    fn command_to_wake(&self, plan: &Plan) -> String {
        let id = plan.id();
        if let Some((_, name)) = plan.awaited_signals().first() {
            let end_of_flags = if name.starts_with('-') { "-- " } else { "" };
            return self.command(format_args!(
                "signal {} {end_of_flags}{}",
                id.short(),
                quoted(name)
            ));
        }
        let shown = plan.awaited_children().first().copied().unwrap_or(id);
        self.command(format_args!("status {}", shown.short()))
    }
}
