//! The plan's own file, where it is among the plan's files. Only the built-in last step may tick it.

use super::crew::{Clash, Crew};
use crate::{
    changeset::ChangesetStore,
    import::{Ticks, decode, import_spec},
    lifecycle::Plan,
    plan::{
        decision::{DecisionTree, Role, Strategy, StrategyDecision},
        error::Result,
        id::{StepKey, TreeId},
        record::Changeset,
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
        || !import_spec(spec)?.can_be_ticked()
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

impl Crew {
    /// `tree`, with `ticks` made in the plan's file, unless that has been removed or spoilt.
    pub(super) async fn tick(&self, tree: &TreeId, ticks: &Ticks, base: &TreeId) -> Result<TreeId> {
        // Ticks alone never count as a change.
        if tree == base {
            return Ok(tree.clone());
        }
        let changesets = self.changesets()?;
        match changesets.read(tree, ticks.path()).await?.map(|file| ticks.apply(&file)) {
            Some(Ok(ticked)) => changesets.write(tree, ticks.path(), Some(&ticked)).await,
            _ => Ok(tree.clone()),
        }
    }

    /// Replays `changes` on the `tip` of a target that has moved. The ticks are made afresh there,
    /// since the plan's file may have changed.
    pub(super) async fn stack_on_tip(
        &self,
        plan: &Plan,
        tip: &TreeId,
        changes: &[(StepKey, Changeset)],
    ) -> Result<Result<Vec<TreeId>, Clash>> {
        let is_tick =
            |key: &StepKey| plan.tree().get(key.as_str()).is_some_and(|it| it.role == Role::Tick);
        let position = changes.iter().position(|(key, _)| is_tick(key));
        let Some((ticks, position)) = plan.ticks().zip(position) else {
            return self.stack(tip, changes).await;
        };
        let mut trees = match self.stack(tip, &changes[..position]).await? {
            Ok(trees) => trees,
            clash => return Ok(clash),
        };
        let ticked = self.tick(trees.last().unwrap_or(tip), &ticks, tip).await?;
        let later = self.stack(&ticked, &changes[position + 1..]).await?;
        trees.push(ticked);
        Ok(later.map(|later| [trees, later].concat()))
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
