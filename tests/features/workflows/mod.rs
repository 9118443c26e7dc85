//! A host that tests its workflows with the public test kit: the ready steps, beside steps of its own.

mod actors;
mod given;
mod metrics;
mod then;
mod when;

use metrics_util::debugging::Snapshotter;
use planloom::{Plan, Result, testing::PlanWorld};
use tokio::task::JoinHandle;

#[derive(Debug, cucumber::World)]
#[world(init = Self::new)]
pub struct Host {
    plans: PlanWorld,
    /// A call of `Engine::wait`.
    waiter: Option<JoinHandle<Result<Plan>>>,
    recorder: Option<Snapshotter>,
    metrics: Vec<metrics::Metric>,
}

impl Host {
    fn new() -> Self {
        Self {
            plans: PlanWorld::with_actors(actors::register),
            waiter: None,
            recorder: None,
            metrics: Vec::new(),
        }
    }
}

impl AsMut<PlanWorld> for Host {
    fn as_mut(&mut self) -> &mut PlanWorld {
        &mut self.plans
    }
}
