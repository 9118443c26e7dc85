//! A host of the library, and its plans: one stopped in each state of each phase, and workflows.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use planloom::{
    ActorError, Applier, Attempt, Candidate, Check, Command, Correction, Engine, EngineBuilder,
    Error, ErrorKind, Event, ExecuteActor, Failure, Filter, Gate, Intent, Landing, MemoryStore,
    NewPlan, Outcome, Phase, Plan, PlanId, PlanSpec, Push, Recorded, Result, Revision, StepMove,
    Store, StrategyDecision, Timestamp, Usage, Uuid, Verdict, async_trait, decide,
};
use serde_json::json;

pub const ACTOR: &str = "clerk";

struct Clerk;

#[async_trait]
impl ExecuteActor for Clerk {
    /// Its output shows what it was given, so that a change in that shows too.
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        let outcome = Outcome::new(json!([attempt.idempotency_key, attempt.step.input]));
        match attempt.step.key.as_str() {
            "count" => Ok(outcome.then([step("box"), step("crate")])),
            "send" => Ok(Outcome::child(PlanSpec::from_steps(ACTOR, [step("drive")]))),
            "weigh" => attempt.checkpoint(&json!({ "kilos": 1 })).await.map(|()| outcome),
            _ => Ok(outcome),
        }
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

/// A gate that fails the first head, so that the plan gains a repair.
#[derive(Default)]
struct Auditor {
    has_judged: AtomicBool,
}

#[async_trait]
impl Gate for Auditor {
    async fn judge(&self, candidate: &Candidate) -> Result<Verdict> {
        if self.has_judged.swap(true, Ordering::Relaxed) {
            return Clerk.judge(candidate).await;
        }
        Ok(Verdict::new([Check::failed("audit", "a coin is missing", "find it")]))
    }
}

fn step(key: &str) -> StrategyDecision {
    StrategyDecision::new(key, key)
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
    let interrupted = Command::Step("pack".into(), StepMove::Interrupted);
    logs.push(cut("step_started", [interrupted, Command::Pause]).await);
    let push = Push::new("review".to_owned(), "1f2e3d".to_owned(), None);
    let published = Command::Publish("https://forge.example/pull/1".to_owned());
    logs.push(cut("execute_complete", [Command::Push(push), published]).await);
    logs.push(rebased());
    logs.extend(workflows().await);
    logs.push(super::reviewed::log());
    logs
}

/// No engine here has this plan's files, so it is cancelled.
fn rebased() -> (PlanId, Vec<Recorded>) {
    let id = PlanId::from(Uuid::now_v7());
    let mut origin = NewPlan::from(PlanSpec::from_steps(ACTOR, [step("pick")]));
    origin.base = Some(Revision::new("first", "files".into()));
    let mut log = Vec::from_iter(Recorded::batch(0, Timestamp::now(), [Event::Created(origin)]));
    append(id, &mut log, Command::Rebase(Revision::new("second", "more files".into())));
    append(id, &mut log, Command::Cancel);
    (id, log)
}

/// Plans that grow, branch, have a child, sleep, wake and are undone.
async fn workflows() -> Vec<(PlanId, Vec<Recorded>)> {
    let builder = Engine::builder(MemoryStore::default()).actor(ACTOR, Clerk);
    let engine = builder.gate(Auditor::default()).applier(Clerk).build();
    let create = async |steps: Vec<StrategyDecision>| {
        let mut spec = PlanSpec::from_steps(ACTOR, steps);
        spec.settings.repairs = 1;
        engine.create(spec).await.unwrap().id()
    };

    let repaired = create(vec![step("pick")]).await;
    engine.run(repaired).await.unwrap();

    let sleeping = create(vec![
        step("count"),
        step("weigh").after(["count"]),
        step("send").after(["weigh"]),
        step("insure").when("weigh", "/1", "fragile"),
        step("greet").awaits("hello"),
        step("ask").awaits("answer").deadline(Duration::from_millis(1)),
        step("bill").after(["send"]).awaits("paid"),
    ])
    .await;
    engine.signal(sleeping, "hello", &json!({ "from": "Åse" }), "first").await.unwrap();
    engine.run(sleeping).await.unwrap();
    let far_off: Timestamp = "2200-01-01T00:00:00Z".parse().unwrap();
    let steps = [step("invoice").awaits("paid"), step("archive").not_before(far_off)];
    engine.correct(sleeping, Correction::replace("bill", steps)).await.unwrap();

    let undone =
        create(vec![step("pay").undo(ACTOR), step("bill").after(["pay"]).awaits("paid")]).await;
    engine.run(undone).await.unwrap();
    engine.undo(undone).await.unwrap();

    let woken = create(vec![step("archive").not_before(far_off)]).await;
    engine.run(woken).await.unwrap();

    let mut logs = Vec::new();
    for row in engine.list(&Filter::default()).await.unwrap() {
        let mut log = engine.log(row.id).await.unwrap();
        if row.id == woken {
            append(woken, &mut log, Command::Wake);
        }
        logs.push((row.id, log));
    }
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
        append(id, &mut log, command);
    }
    (id, log)
}

pub fn append(id: PlanId, log: &mut Vec<Recorded>, command: Command) {
    let plan = Plan::replay(id, log.iter().map(|entry| &entry.event)).unwrap();
    let events = decide(&plan, command).unwrap();
    log.extend(Recorded::batch(plan.version(), Timestamp::now(), events));
}
