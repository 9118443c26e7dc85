//! The examples' own code, crashed at every commit.

#[path = "../../examples/order.rs"]
#[allow(dead_code)]
mod order;
#[path = "../../examples/research.rs"]
#[allow(dead_code)]
mod research;

use std::{collections::HashSet, sync::Mutex};

use planloom::{
    EngineBuilder, Result,
    prelude::*,
    testing::{Harness, crash_at_every_commit},
};

/// Each request that has reached the outside world in this run, after its idempotency key.
static REQUESTS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());
/// The tests share [`REQUESTS`], so they take turns.
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

fn post(key: &str, request: &str) {
    REQUESTS.lock().unwrap().push((key.to_owned(), request.to_owned()));
}

fn ask(key: &str, request: &str) -> String {
    post(key, request);
    research::canned_answer(key, request)
}

/// What a service that ignores a known key has carried out.
fn effects_of(requests: &[(String, String)]) -> Vec<&str> {
    let mut seen = HashSet::new();
    let firsts = requests.iter().filter(|(key, _)| seen.insert(key));
    firsts.map(|(_, request)| request.as_str()).collect()
}

/// Wherever `story` is crashed, its plan ends in `state`, and has had just these effects, in this order.
///
/// An effect that came under two keys would be there twice. Of two that shared a key, one would be missing.
async fn assert_keyed_once(
    actors: fn(EngineBuilder) -> EngineBuilder,
    story: impl AsyncFn(&mut Harness) -> Result<PlanId>,
    state: State,
    effects: &[&str],
) {
    let _turn = TURN.lock().await;
    let endings = crash_at_every_commit(
        || Harness::with_actors(actors),
        async |kit| {
            REQUESTS.lock().unwrap().clear();
            let id = story(kit).await?;
            assert_eq!(kit.plan(id).await?.state(), state);
            let requests = REQUESTS.lock().unwrap().clone();
            assert_eq!(effects_of(&requests), effects);
            Ok(requests)
        },
    );
    let endings = endings.await.unwrap();
    for effect in effects {
        let repeats_it = |requests: &[(String, String)]| {
            requests.iter().filter(|(_, request)| request == effect).count() > 1
        };
        let was_repeated = endings.iter().any(|ending| repeats_it(&ending.value));
        assert!(was_repeated, "no crash repeated {effect:?}, so its key was never tried");
    }
    println!("{} runs", endings.len());
}

fn shop(engine: EngineBuilder) -> EngineBuilder {
    order::actors(engine, post)
}

/// Orders a piano, and has the answer delivered twice a day later, if there is one.
async fn order_a_piano(kit: &mut Harness, answer: Option<bool>) -> Result<PlanId> {
    let id = kit.start(order::order("piano", 400_000)).await?;
    kit.advance(order::DAY).await;
    if let Some(answer) = answer {
        kit.engine().signal(id, "answer", &answer, "webhook").await?;
        kit.engine().signal(id, "answer", &answer, "webhook").await?;
    }
    kit.advance(5 * order::DAY).await;
    Ok(id)
}

const PIANO_UNDONE: [&str; 4] =
    ["charge 400000 cents", "reserve the piano", "release the piano", "refund 400000 cents"];

#[tokio::test]
async fn a_small_order_ships_once() {
    let story = async |kit: &mut Harness| {
        let id = kit.start(order::order("kettle", 3_000)).await?;
        kit.advance(5 * order::DAY).await;
        Ok(id)
    };
    let effects = ["charge 3000 cents", "reserve the kettle", "ship the kettle"];
    assert_keyed_once(shop, story, State::Complete, &effects).await;
}

#[tokio::test]
async fn an_approved_order_ships_once() {
    let story = async |kit: &mut Harness| order_a_piano(kit, Some(true)).await;
    let effects = ["charge 400000 cents", "reserve the piano", "ship the piano"];
    assert_keyed_once(shop, story, State::Complete, &effects).await;
}

#[tokio::test]
async fn an_order_that_is_turned_down_is_undone_once() {
    let story = async |kit: &mut Harness| order_a_piano(kit, Some(false)).await;
    assert_keyed_once(shop, story, State::Undone, &PIANO_UNDONE).await;
}

#[tokio::test]
async fn an_order_that_nobody_answers_is_undone_once() {
    let story = async |kit: &mut Harness| order_a_piano(kit, None).await;
    assert_keyed_once(shop, story, State::Undone, &PIANO_UNDONE).await;
}

#[tokio::test]
async fn research_asks_each_thing_once() {
    let story = async |kit: &mut Harness| {
        let id = kit.start(research::research("why bees dance")).await?;
        kit.settle().await;
        assert_eq!(kit.plan(id).await?.state(), State::Errored);
        kit.engine().correct(id, research::self_publish()).await?;
        kit.settle().await;
        Ok(id)
    };
    let effects = [
        "Search for why bees dance",
        "Read a field study",
        "Read a review",
        "Read a thesis",
        "Draft from 3 notes",
        "Revise a rough text (TODO)",
        "Revise a better text (TODO)",
        "Check the facts of a good text",
        "Check the quotes of a good text",
        "Submit to the journal",
        "Write a summary",
        "Post it on the blog",
    ];
    let actors = |engine| research::actors(engine, ask);
    assert_keyed_once(actors, story, State::Complete, &effects).await;
}
