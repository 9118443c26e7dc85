//! Lending the ready steps to a host's own world.

use std::{fmt::Debug, sync::LazyLock};

use cucumber::{
    World,
    codegen::{StepConstructor, WorldInventory, inventory},
    step::{Collection, Context},
};
use futures_util::future::LocalBoxFuture;

use super::world::PlanWorld;

/// The steps of the world `W`, and the ready ones, which act on the [`PlanWorld`] that it holds.
///
/// Pass them to cucumber: `Shop::cucumber().steps(plan_steps()).run_and_exit("features")`.
pub fn plan_steps<W>() -> Collection<W>
where
    W: World + WorldInventory + Debug + AsMut<PlanWorld>,
{
    let mut steps = W::collection();
    for step in inventory::iter::<<PlanWorld as WorldInventory>::Given> {
        let (location, regex, _) = step.inner();
        steps = steps.given(Some(location), regex(), forward);
    }
    for step in inventory::iter::<<PlanWorld as WorldInventory>::When> {
        let (location, regex, _) = step.inner();
        steps = steps.when(Some(location), regex(), forward);
    }
    for step in inventory::iter::<<PlanWorld as WorldInventory>::Then> {
        let (location, regex, _) = step.inner();
        steps = steps.then(Some(location), regex(), forward);
    }
    steps
}

/// A step is a plain function, which cannot capture the ready one. So this looks that up again.
fn forward<W: AsMut<PlanWorld>>(world: &mut W, context: Context) -> LocalBoxFuture<'_, ()> {
    static READY: LazyLock<Collection<PlanWorld>> = LazyLock::new(PlanWorld::collection);
    let found = READY.find(&context.step).ok().flatten();
    let (step, ..) = found.expect("cucumber has matched this to one ready step");
    step(world.as_mut(), context)
}
