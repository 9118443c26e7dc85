//! What the host then sees.

use cucumber::{gherkin::Step, then};
use planloom::{Attempt, Filter, Timestamp};

use super::{Host, parts::ASKED_WAIT};
use crate::support::{assert_error, assert_traced, eventually, list};

#[then(regex = r#"^the error is of the kind "(.+)", and says "(.+)"$"#)]
fn error(host: &mut Host, kind: String, words: String) {
    assert_error(host.error.as_ref(), &kind, &words);
}

#[then(expr = "its hint says {string}")]
fn hint(host: &mut Host, words: String) {
    let hint = host.error.as_ref().unwrap().hint();
    assert!(hint.contains(&words), "{hint}");
}

#[then(expr = "the plan is {word}")]
async fn plan_state(host: &mut Host, state: String) {
    assert_eq!(host.plan().await.state().to_string(), state, "{:?}", host.error);
}

#[then("no plan is on record")]
async fn nothing_recorded(host: &mut Host) {
    assert_eq!(host.engine().list(&Filter::default()).await.unwrap(), []);
}

#[then("the record shows:")]
async fn record(host: &mut Host, step: &Step) {
    let plan = host.plan().await;
    let (columns, expected) = step.table().unwrap().rows.split_first().unwrap();
    let rows = plan.steps().map(|(step, progress)| {
        let output = plan.output(step.key.as_str()).and_then(|output| output.as_str());
        let cell = |column: &String| match column.as_str() {
            "step" => step.key.to_string(),
            "state" => progress.state.to_string(),
            "attempts" => progress.attempts.to_string(),
            "failures" => progress.failures.to_string(),
            "output" => output.unwrap_or_default().to_owned(),
            other => panic!("no column is named {other}"),
        };
        columns.iter().map(cell).collect::<Vec<_>>()
    });
    assert_eq!(Vec::from_iter(rows), expected, "{:?}", host.error);
}

#[then(expr = "{int} plans are complete, and in each {string} gave {string}")]
async fn all_complete(host: &mut Host, count: usize, key: String, output: String) {
    let engine = host.new_engine();
    let rows = engine.list(&Filter::default()).await.unwrap();
    assert_eq!(rows.len(), count);
    for row in rows {
        let plan = engine.plan(row.id).await.unwrap();
        assert_eq!(plan.state(), planloom::State::Complete, "{:?}", host.error);
        assert_eq!(plan.output(&key).unwrap(), &output);
    }
}

#[then(expr = "the actor here was asked for {string}")]
fn asked(host: &mut Host, steps: String) {
    let attempts = host.worker.attempts.entries();
    let keys: Vec<_> = attempts.iter().map(|(_, attempt)| attempt.step.key.as_str()).collect();
    assert_eq!(keys, list(&steps));
}

fn two_attempts(host: &Host, step: &str) -> [(Timestamp, Attempt); 2] {
    let mut attempts = host.worker.attempts.entries();
    attempts.retain(|(_, attempt)| attempt.step.key.as_str() == step);
    attempts.try_into().unwrap()
}

#[then(expr = "the second attempt of {string} was told {string}")]
fn told(host: &mut Host, key: String, words: String) {
    let [_, (_, second)] = two_attempts(host, &key);
    let failure = second.last_failure.unwrap();
    assert!(failure.message.contains(&words), "{failure:?}");
}

#[then(expr = "the second attempt of {string} was shown its own diff, with {string}")]
fn shown(host: &mut Host, key: String, line: String) {
    let [_, (_, second)] = two_attempts(host, &key);
    let diff = second.earlier_diff.unwrap();
    assert!(diff.lines().any(|shown| shown == line), "{diff}");
}

#[then(expr = "both attempts of {string} had one idempotency key")]
fn one_key(host: &mut Host, key: String) {
    let [(_, first), (_, second)] = two_attempts(host, &key);
    assert!(first.idempotency_key.contains(&first.plan_id.to_string()));
    assert_eq!(first.idempotency_key, second.idempotency_key);
}

#[then(expr = "the second attempt of {string} came no sooner than was asked")]
fn waited(host: &mut Host, key: String) {
    let [(first, _), (second, _)] = two_attempts(host, &key);
    assert!(second >= first + ASKED_WAIT, "{first} and {second}");
}

#[then(expr = "the verdict on record is {string}")]
async fn verdict(host: &mut Host, headline: String) {
    assert_eq!(host.plan().await.verdict().unwrap().headline(), headline);
}

#[then(regex = r#"^the applier has posted (?:nothing|"(.+)")$"#)]
fn posted(host: &mut Host, outputs: String) {
    assert_eq!(host.posted.entries(), list(&outputs));
}

#[then("the finished files are:")]
async fn files(host: &mut Host, step: &Step) {
    let head = host.plan().await.head().unwrap().revision.clone().unwrap();
    let files = host.trees.files(&head.tree).unwrap();
    let rows = files.iter().map(|(name, text)| [name.as_str(), str::from_utf8(text).unwrap()]);
    assert_eq!(step.table().unwrap().rows, Vec::from_iter(rows));
}

#[then("the listener heard every event in order, and each was in the file by then")]
async fn heard(host: &mut Host) {
    let heard = host.heard.entries();
    let numbers: Vec<_> = heard.iter().map(|(number, _)| *number).collect();
    assert_eq!(numbers, Vec::from_iter(1..=host.plan().await.version()));
    assert!(heard.iter().all(|(number, on_disk)| number <= on_disk), "{heard:?}");
}

#[then(expr = "the subscription gives every event from number {int}, and ends")]
async fn subscribed(host: &mut Host, first: u64) {
    let numbers = eventually(host.subscriber.take().unwrap()).await.unwrap();
    assert_eq!(numbers, Vec::from_iter(first..=host.plan().await.version()));
}

#[then("these spans were opened within the plan's own:")]
fn spans(host: &mut Host, step: &Step) {
    let id = host.id.unwrap();
    for row in &step.table().unwrap().rows {
        assert_traced(id, &[&format!("plan{{id={id}}}:{}: ", row[0])]);
    }
}
