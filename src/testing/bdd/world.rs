//! What one scenario has: a harness, a script and a plan.

use std::{cell::Cell, fmt, thread};

use crate::{
    engine::EngineBuilder,
    lifecycle::{Plan, StepProgress},
    plan::{
        error::{Error, Result},
        id::PlanId,
        record::PlanSpec,
    },
    testing::{calls::Call, harness::Harness, script::Script},
};

/// The cucumber world of the ready steps. Run it as it is, or hold it in your own and use [`plan_steps`](super::plan_steps).
///
/// Your own steps can change the `spec` until the plan is created, and use the `kit` at any time.
#[derive(cucumber::World)]
#[non_exhaustive]
pub struct PlanWorld {
    /// The harness.
    pub kit: Harness,
    /// The script, which stands in for every actor that the host has not given.
    pub script: Script,
    /// The plan to create.
    pub spec: PlanSpec,
    id: Option<PlanId>,
    /// The error of the host's last call, until a step has expected it.
    error: Cell<Option<Error>>,
}

impl Default for PlanWorld {
    fn default() -> Self {
        let script = Script::new();
        let kit = Harness::new(script.clone());
        Self { kit, script, spec: PlanSpec::default(), id: None, error: Cell::default() }
    }
}

impl PlanWorld {
    /// A world with the host's own actors. The script stands in for any others.
    pub fn with_actors(
        configure: impl Fn(EngineBuilder) -> EngineBuilder + Send + 'static,
    ) -> Self {
        let mut world = Self::default();
        world.kit.deploy(configure);
        world
    }

    /// The plan's id. The plan is created from `spec` when it is first needed.
    ///
    /// # Panics
    ///
    /// If the plan is refused, or a call has failed and no step has expected that.
    pub async fn id(&mut self) -> PlanId {
        self.create().await;
        self.assert_no_error();
        self.id.expect("the plan was refused")
    }

    /// The plan, as its log leaves it.
    ///
    /// # Panics
    ///
    /// As [`id`](Self::id) does.
    pub async fn plan(&mut self) -> Plan {
        let id = self.id().await;
        self.kit.plan(id).await.expect("the plan cannot be read")
    }

    /// Keeps the error of a call, for `Then the call fails with "…"`. Any other ready step then fails.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        self.assert_no_error();
        result.map_err(|error| self.error.set(Some(error))).ok()
    }

    pub(super) async fn create(&mut self) {
        if self.id.is_none() {
            let started = self.kit.start(self.spec.clone()).await;
            self.id = self.keep(started);
        }
    }

    pub(super) fn take_error(&mut self) -> Option<Error> {
        self.error.take()
    }

    fn assert_no_error(&self) {
        if let Some(error) = self.error.take() {
            panic!("the last call failed: {error}");
        }
    }

    /// Every plan but the scenario's own.
    async fn children(&mut self) -> Vec<Plan> {
        let id = self.id().await;
        let mut plans = self.kit.plans().await.expect("the plans cannot be read");
        plans.retain(|plan| plan.id() != id);
        plans
    }

    pub(super) async fn only_child(&mut self) -> Plan {
        let mut children = self.children().await;
        assert_eq!(children.len(), 1, "there is not exactly one child plan");
        children.remove(0)
    }

    /// Where the step `key` stands, in the plan or else in a child.
    pub(super) async fn step(&mut self, key: &str) -> StepProgress {
        let mut plans = vec![self.plan().await];
        plans.extend(self.children().await);
        let step = plans.iter().find_map(|plan| plan.step(key));
        step.unwrap_or_else(|| panic!("there is no step {key:?}")).clone()
    }

    pub(super) fn history(&self) -> Vec<Call> {
        self.assert_no_error();
        self.kit.history()
    }
}

/// A scenario whose last step is a call that failed must not pass.
impl Drop for PlanWorld {
    fn drop(&mut self) {
        if let Some(error) = self.error.take()
            && !thread::panicking()
        {
            // cucumber hides a panic's own message.
            eprintln!("a scenario ends with a call that failed: {error}");
            panic!("the last call failed: {error}");
        }
    }
}

impl fmt::Debug for PlanWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PlanWorld").field("kit", &self.kit).finish_non_exhaustive()
    }
}
