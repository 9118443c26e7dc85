//! Finished work, as a gate and an applier are shown it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::{
    import::Ticks,
    lifecycle::Plan,
    plan::{
        id::{Digest, PlanId, StepKey},
        record::{Head, PlanSpec, Revision, StepResult, TestCheck},
    },
};

/// A plan's finished work: what a [`Gate`](crate::Gate) judges and an [`Applier`](crate::Applier) lands.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Candidate {
    /// The plan.
    pub plan_id: PlanId,
    /// What was asked for, with the settings in force.
    pub spec: Arc<PlanSpec>,
    /// The revision that `head` is built on, if the plan has files.
    pub base: Option<Revision>,
    /// The results put together. With the plan's id, its digest serves as an idempotency key.
    pub head: Head,
    /// Each step's result, in plan order.
    pub results: Vec<(StepKey, Arc<StepResult>)>,
    /// Fires when the run is stopped.
    pub cancellation: CancellationToken,
    /// The branch that the plan came from. A target that does not exist yet starts from its tip.
    pub source: Option<String>,
    /// What was ticked in the plan's file.
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub(crate) ticks: Option<Ticks>,
}

impl Candidate {
    /// Work with no results yet, for trying a gate or an applier outside an engine.
    ///
    /// `trees` is its base and its head, if it has files.
    pub fn new(plan_id: PlanId, spec: PlanSpec, trees: Option<(Revision, Revision)>) -> Self {
        let digest = Digest::of(&trees);
        let (base, revision) = trees.unzip();
        Self {
            plan_id,
            spec: Arc::new(spec),
            base,
            head: Head { digest, revision },
            results: Vec::new(),
            cancellation: CancellationToken::new(),
            source: None,
            ticks: None,
        }
    }

    pub(crate) fn of(plan: &Plan, head: Head, cancellation: CancellationToken) -> Self {
        let results = plan.results().map(|(step, result)| (step.key.clone(), Arc::clone(result)));
        Self {
            plan_id: plan.id(),
            spec: checking_tests(Arc::clone(plan.spec())),
            base: plan.base().cloned(),
            head,
            results: results.collect(),
            cancellation,
            source: plan.source().map(str::to_owned),
            ticks: Ticks::of(plan),
        }
    }
}

/// No choice of checks lets a plan land with tests that fail.
fn checking_tests(mut spec: Arc<PlanSpec>) -> Arc<PlanSpec> {
    if spec.settings.test.as_ref().is_some_and(|test| !test.checks.contains(&TestCheck::Tests))
        && let Some(test) = &mut Arc::make_mut(&mut spec).settings.test
    {
        test.checks.push(TestCheck::Tests);
    }
    spec
}
