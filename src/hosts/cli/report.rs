//! How a command ends: where the plan stands, and the next thing to type.

use super::{
    place::{Place, quoted},
    rollback::rollback_line,
};
use crate::{
    domain::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
        record::{Failure, Judgement},
    },
    hosts::wire,
    rules::{
        lifecycle::{Phase, Plan, State},
        view::{checks, last_lines, summary},
    },
    system::clock::Clock,
};

impl Place<'_> {
    /// The plan, and whether it is interrupted.
    pub(super) async fn load(&self, id: PlanId) -> Result<(Plan, bool)> {
        let (plan, row) = (self.engine.plan(id).await?, self.engine.row(id).await?);
        Ok((plan, row.is_interrupted(Clock::default().now())))
    }

    /// Prints the plan that a command has moved, and passes on the command's error.
    pub(super) async fn report(&self, id: PlanId, outcome: Result<Plan>) -> Result<()> {
        let ((plan, interrupted), error) = match outcome {
            Ok(plan) => ((plan, false), None),
            Err(error) => match self.load(id).await {
                Ok(loaded) => (loaded, Some(error)),
                Err(_) => return Err(error),
            },
        };
        let error = error.map(|error| self.with_command(error, &plan, interrupted));
        let undone = self.rolled_back(&plan).await;
        let mut lines = Vec::new();
        if !error.as_ref().is_some_and(|error| {
            matches!(error.kind(), ErrorKind::Plan | ErrorKind::Held | ErrorKind::Validation)
        }) {
            lines.push(String::new());
            lines.extend(summary(&plan, interrupted));
            lines.extend(undone.as_deref().map(rollback_line));
            lines.extend(evidence(&plan));
        }
        if error.is_none() {
            lines.push(format!("Next: {}", self.next_command(&plan, interrupted)));
        }

        self.console
            .conclude(|| wire::plan(&plan, interrupted, undone.as_deref(), error.as_ref()), lines);
        error.map_or(Ok(()), Err)
    }

    /// `error`, with the command to type at the end of its hint.
    pub(super) fn with_command(&self, error: Error, plan: &Plan, interrupted: bool) -> Error {
        let hint = match error.kind() {
            ErrorKind::Validation => return error,
            ErrorKind::Plan => match plan.error_details() {
                Some(failure) => format!(
                    "it stopped because {}; next: {}",
                    failure.message,
                    self.next_command(plan, interrupted)
                ),
                None if plan.state().is_finished() => format!(
                    "it is {}; next: {}",
                    plan.state(),
                    self.next_command(plan, interrupted)
                ),
                None => self.next_command(plan, interrupted),
            },
            ErrorKind::Held => format!(
                "wait for it, or stop it: {}",
                self.command(format_args!("cancel {}", plan.id().short()))
            ),
            _ => format!("{}: {}", error.hint(), self.next_command(plan, interrupted)),
        };
        error.with_hint(hint)
    }

    pub(super) fn next_command(&self, plan: &Plan, interrupted: bool) -> String {
        let on_plan = |verb: &str, rest: &str| {
            self.command(format_args!("{verb} {}{rest}", plan.id().short()))
        };
        match (plan.phase(), plan.state(), plan.error_details().map(|failure| failure.kind)) {
            (_, _, Some(ErrorKind::Approval)) => on_plan("approve", ""),
            (Phase::Execute, State::Queued, _) if plan.is_approved() => on_plan("resume", ""),
            (_, _, Some(ErrorKind::NoChange)) => on_plan("resume", " --allow-empty"),
            (_, _, Some(ErrorKind::OverBudget)) => on_plan("resume", " --budget USD"),
            (_, _, Some(ErrorKind::CouldNotMeasure)) => on_plan("resume", " --test CMD"),
            (_, _, Some(ErrorKind::GateFailed)) if plan.target_has_moved() => on_plan("resume", ""),
            (_, _, Some(ErrorKind::GateFailed)) if plan.spec().has_agent() => on_plan(
                "resume",
                &format!(" --repairs {}", plan.settings().repairs.saturating_add(1)),
            ),
            (_, _, Some(ErrorKind::GateFailed)) => self.command("run FILE"),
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
            (_, State::Cancelled, _) => self.command("run FILE"),
            _ => on_plan("status", ""),
        }
    }
}

/// What the step or the gate that stopped the plan had to say.
pub(super) fn evidence(plan: &Plan) -> Vec<String> {
    let verdict = plan.latest_verdict().filter(|verdict| verdict.judgement() != Judgement::Passed);
    let mut lines = verdict.map(checks).unwrap_or_default();
    let output = verdict
        .map(|verdict| &verdict.output)
        .or(plan.error_details().map(|failure| &failure.output));
    lines.extend(output.into_iter().flat_map(|output| last_lines(output)));
    lines
}
