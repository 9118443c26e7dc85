//! The plan's own file, where it is among the plan's files. Only the built-in last step may tick it.

use std::collections::HashSet;

use super::crew::Crew;
use crate::{
    domain::{
        decision::{DecisionTree, Role, Strategy, StrategyDecision},
        error::Result,
        id::{StepKey, TreeId},
        record::PlanSpec,
    },
    parts::changeset::ChangesetStore,
    rules::{
        import::{decode, import, tick},
        lifecycle::Plan,
    },
};

/// `strategy`, with a last step that ticks the others if the base holds the very text that was read.
pub(super) async fn with_tick(
    strategy: Strategy,
    plan: &Plan,
    changesets: &dyn ChangesetStore,
) -> Result<Strategy> {
    let spec = plan.spec();
    let is_written = spec.steps.is_none() && spec.strategist.is_none() && !spec.settings.read_only;
    let Some((path, base)) = spec.plan_file.as_ref().zip(plan.base()).filter(|_| is_written) else {
        return Ok(strategy);
    };
    let tracked = changesets.read(&base.tree, path).await?.and_then(|file| decode(&file).ok());
    if !tracked.is_some_and(|text| text.lines().eq(spec.definition.lines()))
        || !import(&spec.definition, spec.tag.as_deref())?.can_be_ticked()
    {
        return Ok(strategy);
    }
    let step = StrategyDecision {
        role: Role::Tick,
        ..StrategyDecision::new("", format!("Tick the finished steps in {path}"))
    };
    let keys =
        std::iter::once("tick".to_owned()).chain((2..).map(|number| format!("tick-{number}")));
    Ok(DecisionTree::new(strategy)?.with_last(keys, step))
}

/// The steps that have earned a tick. An agent that changed nothing may not have done the work.
pub(super) fn finished(plan: &Plan) -> HashSet<(StepKey, String)> {
    let earned = plan.results().filter(|(step, result)| {
        !step.shell.is_empty() || result.changeset.as_ref().is_some_and(|change| !change.is_empty())
    });
    let is_changed = plan.results().any(|(step, result)| {
        step.role == Role::Planned
            && result.changeset.as_ref().is_some_and(|change| !change.is_empty())
    });
    // Ticks alone never count as a change.
    earned.filter(|_| is_changed).map(|(step, _)| (step.key.clone(), step.title.clone())).collect()
}

impl Crew {
    /// `tree`, with `finished` ticked in the plan's file, unless a step has removed or spoilt that.
    pub(super) async fn tick(
        &self,
        spec: &PlanSpec,
        tree: &TreeId,
        finished: &HashSet<(StepKey, String)>,
    ) -> Result<TreeId> {
        let (changesets, path) =
            (self.changesets()?, spec.plan_file.as_deref().unwrap_or_default());
        let is_finished =
            |step: &StrategyDecision| finished.contains(&(step.key.clone(), step.title.clone()));
        match changesets
            .read(tree, path)
            .await?
            .map(|file| tick(&file, spec.tag.as_deref(), is_finished))
        {
            Some(Ok(ticked)) => changesets.write(tree, path, Some(&ticked)).await,
            _ => Ok(tree.clone()),
        }
    }

    /// `output`, with the plan's file as it is in `input`.
    pub(super) async fn without_plan_edits(
        &self,
        path: &str,
        input: &TreeId,
        output: TreeId,
    ) -> Result<TreeId> {
        let changesets = self.changesets()?;
        let (old, new) =
            tokio::try_join!(changesets.read(input, path), changesets.read(&output, path))?;
        if old == new { Ok(output) } else { changesets.write(&output, path, old.as_deref()).await }
    }
}
