//! A shop that uses the library, and whose plans the command is pointed at. The command has none of its actors.

use std::time::Duration;

use cucumber::{given, then, when};
use planloom::{
    ActorError, Attempt, Correction, Engine, Outcome, PlanId, PlanSpec, SqliteStore,
    StrategyDecision as Step,
};
use serde_json::json;

use super::developer::Developer;

const SHOP: &str = "shop";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How many times the large plan's loop goes round.
const ROUNDS: u64 = 500;

fn engine(me: &Developer) -> Engine {
    let store = SqliteStore::open(me.scratch.path().join("shop.db")).unwrap();
    let is_bank_closed = me.note("bank closed").exists();
    let refund = move |_: Attempt| async move {
        if is_bank_closed {
            Err(ActorError::failed("the bank is closed").permanent())
        } else {
            Ok(())
        }
    };
    Engine::builder(store)
        .actor_fn(SHOP, act)
        .actor_fn("refund", refund)
        .actor_fn("restock", |_| async { Ok(()) })
        .build()
}

async fn act(attempt: Attempt) -> Result<Outcome, ActorError> {
    let done = Outcome::new(json!({ "large": false, "signal": attempt.signal::<String>()? }));
    let key = attempt.step.key.as_str();
    Ok(match key {
        "find" => {
            done.then([Step::new("book", "Pick the book"), Step::new("lamp", "Pick the lamp")])
        }
        "lamp" => done.then([Step::new("bulb", "Add a bulb")]),
        "ship" => {
            let steps = [Step::new("collect", "Hand over the parcel").awaits("collected")];
            Outcome::child(spec("Delivery", steps))
        }
        "left" | "right" => {
            let (count, after): (u32, String) = attempt.input()?;
            done.then(
                (0..count).map(|it| Step::new(format!("{key}-{it}"), "Part").after([&*after])),
            )
        }
        _ => match attempt.step.input.as_u64() {
            Some(round) if round < ROUNDS => {
                done.then([
                    Step::new(format!("round-{round}"), "Again").with_input(json!(round + 1))
                ])
            }
            _ => done,
        },
    })
}

fn spec(title: &str, steps: impl IntoIterator<Item = Step>) -> PlanSpec {
    let mut spec = PlanSpec::from_steps(SHOP, steps);
    spec.title = title.to_owned();
    spec
}

/// Runs the plan until it sleeps. `$ORDER` is then its id, and `$CHILD` that of any child.
async fn start(me: &mut Developer, spec: PlanSpec) {
    let engine = engine(me);
    let id = engine.create(spec).await.unwrap().id();
    let plan = engine.run(id).await.unwrap();
    me.shell_variables.insert("ORDER".to_owned(), id.to_string());
    for child in plan.awaited_children() {
        me.shell_variables.insert("CHILD".to_owned(), child.to_string());
    }
}

fn plan_id(me: &Developer, variable: &str) -> PlanId {
    me.shell_variables[variable].parse().unwrap()
}

#[given(regex = r"^a shop's plan \$ORDER, which sleeps, and has the child plan \$CHILD$")]
async fn an_order(me: &mut Developer) {
    let steps = [
        Step::new("pay", "Take the payment").undo("refund"),
        Step::new("review", "Ask a manager").when("pay", "/large", true),
        Step::new("find", "Find the goods").after(["pay"]).undo("restock"),
        Step::new("ship", "Ship them").after(["find"]),
        Step::new("confirm", "Confirm the address")
            .after(["pay"])
            .awaits("answer")
            .deadline(2 * DAY),
        Step::new("wrap", "Wrap a gift").after(["confirm"]),
        Step::new("remind", "Ask for a rating").after(["pay"]).delay(3 * DAY),
    ];
    start(me, spec("Order 81", steps)).await;
    let skip = Correction::skip("wrap").with("there is no paper");
    engine(me).correct(plan_id(me, "ORDER"), skip).await.unwrap();
}

#[given("a shop's plan whose step has reached its deadline with no signal")]
async fn an_unanswered_order(me: &mut Developer) {
    let step = Step::new("confirm", "Confirm").awaits("answer").deadline(Duration::from_millis(1));
    start(me, spec("Order 82", [step])).await;
}

#[given("the shop is running a plan that has begun a short sleep")]
async fn a_short_sleep(me: &mut Developer) {
    let engine = engine(me);
    let step = Step::new("cool", "Let it cool").delay(Duration::from_secs(3));
    let id = engine.create(spec("Baking", [step])).await.unwrap().id();
    let mut events = engine.subscribe(id, 0);
    tokio::spawn(async move { engine.run(id).await });
    while events.next().await.unwrap().unwrap().event.name() != "slept" {}
}

/// Each step of one fan-out waits for all of the other.
#[given(regex = r"^a shop's plan with a long loop, and two fan-outs of (\d+) steps each$")]
async fn a_large_plan(me: &mut Developer, count: u32) {
    let steps = [
        Step::new("open", "Open the shop").awaits("morning"),
        Step::new("loop", "Count the stock").with_input(json!(0)),
        Step::new("left", "Fan out").after(["loop"]).with_input(json!([count, "open"])),
        Step::new("right", "Fan out again").with_input(json!([count, "left"])),
    ];
    start(me, spec("Stocktaking", steps)).await;
}

#[given("the shop's store is my store")]
fn the_shops_store(me: &mut Developer) {
    let store = me.scratch.path().join("shop.db").display().to_string();
    me.variables.push(("PLANLOOM_STORE".to_owned(), store));
}

#[when("the shop has carried its plan on")]
async fn the_shop_carries_on(me: &mut Developer) {
    engine(me).run(plan_id(me, "ORDER")).await.unwrap();
}

#[given("the shop has undone its plan")]
async fn the_shop_undoes(me: &mut Developer) {
    engine(me).undo(plan_id(me, "ORDER")).await.unwrap();
}

#[given("the shop has begun to undo its plan, and its refund has failed")]
async fn the_undo_fails(me: &mut Developer) {
    std::fs::write(me.note("bank closed"), "").unwrap();
    engine(me).undo(plan_id(me, "ORDER")).await.unwrap_err();
}

/// The words end with a variable, which stands for that plan's short id.
#[then(regex = r#"^it says "(.*)" followed by \$(ORDER|CHILD)$"#)]
fn it_names_a_plan(me: &mut Developer, words: String, variable: String) {
    let expected = format!("{words} {}", plan_id(me, &variable).short());
    assert!(me.last.stdout.contains(&expected), "{expected}: {:#?}", me.last);
}

#[then(regex = r"^its JSON has \$(ORDER|CHILD) at (\S+)$")]
fn its_json_names_a_plan(me: &mut Developer, variable: String, pointer: String) {
    assert_eq!(me.document().pointer(&pointer), Some(&json!(plan_id(me, &variable))));
}

#[then(regex = r"^its JSON has a time (\d+) days from now at (\S+)$")]
fn its_json_has_a_time(me: &mut Developer, days: u32, pointer: String) {
    let document = me.document();
    let time = document.pointer(&pointer).and_then(|time| time.as_str());
    let time: planloom::Timestamp = time.unwrap_or_else(|| panic!("{document:#}")).parse().unwrap();
    let early_by = (planloom::Timestamp::now() + days * DAY).duration_since(time);
    assert!((0..3600).contains(&early_by.as_secs()), "{time}");
}

#[then(regex = r"^no line of the output has over (\d+) characters$")]
fn no_line_is_long(me: &mut Developer, limit: usize) {
    let longest = me.last.stdout.lines().map(|line| line.chars().count()).max().unwrap();
    assert!(longest <= limit, "one has {longest}");
}
