//! A host with no git. Stop it with Ctrl-C and start it again: no recorded step is repeated.

use std::time::Duration;

use planloom::{
    ActorError, Attempt, Engine, ExecuteActor, Filter, Outcome, PlanSpec, SqliteStore,
    StrategyDecision as Step, async_trait,
};

struct Shop;

#[async_trait]
impl ExecuteActor for Shop {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        println!("{}, given {:?}", attempt.step.title, attempt.dependencies);
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok(Outcome::new(format!("receipt for {}", attempt.step.key)))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> planloom::Result<()> {
    let store = SqliteStore::open(std::env::temp_dir().join("planloom-embed.db"))?;
    let engine = Engine::builder(store).actor("shop", Shop).build();

    let rows = engine.list(&Filter::default()).await?;
    let id = match rows.iter().find(|row| !row.standing.state.is_finished()) {
        Some(unfinished) => unfinished.id,
        None => {
            let steps = [
                Step::new("pay", "Take the payment"),
                Step::new("pack", "Pack the order"),
                Step::new("ship", "Ship it").after(["pay", "pack"]),
            ];
            engine.create(PlanSpec::from_steps("shop", steps)).await?.id()
        }
    };
    let plan = engine.run(id).await?;
    println!("plan {} is {}: {:?}", id.short(), plan.state(), plan.output("ship"));
    Ok(())
}
