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

/// What the last step is to tick.
pub(super) struct Ticks {
    /// Keys and titles.
    earned: HashSet<(StepKey, String)>,
    base: Option<TreeId>,
}

impl Ticks {
    /// An agent that changed nothing may not have done the work, so its step earns none.
    pub(super) fn earned_in(plan: &Plan) -> Self {
        let earned = plan.results().filter(|(step, result)| {
            !step.shell.is_empty() || result.changeset.as_ref().is_some_and(|it| !it.is_empty())
        });
        Self {
            earned: earned.map(|(step, _)| (step.key.clone(), step.title.clone())).collect(),
            base: plan.first_base().map(|base| base.tree.clone()),
        }
    }
}

impl Crew {
    /// `tree`, with `ticks` made in the plan's file, unless a step has removed or spoilt that.
    pub(super) async fn tick(
        &self,
        spec: &PlanSpec,
        tree: &TreeId,
        ticks: &Ticks,
    ) -> Result<TreeId> {
        // Ticks alone never count as a change.
        if ticks.base.as_ref() == Some(tree) {
            return Ok(tree.clone());
        }
        let (changesets, path) =
            (self.changesets()?, spec.plan_file.as_deref().unwrap_or_default());
        let is_finished = |step: &StrategyDecision| {
            ticks.earned.contains(&(step.key.clone(), step.title.clone()))
        };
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
