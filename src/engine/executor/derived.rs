//! Steps whose change planloom works out from the plan itself. The only kind so far ticks the plan's file.
//!
//! Such a change is never replayed. It is made afresh on whatever files it is to land on.

use crate::{
    changeset::ChangesetStore,
    engine::step_services::{Stacked, StepServices},
    import::{Ticks, decode, import_spec},
    lifecycle::Plan,
    plan::{
        decision::{DecisionTree, Role, Strategy, StrategyDecision},
        error::Result,
        id::{StepKey, TreeId},
        record::Changeset,
    },
};

/// How a derived step's change is made.
pub(super) enum Derivation {
    Tick(Ticks),
}

impl Derivation {
    /// Nothing, unless `step` is derived and no person has taken it over.
    pub(super) fn of(plan: &Plan, step: &StrategyDecision) -> Option<Self> {
        match step.role {
            Role::Tick => Ticks::of(plan).map(Self::Tick),
            _ => None,
        }
    }

    /// `tree`, with the change made. It is never the plan's only change, so `base` itself stays as it is.
    pub(super) async fn apply(
        &self,
        changesets: &dyn ChangesetStore,
        tree: &TreeId,
        base: &TreeId,
    ) -> Result<TreeId> {
        if tree == base {
            return Ok(tree.clone());
        }
        let Self::Tick(ticks) = self;
        let file = changesets.read(tree, ticks.path()).await?;
        // A step may have removed the file, or made it unreadable.
        match file.map(|file| ticks.apply(&file)) {
            Some(Ok(ticked)) => changesets.write(tree, ticks.path(), Some(&ticked)).await,
            _ => Ok(tree.clone()),
        }
    }
}

/// `strategy`, with a last step that ticks the others if the base holds the very text that was read.
pub(super) async fn with_derived_steps(
    strategy: Strategy,
    plan: &Plan,
    changesets: &dyn ChangesetStore,
) -> Result<Strategy> {
    let spec = plan.spec();
    let Some((path, base)) = spec.plan_file.as_ref().zip(plan.base()) else { return Ok(strategy) };
    if spec.steps.is_some() || spec.strategist.is_some() || spec.settings.read_only {
        return Ok(strategy);
    }
    let tracked = changesets.read(&base.tree, path).await?.and_then(|file| decode(&file).ok());
    let is_same_text = tracked.is_some_and(|text| text.lines().eq(spec.definition.lines()));
    if !is_same_text || !import_spec(spec)?.can_be_ticked() {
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

impl StepServices {
    /// Puts the plan's `changes` on the `tip` of a target that has moved.
    pub(super) async fn stack_on_tip(
        &self,
        plan: &Plan,
        tip: &TreeId,
        changes: &[(StepKey, Changeset)],
    ) -> Result<Stacked> {
        let mut trees: Vec<TreeId> = Vec::new();
        for change in changes {
            let below = trees.last().unwrap_or(tip);
            let step = plan.tree().get(change.0.as_str());
            match step.and_then(|step| Derivation::of(plan, step)) {
                Some(derivation) => {
                    trees.push(derivation.apply(self.changesets()?, below, tip).await?)
                }
                None => match self.stack(below, std::slice::from_ref(change)).await? {
                    Ok(stacked) => trees.extend(stacked),
                    conflict => return Ok(conflict),
                },
            }
        }
        Ok(Ok(trees))
    }
}
