//! A research agent: read every source that a search finds, redraft until the text is good, have it
//! checked by a plan of its own, and publish it. When the journal refuses it, the plan is changed.

use planloom::{EngineBuilder, prelude::*};
use serde_json::json;

/// The plan as it starts. Its steps add the rest.
pub fn research(question: &str) -> PlanSpec {
    let steps = [
        StrategyDecision::new("search", "Find sources").actor("search").with_input(json!(question)),
        StrategyDecision::new("draft", "Write it up").actor("draft").after(["search"]),
        StrategyDecision::new("check", "Have it checked").actor("check").after(["draft"]),
        StrategyDecision::new("publish", "Submit it").actor("submit").after(["check"]),
    ];
    let mut spec = PlanSpec::new(question, steps);
    spec.settings.jobs = 4;
    spec
}

/// What to do if the journal refuses. The finished steps are not run again.
pub fn self_publish() -> Correction {
    let steps = [
        StrategyDecision::new("summary", "Write a summary").actor("ask"),
        StrategyDecision::new("blog", "Post it on the blog").actor("ask").after(["summary"]),
    ];
    Correction::replace("publish", steps).with("the journal refused it").idempotency_key("plan B")
}

/// `ask(key, request)` calls a model or a web service, which charges once for each key.
pub fn actors(engine: EngineBuilder, ask: fn(&str, &str) -> String) -> EngineBuilder {
    engine
        .actor_fn("ask", move |attempt: Attempt| async move {
            Ok(ask(&attempt.idempotency_key, &attempt.step.title))
        })
        // A fan-out: one step for each source, however many there are.
        .actor_fn("search", move |attempt: Attempt| async move {
            let question: String = attempt.input()?;
            let sources = ask(&attempt.idempotency_key, &format!("Search for {question}"));
            let readers = sources.lines().enumerate().map(|(number, source)| {
                StrategyDecision::new(format!("read-{number}"), format!("Read {source}"))
                    .actor("ask")
            });
            Ok(Outcome::new(&sources).then(readers))
        })
        .actor_fn("draft", move |attempt: Attempt| async move {
            let notes: Vec<String> = attempt.outputs_under("search")?;
            let text = ask(&attempt.idempotency_key, &format!("Draft from {} notes", notes.len()));
            Ok(Outcome::new(&text).then([revision(1, &text)]))
        })
        // A loop: each round adds the next, until nothing is left to do.
        .actor_fn("revise", move |attempt: Attempt| async move {
            let (round, text): (u32, String) = attempt.input()?;
            let text = ask(&attempt.idempotency_key, &format!("Revise {text}"));
            let next = if text.contains("TODO") { Some(revision(round + 1, &text)) } else { None };
            Ok(Outcome::new(&text).then(next))
        })
        // A child plan, with a log and settings of its own. Any worker may take it.
        .actor_fn("check", |attempt: Attempt| async move {
            let text = attempt.outputs_under::<String>("draft")?.pop().unwrap_or_default();
            let checks = [
                StrategyDecision::new("facts", format!("Check the facts of {text}")),
                StrategyDecision::new("quotes", format!("Check the quotes of {text}")),
            ];
            Ok(Outcome::child(PlanSpec::from_steps("ask", checks)))
        })
        .actor_fn("submit", move |attempt: Attempt| async move {
            match ask(&attempt.idempotency_key, "Submit to the journal").as_str() {
                "refused" => Err(ActorError::failed("the journal refused it").permanent()),
                answer => Ok(answer.to_owned()),
            }
        })
}

fn revision(round: u32, text: &str) -> StrategyDecision {
    StrategyDecision::new(format!("revise-{round}"), "Revise the text")
        .actor("revise")
        .with_input(json!([round, text]))
}

/// Stands in for the outside world.
pub fn canned_answer(_key: &str, request: &str) -> String {
    println!("{request}");
    let answer = match request {
        "Search for why bees dance" => "a field study\na review\na thesis",
        "Draft from 3 notes" => "a rough text (TODO)",
        "Revise a rough text (TODO)" => "a better text (TODO)",
        "Revise a better text (TODO)" => "a good text",
        "Submit to the journal" => "refused",
        _ => "done",
    };
    answer.to_owned()
}

#[tokio::main]
async fn main() -> planloom::Result<()> {
    let engine = actors(Engine::builder(MemoryStore::default()), canned_answer).build();
    let id = engine.create(research("why bees dance")).await?.id();
    if let Err(error) = engine.run(id).await {
        println!("Replanning, since {error}");
        engine.correct(id, self_publish()).await?;
    }
    let plan = engine.plan(id).await?;
    println!("The plan is {}, and has grown to {} steps", plan.state(), plan.steps().count());
    Ok(())
}
