//! All that an actor is given for one attempt of one step.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{
    progress::{MoveSender, UsageMeter},
    prompt::Briefing,
    tool::{SIGNAL_VARIABLE, ToolContext, ToolRunner},
};
use crate::{
    changeset::{context::PlanFiles, sandbox::Access},
    lifecycle::{Memory, Signal},
    plan::{
        decision::{DecisionTree, Invariant, Strategy, StrategyDecision},
        error::Result,
        id::{PlanId, StepKey},
        record::{ActorError, AgentChoice, Ancestry, Failure, PlanSpec, Review},
        secrets::Secrets,
    },
    store::secrets,
};

/// One attempt of one step.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Attempt {
    /// The plan.
    pub plan_id: PlanId,
    /// What was asked for, with the settings in force.
    pub spec: Arc<PlanSpec>,
    /// The plan's decisions. If it has grown past 1,000 steps, those that were added last may be missing.
    pub tree: Arc<DecisionTree>,
    /// The step.
    pub step: StrategyDecision,
    /// Which attempt of it this is, from 1.
    pub number: u32,
    /// How many attempts have failed so far, of those that count against its retries.
    pub failures: u32,
    /// The outputs of the steps that it waits for directly.
    pub dependencies: Arc<BTreeMap<StepKey, Value>>,
    /// Why the last attempt did not stand.
    pub last_failure: Option<Arc<Failure>>,
    /// What the last attempt had changed. Those changes are not in the sandbox, unless it `goes_on`.
    pub earlier_diff: Option<String>,
    /// Whether the sandbox holds the files that the last attempt left. Only the runtime actor's agents go on so.
    pub goes_on: bool,
    /// The folder to work in, if the plan has files.
    pub sandbox: Option<PathBuf>,
    /// The variables that a command in that folder must get, on top of the inherited ones.
    pub environment: Vec<(String, OsString)>,
    /// The host's tools. [`Self::call_tool`] calls one.
    pub tools: ToolRunner,
    /// Whether changes to the sandbox will be discarded.
    pub read_only: bool,
    /// Fires when the attempt times out, or the run is stopped.
    pub cancellation: CancellationToken,
    /// The same for each retry, and after a crash, for as long as the step and its inputs are.
    pub idempotency_key: String,
    /// If this attempt undoes its step, the idempotency key that the step itself had.
    pub undoes: Option<String>,
    /// Of its dependencies, those that a step has added, by their adder.
    pub(crate) added: Arc<HashMap<StepKey, Vec<StepKey>>>,
    pub(crate) signal: Option<Arc<Signal>>,
    /// What an earlier attempt with the same key last saved.
    pub(crate) checkpoint: Option<Value>,
    pub(crate) move_requests: Option<MoveSender>,
    pub(crate) usage: UsageMeter,
    pub(crate) files: Option<PlanFiles>,
    pub(crate) secrets: Secrets,
    /// What a confined command may touch. It is set together with `sandbox` and `environment`.
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub(crate) access: Access,
    /// The agent that has taken the step over from its own.
    pub(crate) fallback: Option<AgentChoice>,
    pub(crate) memory: Memory,
    /// The earlier steps for its workspace to show, and how a prompt tells of them.
    pub(crate) ancestry: Option<Ancestry>,
    pub(crate) history_guide: Option<&'static str>,
    /// The review that last sent the step's work back.
    pub(crate) objection: Option<Arc<Review>>,
    /// Whether it is the reviewer's call, which has a log of its own.
    pub(crate) is_reviewers: bool,
}

impl Attempt {
    /// The first attempt of a plan's only step, for trying an actor on its own.
    pub fn new(plan_id: &str, step: StrategyDecision) -> Result<Self> {
        Ok(Self {
            plan_id: plan_id.parse()?,
            spec: Arc::default(),
            tree: Arc::new(DecisionTree::new(Strategy::new([StrategyDecision::new(
                step.key.clone(),
                &step.title,
            )]))?),
            number: 1,
            failures: 0,
            undoes: None,
            added: Arc::default(),
            signal: None,
            checkpoint: None,
            move_requests: None,
            usage: UsageMeter::default(),
            dependencies: Arc::default(),
            last_failure: None,
            earlier_diff: None,
            goes_on: false,
            sandbox: None,
            environment: Vec::new(),
            access: Access::default(),
            tools: ToolRunner::default(),
            read_only: false,
            cancellation: CancellationToken::new(),
            idempotency_key: format!("{plan_id}/{}", step.key),
            files: None,
            secrets: Secrets::among(secrets::inherited()),
            fallback: None,
            memory: Memory::default(),
            ancestry: None,
            history_guide: None,
            objection: None,
            is_reviewers: false,
            step,
        })
    }

