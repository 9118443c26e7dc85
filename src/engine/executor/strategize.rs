//! Strategize, and finding its decisions again for Execute.

use std::sync::Arc;

use super::{derived::with_derived_steps, leased::LeasedPlan, phases::PlanExecutor};
use crate::engine::{
    guard::{PhaseResult, guarded},
    recovery::FailureRecord,
    submission::working_folder,
};
use crate::{
    actor::{StrategizeStubActor, StrategyRequest},
    changeset::sandbox::Purpose,
    engine::awake::sleep_awake,
    import::import_spec,
    lifecycle::{Command, Phase, Plan, Refusal, actors_of},
    plan::{
        decision::{DecisionTree, Strategy},
        error::{Error, ErrorKind, Result},
        id::StepKey,
        record::ActorError,
        retry::Retry,
    },
};

impl PlanExecutor {
    pub(super) async fn strategize(&self, leased: &mut LeasedPlan) -> PhaseResult {
        let spec = Arc::clone(leased.plan().spec());
        let strategy = match &spec.steps {
            Some(steps) => Some(steps.clone()),
            None => self.consult_until_answered(leased).await?,
        };
        let Some(strategy) = strategy else {
            leased.take_all_requests();
            return Ok(());
        };
        let strategy = match &self.components.context {
            Some(context) => {
                with_derived_steps(strategy, leased.plan(), context.changeset_store().as_ref())
                    .await?
            }
            None => strategy,
        };
        self.adopt(leased, strategy.with_invariants(spec.settings.invariants.clone()))?;
        leased.stage(Command::Complete)?;
        if let Some((context, root)) =
            self.components.context.as_ref().zip(leased.plan().decision_root_id().cloned())
        {
            leased.commit().await?;
            _ = context.root.set(root);
        }
        Ok(())
    }

    /// Retries the strategist's failures and waits out its rate limits, as a step's would be.
    ///
    /// There is no strategy if a request has stopped it.
    async fn consult_until_answered(
        &self,
        leased: &mut LeasedPlan,
    ) -> PhaseResult<Option<Strategy>> {
        let policy = leased.plan().settings().retry;
        let mut wait_left = leased.plan().settings().max_wait;
        loop {
            let mut error = match self.consult(leased).await {
                Err(error) if !leased.stop_token().is_cancelled() => error,
                strategy => {
                    leased.phase_retries = 0;
                    return strategy;
                }
            };
            let wait = if let Retry::Postponed(wait) = error.failure.retry {
                let Some(left) = wait_left.checked_sub(wait) else {
                    error.failure.block_for_waiting_too_long();
                    return Err(error);
                };
                wait_left = left;
                wait
            } else {
                let failures = leased.phase_retries + 1;
                let record = FailureRecord {
                    plan_id: leased.plan().id(),
                    phase: Phase::Strategize,
                    count: failures,
                    failure: error.failure().clone(),
                };
                let recovery = self.components.recovery.as_ref();
                match recovery.and_then(|recovery| recovery.retry_delay(&policy, &record)) {
                    Some(wait) if policy.allows(failures, error.failure.retry) => {
                        leased.report(record);
                        leased.phase_retries = failures;
                        wait
                    }
                    _ => return Err(error),
                }
            };
            let until = self.components.clock.after(wait);
            leased.stage(Command::Defer(until))?;
            if !leased.sleep_until(until).await? {
                return Ok(None);
            }
        }
    }

    /// Asks the strategist. One that the plan names gets a copy of the base to look at, which is then discarded.
    async fn consult(&self, leased: &mut LeasedPlan) -> PhaseResult<Option<Strategy>> {
        leased.commit().await?;
        let plan = leased.plan();
        let mut request = StrategyRequest {
            plan_id: plan.id(),
            spec: Arc::clone(plan.spec()),
            cancellation: leased.stop_token().child_token(),
            sandbox: None,
            environment: Vec::new(),
            access: Default::default(),
            tools: self.components.tools.clone().unwrap_or_default(),
            files: None,
            secrets: self.components.secrets(plan).await?,
            usage: Default::default(),
        };
        let mut workspace = None;
        if let (Some(_), Some(context), Some(base)) =
            (&plan.spec().strategist, &self.components.context, plan.base())
        {
            request.files.insert(context.files(plan.id())).write_out(plan.spec())?;
            let keep = &plan.settings().keep;
            let opened = context.sandbox().open_keeping(&base.tree, Purpose::Step, keep).await?;
            request.sandbox = Some(working_folder(plan.settings(), opened.root())?);
            request.environment = opened.environment();
            request.access = opened.access();
            workspace = Some(opened);
        }
        let strategist = self.components.strategist.as_deref().unwrap_or(&StrategizeStubActor);
        let limit = plan.settings().timeout;
        let answer = async {
            tokio::select! {
                biased;
                strategy = guarded(&request.cancellation, strategist.strategize(&request)) => strategy,
                () = sleep_awake(limit) => Err(ActorError::failed(format!("the strategist timed out after {limit:?}"))),
            }
        };
        let strategy = leased.attend(&request.cancellation, answer).await;
        if let Some(workspace) = workspace {
            workspace.close().await;
        }
        if let Some(usage) = request.usage.take() {
            leased.stage(Command::Spend(usage))?;
        }
        strategy?.transpose()
    }

