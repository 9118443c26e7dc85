//! The one page to read in the morning, in Markdown.

use super::{
    Diffstats, History,
    added::under_adders,
    attempts::by_whom,
    findings::{all_findings, review_standing},
    history::{spent, totals},
    last_summary,
    overview::{judgement_word, standing, tests},
    progress::{remark, shown_state},
};
use crate::{
    Judgement, Plan,
    plan::text::{counted, excerpt, fenced, head, tail},
};

const SUMMARY_BYTES: usize = 600;
const OUTPUT_BYTES: usize = 3000;

pub(crate) struct ReportWriter<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) interrupted: bool,
    pub(crate) history: &'a History,
    pub(crate) stats: &'a Diffstats,
    /// What a person should look at, the gravest first.
    pub(crate) attention: &'a [String],
    /// How the target has moved, if it has.
    pub(crate) target: Option<String>,
    /// The command to type next, if the reader is at the plan's repository.
    pub(crate) next: Option<&'a str>,
}

impl ReportWriter<'_> {
    pub(crate) fn markdown(&self) -> Vec<String> {
        let plan = self.plan;
        let attempts = plan.steps().flat_map(|(step, _)| self.history.attempts(step));
        let mut attention =
            Vec::from_iter(self.attention.iter().map(|it| format!("- {}", escaped(it))));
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
        opening.extend(self.target.iter().map(|moved| format!("The target {}.", escaped(moved))));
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
        if let Some(next) = self.next {
            blocks.extend([vec!["Next:".to_owned()], vec![fenced("sh", next)]]);
        }
        blocks.join(&String::new())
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
            if attempts.len() > 1 {
                state += &format!(", {}", counted(attempts.len(), "attempt"));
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
