//! The one page to read in the morning, in Markdown.

use super::{
    Diffstats, History,
    history::{spent, totals},
    last_summary,
    overview::{answer, standing, tests, warning},
    shown_state,
};
use crate::{
    lifecycle::{Plan, StepMove, StepProgress, StepState},
    plan::{
        decision::{Role, StrategyDecision},
        record::{Changeset, Judgement},
        text::{counted, excerpt, fenced, head, listed, tail},
    },
};

const SUMMARY_BYTES: usize = 600;
const OUTPUT_BYTES: usize = 3000;

pub(crate) struct Report<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) interrupted: bool,
    pub(crate) history: &'a History,
    pub(crate) stats: &'a Diffstats,
    /// The command to type next.
    pub(crate) next: &'a str,
}

impl Report<'_> {
    pub(crate) fn markdown(&self) -> Vec<String> {
        let plan = self.plan;
        let attempts = plan.steps().flat_map(|(step, _)| self.history.attempts(step));
        let mut attention =
            Vec::from_iter(self.attention().iter().map(|it| format!("- {}", escaped(it))));
        attention.extend(attention.is_empty().then(|| "Nothing.".to_owned()));
        let blocks = [
            vec![format!("# {}", escaped(&excerpt(&plan.spec().title)))],
            vec![format!(
                "Plan {} is {}. Its attempts took {}.",
                plan.id().short(),
                escaped(&standing(plan, self.interrupted)),
                spent((totals(attempts).0, plan.usage()))
            )],
            vec!["## Needs attention".to_owned()],
            attention,
            vec!["## Steps".to_owned()],
            self.steps(),
            vec!["## Verdict".to_owned()],
            self.verdict(),
            vec!["Next:".to_owned()],
            vec![fenced("sh", self.next)],
        ];
        blocks.join(&String::new())
    }

    /// What a person should look at, the gravest first.
    pub(crate) fn attention(&self) -> Vec<String> {
        let plan = self.plan;
        let stopped = plan.error_details().filter(|failure| failure.step.is_none());
        let mut items =
            Vec::from_iter(stopped.map(|failure| format!("The plan stopped: {}", failure.message)));
        items.extend(self.interrupted.then(|| "The plan was interrupted.".to_owned()));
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
        items.extend(
            plan.settlement().map(|_| "The work was fitted to a moved target by hand.".to_owned()),
        );
        if let Some(verdict) = plan.verdict().filter(|it| !it.changed_tests.is_empty()) {
            items.push(format!("Changed tests: {}", verdict.changed_tests.join(", ")));
        }
        let touched = plan.verdict().map(|it| &it.touched_tests).filter(|it| !it.is_empty());
        items.extend(
            touched
                .map(|it| format!("Existing tests or test settings were changed: {}", listed(it))),
        );
        items.extend(
            (!plan.is_gated() && !plan.settings().read_only)
                .then(|| "Nothing was tested.".to_owned()),
        );
        items
    }

    /// What is worth saying of one step, each with its rank in the report.
    fn concerns(&self, step: &StrategyDecision, progress: &StepProgress) -> Vec<(usize, String)> {
        let why = progress.last_failure.as_ref().map(|failure| &failure.message);
        let stuck = |state, verb| {
            why.filter(|_| progress.state == state).map(|why| format!("{verb}: {why}"))
        };
        let attempts = self.history.attempts(step);
        // An attempt after a correction is no retry.
        let again =
            attempts.windows(2).filter(|pair| pair[0].decision.version == pair[1].decision.version);
        let faults = Vec::from_iter(
            again
                .map(|pair| &pair[0])
                .filter(|it| matches!(it.how(), Some(StepMove::Failed { .. }))),
        );
        let result = progress.result.as_ref().filter(|_| progress.state == StepState::Done);
        let denied = result.map(|it| &it.outcome.denied).filter(|it| !it.is_empty());
        let is_empty = result.and_then(|it| it.changeset.as_ref()).is_some_and(Changeset::is_empty);
        let concerns = [
            stuck(StepState::Failed, "failed"),
            stuck(StepState::Blocked, "is blocked"),
            faults.last().map(|last| {
                let times = counted(faults.len(), "time");
                format!("was retried {times}; attempt {} {}", last.number, last.ending(false))
            }),
            (step.role == Role::Repair).then(|| format!("is a repair: {}", step.rationale)),
            (step.skipped && self.history.was_steered(step)).then(|| {
                why.map_or("was skipped".to_owned(), |why| {
                    format!("was skipped after it stopped: {why}")
                })
            }),
            step.by_hand.as_ref().map(|_| "was done by hand".to_owned()),
            step.guidance.last().map(|text| format!("was corrected: {text}")),
            denied.map(|calls| format!("was denied {}", listed(calls))),
            (is_empty && !step.role.is_derived()).then(|| "changed nothing".to_owned()),
            result.and_then(|result| warning(result)),
        ];
        concerns.into_iter().enumerate().filter_map(|(rank, what)| Some((rank, what?))).collect()
    }

    fn steps(&self) -> Vec<String> {
        let rows = self.plan.steps().map(|(step, progress)| {
            let attempts = self.history.attempts(step);
            let (time, usage) = totals(attempts);
            let printed =
                progress.result.as_ref().and_then(|it| it.outcome.output["stdout"].as_str());
            let said = last_summary(progress).or_else(|| printed?.trim_end().lines().last());
            let amended = (step.version > 0 && step.by_hand.is_none()).then_some(", corrected");
            let stat = progress.latest_changeset().and_then(|it| self.stats.get(it));
            row([
                format!("{} {}", step.key, excerpt(&step.title)),
                format!(
                    "{}{}",
                    shown_state(progress, self.interrupted),
                    amended.unwrap_or_default()
                ),
                head(said.unwrap_or_default(), SUMMARY_BYTES),
                stat.filter(|_| !step.skipped).map(ToString::to_string).unwrap_or_default(),
                if attempts.is_empty() { String::new() } else { spent((time, None)) },
                usage.map(|usage| usage.to_string()).unwrap_or_default(),
            ])
        });
        table(["Step", "State", "Summary", "Changed", "Time", "Cost"], rows)
    }

    fn verdict(&self) -> Vec<String> {
        let Some(verdict) = self.plan.latest_verdict() else {
            return vec![format!("Tests: {}.", tests(self.plan))];
        };
        let rows = verdict.checks.iter().map(|check| {
            row([&check.name, answer(check.judgement), &check.detail, &check.remedy]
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
