//! A host of the library, and its plans: one stopped in each state of each phase.

use std::sync::Arc;

use planloom::{
    ActorError, Applier, Attempt, Candidate, Check, Command, Engine, EngineBuilder, Error,
    ErrorKind, ExecuteActor, Failure, Gate, Intent, Landing, MemoryStore, Outcome, Phase, Plan,
    PlanId, PlanSpec, Recorded, Result, StepMove, Store, StrategyDecision, Timestamp, Usage,
    Verdict, async_trait, decide,
};
use serde_json::json;

pub const ACTOR: &str = "clerk";

struct Clerk;

#[async_trait]
impl ExecuteActor for Clerk {
    /// Its output shows what it was given, so that a change in that shows too.
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        Ok(Outcome::new(json!([attempt.idempotency_key, attempt.step.input])))
    }
}

#[async_trait]
impl Gate for Clerk {
    async fn judge(&self, _: &Candidate) -> Result<Verdict> {
        Ok(Verdict::new([Check::passed("audit", "the books balance")]))
    }
}

#[async_trait]
impl Applier for Clerk {
    async fn apply(&self, _: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        intent.record().await.map(|()| Landing::Landed)
    }
}

pub fn engine(store: Arc<dyn Store>) -> Engine {
    EngineBuilder::new(store).actor(ACTOR, Clerk).gate(Clerk).applier(Clerk).build()
}

pub async fn logs() -> Vec<(PlanId, Vec<Recorded>)> {
    let halt = |kind| Command::Halt(Arc::new(Failure::from(&Error::new(kind, "the line is down"))));
    let mut logs = Vec::new();
    // Each phase is cut as it is queued, and in its midst.
    for (queued, midst) in [
        ("created", "strategize_started"),
        ("strategize_complete", "step_started"),
        ("execute_complete", "apply_intended"),
    ] {
        logs.push(cut(queued, []).await);
        logs.push(cut(queued, [Command::Cancel]).await);
        logs.push(cut(midst, []).await);
        logs.push(cut(midst, [halt(ErrorKind::Blocked)]).await);
        logs.push(cut(midst, [halt(ErrorKind::Environment)]).await);
    }
    let start = || Command::Start(Phase::Execute);
    let rare = [
        Command::Step("pack".into(), StepMove::Withdrawn),
        Command::Spend(Usage::new(20, 10)),
        Command::Defer(Timestamp::UNIX_EPOCH),
        start(),
        Command::Recover,
        start(),
        Command::Suspend,
    ];
    logs.push(cut("step_started", rare).await);
    logs
}

/// A real run's log up to its last event named `name`, as a crash there leaves it, and `then` these commands.
async fn cut(name: &str, then: impl IntoIterator<Item = Command>) -> (PlanId, Vec<Recorded>) {
    let mut steps = ["pick", "pack"].map(|key| StrategyDecision::new(key, key));
    steps[1].after = vec!["pick".into()];
    steps[1].input = json!({ "kilos": 1.5, "to": "Åse" });
    let mut spec = PlanSpec::from_steps(ACTOR, steps);
    spec.scope = "acme".to_owned();
    spec.metadata = json!({ "by": "Ann" });
    spec.idempotency_key = Some(format!("order-{}", fastrand::u32(..)));
    let engine = engine(Arc::new(MemoryStore::default()));
    let id = engine.create(spec).await.unwrap().id();
    engine.run(id).await.unwrap();
    let mut log = engine.log(id).await.unwrap();
    log.truncate(log.iter().rposition(|entry| entry.event.name() == name).unwrap() + 1);
    for command in then {
        let plan = Plan::replay(id, log.iter().map(|entry| &entry.event)).unwrap();
        let events = decide(&plan, command).unwrap();
        log.extend(Recorded::batch(plan.version(), Timestamp::now(), events));
    }
    (id, log)
}