    /// The rules that bind every step.
    pub fn invariants(&self) -> &[Invariant] {
        &self.tree.strategy().invariants
    }

    /// The commands that must succeed once the step is carried out.
    pub(crate) fn checks(&self) -> impl Iterator<Item = &String> {
        let of_invariants = self.invariants().iter().flat_map(|rule| &rule.checks);
        self.step.checks.iter().chain(&self.spec.settings.step_check).chain(of_invariants)
    }

    /// How long it may take.
    pub(crate) fn timeout(&self) -> Duration {
        self.step.timeout.unwrap_or(self.spec.settings.timeout)
    }

    /// Whether the runtime actor gives the step to an agent or a model.
    pub(crate) fn is_an_agents(&self) -> bool {
        self.spec.gives_to_agent(&self.step)
    }

    fn log(&self) -> Option<PathBuf> {
        let files = self.files.as_ref()?;
        Some(if self.is_reviewers {
            files.review_log(self.step.lineage(), self.number)
        } else {
            files.log(self.step.lineage(), self.number)
        })
    }

    /// The paths of the documents that are kept with the plan.
    pub fn documents(&self) -> Vec<String> {
        let names = self.spec.documents.keys();
        names
            .filter_map(|name| Some(self.files.as_ref()?.document(name).display().to_string()))
            .collect()
    }

    /// The tenant that the plan belongs to.
    pub fn scope(&self) -> &str {
        &self.spec.scope
    }

    /// The host's own notes on the plan.
    pub fn metadata(&self) -> &Value {
        &self.spec.metadata
    }

    /// The plan's `project_links`.
    pub fn resources(&self) -> &Value {
        &self.spec.project_links
    }

    /// Calls one of the host's tools, in this attempt's sandbox.
    pub async fn call_tool(&self, name: &str, input: Value) -> Result<Value, ActorError> {
        self.tools.call(name, input, &self.tool_context()).await
    }

    /// Says what the step is doing now, to whoever watches its tools. It is not recorded.
    pub fn report_activity(&self, activity: &str) {
        if let Some(watcher) = &self.tools.watcher {
            watcher(self.plan_id, &self.step.key, activity);
        }
    }

    pub(crate) fn tool_context(&self) -> ToolContext {
        let mut environment = self.environment.clone();
        if let Some(signal) = &self.signal {
            environment.push((SIGNAL_VARIABLE.to_owned(), signal.value.to_string().into()));
        }
        ToolContext {
            plan_id: self.plan_id,
            step: self.step.key.clone(),
            attempt: self.number,
            sandbox: self.sandbox.clone(),
            environment,
            log: self.log(),
            read_only: self.read_only,
            cancellation: self.cancellation.clone(),
            #[cfg(feature = "git")]
            secrets: self.secrets.clone(),
            #[cfg(feature = "git")]
            confinement: self.spec.settings.sandbox.clone(),
            #[cfg(feature = "git")]
            access: self.access.clone(),
        }
    }

    /// All of this, written out for a coding agent.
    pub fn prompt(&self) -> String {
        let briefing = Briefing {
            spec: &self.spec,
            tree: &self.tree,
            step: &self.step,
            memory: &self.memory,
            history_guide: self.history_guide,
            checks: self.checks().collect(),
            documents: self.documents(),
            dependencies: &self.dependencies,
            signal: self.signal.as_deref(),
            whole_plan: self.files.as_ref().map(PlanFiles::definition),
            last_failure: self.last_failure.as_deref(),
            earlier_diff: self.earlier_diff.as_deref(),
            goes_on: self.goes_on,
            objection: self.objection.as_deref(),
            read_only: self.read_only,
        };
        briefing.to_string()
    }
}
