//! A whole plan put as one step, so that it can be reviewed as a step is.

use serde_json::json;

use super::{plan::Plan, state::StepState};
use crate::plan::{
    decision::{Role, StrategyDecision},
    record::Outcome,
    text::{excerpt, fenced, head, tail},
};

/// What the steps' texts may take in all, and what their summaries may.
const STEPS_BYTES: usize = 48 * 1024;
const SUMMARIES_BYTES: usize = 16 * 1024;
/// No step's text or summary is cut to less than this.
const SHORTEST_BYTES: usize = 200;
const TEST_NAMES_BYTES: usize = 8 * 1024;

impl Plan {
    /// A step with an empty key, which asks for all that the plan does.
    pub(crate) fn as_one_step(&self) -> StrategyDecision {
        let planned = self.steps().filter(|(step, _)| step.role == Role::Planned);
        let planned = Vec::from_iter(planned);
        let each = share(STEPS_BYTES, planned.len());
        let mut parts = Vec::new();
        for (step, progress) in planned {
            let heading = format!("### Step {}: {}", step.key, excerpt(&step.title));
            if progress.state == StepState::Skipped {
                parts.push(format!("{heading}\nThis step is left out. Do not ask for it."));
                continue;
            }
            let mut lines = vec![heading, head(&step.body, each)];
            lines.extend(step.guidance.iter().map(|it| format!("A person's correction: {it}")));
            let overruled = progress.review().into_iter().flat_map(|review| review.must_fix());
            lines.extend(overruled.map(|it| format!("A person has overruled this finding: {it}")));
            lines.retain(|line| !line.is_empty());
            parts.push(lines.join("\n"));
        }
        let mut body = head(&parts.join("\n\n"), 2 * STEPS_BYTES);
        if let Some(verdict) = self.verdict().filter(|it| !it.changed_tests.is_empty()) {
            let names = head(&verdict.changed_tests.join("\n"), TEST_NAMES_BYTES);
            body += &format!(
                "\n\n### Changed tests\nAs they were before, these tests fail on the new code, or \
                 they are gone. A person will decide whether to accept that. In a finding, give \
                 your opinion: does the plan call for the change, or was a test weakened?\n{}",
                fenced("text", &names)
            );
        }
        StrategyDecision { body, ..StrategyDecision::new("", &self.spec().title) }
    }

    /// What the agents of its steps said, as one summary.
    pub(crate) fn outcome_as_one_step(&self) -> Outcome {
        let results = Vec::from_iter(self.results().filter(|(step, _)| step.needs_agent()));
        let each = share(SUMMARIES_BYTES, results.len());
        let said = results.iter().map(|(step, result)| {
            format!("Step {}: {}", step.key, tail(result.outcome.said().trim(), each))
        });
        Outcome::new(json!({ "summary": Vec::from_iter(said).join("\n\n") }))
    }
}

fn share(bytes: usize, among: usize) -> usize {
    (bytes / among.max(1)).max(SHORTEST_BYTES)
}