    /// Every strategy enters a plan here, whoever made it.
    pub(super) fn adopt(&self, leased: &mut LeasedPlan, strategy: Strategy) -> Result<()> {
        self.components.check_commands(strategy.commands())?;
        self.components.check_actors(&actors_of(leased.plan().spec(), &strategy.decisions))?;
        leased.stage(Command::Decide(Arc::new(DecisionTree::new(strategy)?)))
    }

    /// The decisions that Execute would run: those in the log, unless the lifecycle service keeps its own.
    ///
    /// Stored decisions that are missing or corrupt give way to the plan's definition, with a
    /// warning. Once a step has a result, or the plan an approval, a guess could do harm, so then it is an error.
    pub async fn build_decisions(&self, plan: &Plan) -> Result<Strategy> {
        let changed = self.changed_decisions(plan).await?;
        Ok(changed.unwrap_or_else(|| plan.tree().strategy().clone()))
    }

    /// Those decisions, if they differ from the log's.
    pub(super) async fn changed_decisions(&self, plan: &Plan) -> Result<Option<Strategy>> {
        let logged = plan.tree().strategy();
        let rules = &plan.settings().invariants;
        let strategy = match self.stored_decisions(plan).await? {
            Some(stored) => stored,
            None if rules.iter().all(|rule| logged.invariants.contains(rule)) => return Ok(None),
            None => logged.clone(),
        };
        let strategy = strategy.with_invariants(rules.clone());
        Ok(if strategy == *logged { None } else { Some(strategy) })
    }

    async fn stored_decisions(&self, plan: &Plan) -> Result<Option<Strategy>> {
        let Some(stored) = self.service.stored_strategy(plan.id()).await? else { return Ok(None) };
        let root = stored.decision_root_id.ok_or(Refusal::NoDecisions)?;
        let fault = match stored.decisions.as_deref().map(serde_json::from_str::<Vec<_>>) {
            Some(Ok(mut decisions)) => {
                // The host has only what was decided, and not what steps have added since.
                decisions.extend(plan.tree().decisions().iter().filter(|it| it.added).cloned());
                return Ok(Some(Strategy { decisions, ..plan.tree().strategy().clone() }));
            }
            Some(Err(cause)) => format!("its stored decisions are corrupt: {cause}"),
            None => "it has no stored decisions".to_owned(),
        };
        if plan.is_approved() || plan.steps().any(|(_, step)| step.result.is_some()) {
            return Err(Error::new(
                ErrorKind::Store,
                format!("plan {} has results or an approval, but {fault}", plan.id()),
            )
            .with_hint("restore the plan's decisions from a backup"));
        }
        tracing::warn!(plan_id = %plan.id(), "reading the plan's definition again, since {fault}");
        let spec = plan.spec();
        let written = import_spec(spec)?.strategy;
        Ok(Some(rooted_at(&root, written)))
    }
}

/// `strategy`, with its first step renamed to `root` wherever it is named.
fn rooted_at(root: &StepKey, mut strategy: Strategy) -> Strategy {
    let first = strategy.decisions.first().map(|step| step.key.clone());
    let in_steps = strategy.decisions.iter_mut().flat_map(|step| {
        [&mut step.key]
            .into_iter()
            .chain(&mut step.parent)
            .chain(&mut step.after)
            .chain(&mut step.follows)
    });
    let names = in_steps.chain(strategy.groups.iter_mut().flat_map(|group| &mut group.members));
    names.filter(|key| Some(&**key) == first.as_ref()).for_each(|key| key.clone_from(root));
    strategy
}
