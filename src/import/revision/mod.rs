//! A plan's steps once its text is replaced.

mod predecessors;
mod typed;

use self::predecessors::predecessors;
use crate::lifecycle::Plan;
use crate::{
    import::{import_as, import_spec},
    plan::{
        decision::{DecisionTree, Role, StrategyDecision},
        error::{Error, Result},
        format::Format,
    },
};

impl Plan {
    /// The steps of `definition`, each with what is known of the step that it carries on from.
    pub(crate) fn revised(&self, definition: &str, format: Option<Format>) -> Result<DecisionTree> {
        if let Some(adder) = self.tree().decisions().iter().find_map(|step| step.added_by()) {
            let message = format!("step {adder} has added steps, and a text cannot hold those");
            return Err(Error::validation(message).with_hint("correct or replace single steps"));
        }
        let spec = self.spec();
        let read = import_as(definition, spec.tag.as_deref(), format.or(spec.format))?.strategy;
        if self.is_typed() {
            return self.with_added_steps(typed::revised(self, read)?);
        }
        let mut strategy = read.with_invariants(spec.settings.invariants.clone());
        let written = self.as_written();
        let predecessors = predecessors(&written, &strategy.decisions);
        for (step, predecessor) in strategy.decisions.iter_mut().zip(predecessors) {
            let Some((old, (now, progress))) =
                predecessor.map(|node| (&written[node], self.step_at(node)))
            else {
                step.lineage = Some(format!("{}~{}", step.key, self.version()).into());
                continue;
            };
            step.lineage = Some(now.lineage().clone()).filter(|lineage| *lineage != step.key);
            let is_unchanged = step.wording() == old.wording();
            // Mending a typo must not bring back what a person has corrected.
            step.version = now.version;
            step.guidance.clone_from(&now.guidance);
            if step.shell == old.shell {
                step.shell.clone_from(&now.shell);
            }
            if is_unchanged {
                // Ticking what this very plan has done must not throw that work away.
                let is_done_here = progress.result.is_some() && !now.skipped;
                let was_skipped = now.skipped && !old.skipped;
                let was_brought_back = old.skipped && !now.skipped;
                step.skipped = (step.skipped && !is_done_here && !was_brought_back) || was_skipped;
                step.by_hand.clone_from(&now.by_hand);
            }
        }
        self.with_added_steps(strategy)
    }

    /// The planned steps, as the plan's text has them: without what corrections have changed.
    fn as_written(&self) -> Vec<StrategyDecision> {
        let spec = self.spec();
        let planned = self.tree().decisions().iter().filter(|it| it.role == Role::Planned);
        let is_text = spec.steps.is_none() && spec.strategist.is_none();
        match import_spec(spec).map(|read| read.strategy.decisions) {
            Ok(written) if is_text && written.len() == planned.clone().count() => written,
            _ => planned.cloned().collect(),
        }
    }
}
