//! What each phase returns, folded from the plan's log.

use std::path::PathBuf;

use crate::engine::components::Components;
use crate::{
    lifecycle::Plan,
    plan::{
        decision::{Invariant, InvariantRecord, StrategyDecision},
        id::{Digest, StepKey},
        record::{Changeset, Revision, Verdict},
    },
};

/// What Strategize decided.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct StrategizeResult {
    /// The steps, in file order. The first is the root.
    pub decisions: Vec<StrategyDecision>,
    /// The rules that bind them.
    pub invariants: Vec<InvariantRecord>,
}

impl StrategizeResult {
    pub(super) fn of(plan: &Plan) -> Self {
        let strategy = plan.tree().strategy();
        Self {
            decisions: strategy.decisions.clone(),
            invariants: strategy.invariants.iter().map(Invariant::record).collect(),
        }
    }
}

/// What Execute did, whoever its actor was.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ExecuteResult {
    /// Names all of the plan's results together.
    pub changeset_id: Digest,
    /// How many tool calls those results took.
    pub tool_calls_count: u64,
    /// The roots of the sandboxes that the steps had.
    pub sandbox_refs: Vec<PathBuf>,
    /// The gate's verdict, if the plan has a gate.
    pub verdict: Option<Verdict>,
}

impl ExecuteResult {
    /// A result with no tool calls, sandboxes or verdict.
    pub fn new(changeset_id: impl Into<Digest>) -> Self {
        Self {
            changeset_id: changeset_id.into(),
            tool_calls_count: 0,
            sandbox_refs: Vec::new(),
            verdict: None,
        }
    }
}

/// What the runtime actor did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RuntimeExecuteResult {
    /// What any actor's run gives.
    pub result: ExecuteResult,
    /// Each step's changeset, in plan order.
    pub changesets: Vec<(StepKey, Changeset)>,
    /// The line of commits that holds them.
    pub head: Option<Revision>,
}

/// What [`PlanExecutor::run_execute`](crate::PlanExecutor::run_execute) returns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Executed {
    /// The stub ran, or a host's own actor.
    Actor(ExecuteResult),
    /// The runtime actor ran.
    Runtime(RuntimeExecuteResult),
}

impl Executed {
    pub(super) fn of(plan: &Plan, components: &Components) -> Self {
        let result = ExecuteResult {
            tool_calls_count: plan.results().map(|(_, result)| result.outcome.tool_calls).sum(),
            sandbox_refs: components
                .context
                .iter()
                .map(|context| context.sandbox().root().to_owned())
                .collect(),
            verdict: plan.verdict().cloned(),
            ..ExecuteResult::new(plan.head().map_or("", |head| head.digest.as_str()))
        };
        if components.actor.is_some() || components.actors.is_some() || components.context.is_none()
        {
            return Self::Actor(result);
        }
        let head = plan.head().and_then(|head| head.revision.clone());
        Self::Runtime(RuntimeExecuteResult { result, changesets: plan.changesets(), head })
    }

    /// What any actor's run gives.
    pub fn result(&self) -> &ExecuteResult {
        match self {
            Self::Actor(result) | Self::Runtime(RuntimeExecuteResult { result, .. }) => result,
        }
    }
}
