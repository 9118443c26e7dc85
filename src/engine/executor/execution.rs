//! The state of one pass through Execute that is not on the record.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

use super::{
    attempt::{SharedInputs, StepEnd, StepTask},
    leased::LeasedPlan,
    phases::PlanExecutor,
};
use crate::{
    actor::{ExecuteActor, progress::MoveRequest},
    engine::{guard::PhaseResult, limits::Permit, step_services::StepServices, verifier::Verifier},
    plan::{decision::DecisionTree, error::Source, id::StepKey},
};

/// A step's lineage, and how its task has ended.
pub(super) type Ended = (StepKey, PhaseResult<StepEnd>);

/// What the loop keeps of a task that it has spawned.
pub(super) struct RunningTask {
    /// The key that its step has now.
    pub key: StepKey,
    pub stop: CancellationToken,
    /// Whether it was stopped to make way for a correction.
    pub is_interrupted: bool,
}

pub(super) struct Execution<'a> {
    pub executor: &'a PlanExecutor,
    pub leased: &'a mut LeasedPlan,
    pub services: Arc<StepServices>,
    pub verifiers: Arc<[Arc<dyn Verifier>]>,
    /// The actor of every step, if the executor has no engine to look names up in.
    pub only_actor: Option<Arc<dyn ExecuteActor>>,
    /// Tasks whose start is staged. They begin once it is committed.
    pub starting: Vec<(Box<StepTask>, Permit)>,
    /// Its place in the queue for room to run an attempt, while it has one ready.
    pub admission: Option<BoxFuture<'static, Permit>>,
    pub running: JoinSet<Ended>,
    /// Those tasks, by the lineages of their steps.
    pub tasks: BTreeMap<StepKey, RunningTask>,
    /// Stops every task.
    pub stop_tasks: CancellationToken,
    /// The inputs of the step that started last. The steps of a parallel group share them.
    pub last_inputs: Option<Arc<SharedInputs>>,
    /// What attempts are given in place of a large tree that grows. Sharing that would copy it at each growth.
    pub frozen_tree: Option<Arc<DecisionTree>>,
    /// The actors' own errors, for the steps that failed for good.
    pub sources: HashMap<StepKey, Source>,
    pub move_requests: mpsc::UnboundedReceiver<MoveRequest>,
    /// The attempts whose requested moves are staged, to be told once they are committed.
    pub saving: Vec<oneshot::Sender<()>>,
    /// When the inbox was last read for the sake of a deadline.
    pub inbox_read_at: Timestamp,
}
