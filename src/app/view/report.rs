//! The one page to read in the morning, in Markdown.

use super::{
    Diffstats, History,
    added::under_adders,
    attempts::by_whom,
    findings::{all_findings, review_standing},
    history::{spent, totals},
    last_summary,
    overview::{judgement_word, standing, tests, warning},
    progress::{awaited, is_waiting, remark, shown_state},
    undo::{undo_progress, undo_reason},
};
use crate::{
    Changeset, ExceptionType, Judgement, Plan, Role, StepMove, StepProgress, StepState,
    StrategyDecision,
    plan::text::{counted, excerpt, fenced, head, listed, tail},
};

const SUMMARY_BYTES: usize = 600;
const OUTPUT_BYTES: usize = 3000;

/// Why a step needs attention, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    Failed,
    Blocked,
    Waiting,
    Deadline,
    Retried,
    Repair,
    Skipped,
    ByHand,
    Corrected,
    Denied,
    NoChange,
    Warning,
}

pub(crate) struct ReportWriter<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) interrupted: bool,
    pub(crate) history: &'a History,
    pub(crate) stats: &'a Diffstats,
    /// The command to type next.
    pub(crate) next: &'a str,
}

impl ReportWriter<'_> {
    pub(crate) fn markdown(&self) -> Vec<String> {
        let plan = self.plan;
        let attempts = plan.steps().flat_map(|(step, _)| self.history.attempts(step));
        let mut attention =
            Vec::from_iter(self.attention().iter().map(|it| format!("- {}", escaped(it))));
        if attention.is_empty() {
            attention.push("Nothing.".to_owned());
        }
        let mut opening = vec![format!(
            "Plan {} is {}. Its attempts took {}.",
            plan.id().short(),
            escaped(&standing(plan, self.interrupted)),
            spent((totals(attempts).0, plan.usage()))
        )];
        if let Some(parent) = plan.parent() {
            let step = escaped(parent.step.as_str());
            opening.push(format!("It is a child of plan {}, step {step}.", parent.plan.short()));
        }
        let mut blocks = vec![
            vec![format!("# {}", escaped(&excerpt(&plan.spec().title)))],
            opening,
            vec!["## Needs attention".to_owned()],
            attention,
            vec!["## Steps".to_owned()],
            self.steps(),
            vec!["## Verdict".to_owned()],
            self.verdict(),
        ];
        blocks.extend(self.review());
        blocks.extend([vec!["Next:".to_owned()], vec![fenced("sh", self.next)]]);
        blocks.join(&String::new())
    }

    /// What a person should look at, the gravest first.
    pub(crate) fn attention(&self) -> Vec<String> {
        let plan = self.plan;
        let stopped = plan.error_details().filter(|failure| failure.step.is_none());
        let mut items =
            Vec::from_iter(stopped.map(|failure| format!("The plan stopped: {}", failure.message)));
        if self.interrupted {
            items.push("The plan was interrupted.".to_owned());
        }
        if let Some((reason, progress)) = undo_reason(plan).zip(undo_progress(plan)) {
            items.push(format!("The undo began because {reason}"));
            items.push(format!("Undo: {progress}"));
        }
        let mut of_steps: Vec<_> = plan
            .steps()
            .flat_map(|(step, progress)| {
                let name = format!("Step {} ({})", step.key, excerpt(&step.title));
                self.concerns(step, progress)
                    .into_iter()
                    .map(move |(rank, what)| (rank, format!("{name} {what}")))
            })
            .collect();
        of_steps.sort_by_key(|(rank, _)| *rank);
        items.extend(of_steps.into_iter().map(|(_, item)| item));
        items.extend(self.history.dropped(plan).iter().map(|(name, step)| {
            format!(
                "Step {name} ({}) ran, and has since dropped out",
                excerpt(&step.decision.title)
            )
        }));
        if plan.is_review_overruled() {
            items.push("The whole change was approved over its reviewer's findings.".to_owned());
        }
        let unfixed = plan.review().into_iter().flat_map(|review| review.must_fix());
        items.extend(
            unfixed.map(|finding| format!("On the whole change, the reviewer says {finding}")),
        );
        if plan.settlement().is_some() {
            items.push("The work was fitted to a moved target by hand.".to_owned());
        }
        if let Some(verdict) = plan.verdict().filter(|it| !it.changed_tests.is_empty()) {
            items.push(format!("Changed tests: {}", verdict.changed_tests.join(", ")));
        }
        if let Some(verdict) = plan.verdict().filter(|it| !it.touched_tests.is_empty()) {
            let touched = listed(&verdict.touched_tests);
            items.push(format!("Existing tests or test settings were changed: {touched}"));
        }
        if !plan.is_gated() && !plan.settings().read_only {
            items.push("Nothing was tested.".to_owned());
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
        concerns.extend(self.retries(step).map(|text| (Concern::Retried, text)));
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
        if let (StepState::Done, Some(result)) = (progress.state, &progress.result) {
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

    fn steps(&self) -> Vec<String> {
        let rows = under_adders(self.plan).into_iter().map(|(step, progress)| {
            let attempts = self.history.attempts(step);
            let (time, usage) = totals(attempts);
            let printed =
                progress.result.as_ref().and_then(|it| it.outcome.output["stdout"].as_str());
            let said = last_summary(progress).or_else(|| printed?.trim_end().lines().last());
            let mut state = shown_state(self.plan, progress, self.interrupted).to_string();
            state += &by_whom(self.plan, progress);
            if step.version > 0 && step.by_hand.is_none() {
                state += ", corrected";
            }
            if let Some(adder) = step.added_by() {
                state += &format!(", added by {adder}");
            }
            if let Some(remark) = remark(self.plan, step, progress) {
                state += &format!(" ({remark})");
            }
            let stat = progress.latest_changeset().and_then(|it| self.stats.get(it));
            let changed = match stat {
                Some(stat) if !step.skipped => stat.to_string(),
                _ => String::new(),
            };
            row([
                format!("{} {}", step.key, excerpt(&step.title)),
                state,
                head(said.unwrap_or_default(), SUMMARY_BYTES),
                changed,
                if attempts.is_empty() { String::new() } else { spent((time, None)) },
                usage.map(|usage| usage.to_string()).unwrap_or_default(),
            ])
        });
        table(["Step", "State", "Summary", "Changed", "Time", "Cost"], rows)
    }

    /// The blocks of the section on reviews, if there is anything to say.
    fn review(&self) -> Vec<Vec<String>> {
        let standing = review_standing(self.plan).map(|it| format!("Review: {it}."));
        let findings = all_findings(self.plan).into_iter().map(|it| format!("- {}", escaped(&it)));
        let mut blocks = vec![Vec::from_iter(standing), Vec::from_iter(findings)];
        blocks.retain(|block| !block.is_empty());
        if !blocks.is_empty() {
            blocks.insert(0, vec!["## Review".to_owned()]);
        }
        blocks
    }

    fn verdict(&self) -> Vec<String> {
        let Some(verdict) = self.plan.latest_verdict() else {
            return vec![format!("Tests: {}.", tests(self.plan))];
        };
        let rows = verdict.checks.iter().map(|check| {
            row([&check.name, judgement_word(check.judgement), &check.detail, &check.remedy]
                .map(str::to_owned))
        });
        let mut lines = vec![format!("The gate {}", escaped(&verdict.headline())), String::new()];
        lines.extend(table(["Check", "Result", "Detail", "Remedy"], rows));
        if verdict.judgement() != Judgement::Passed && !verdict.output.is_empty() {
            lines.extend([String::new(), fenced("text", tail(&verdict.output, OUTPUT_BYTES))]);
        }
        lines
    }
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = String>) -> Vec<String> {
    [row(headings.map(str::to_owned)), format!("{}|", "|---".repeat(N))]
        .into_iter()
        .chain(rows)
        .collect()
}

fn row<const N: usize>(cells: [String; N]) -> String {
    format!("| {} |", cells.map(|cell| escaped(&cell)).join(" | "))
}

/// `text` on one line, where it can start no tag, link, image or cell.
fn escaped(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace('\\', "\\\\").replace('<', "&lt;").replace('[', "\\[").replace('|', "\\|")
}
