//! Reading what a scenario writes: tables of steps, answers, lists, values and lengths of time.

use std::time::Duration;

use cucumber::gherkin::Step;
use serde_json::Value;

use crate::{
    plan::{decision::StrategyDecision, retry::RetryPolicy},
    testing::script::{Answer, block, fail, fail_for_good, hang, succeed},
};

/// The items of "a, b, c".
pub(super) fn list(text: &str) -> Vec<&str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
}

pub(super) fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|cause| panic!("{text} is not JSON: {cause}"))
}

pub(super) fn duration(text: &str) -> Duration {
    let read = humantime::parse_duration(text);
    read.unwrap_or_else(|cause| panic!("{text:?} is not a length of time: {cause}"))
}

fn number(text: &str) -> u32 {
    text.parse().unwrap_or_else(|_| panic!("{text:?} is not a count"))
}

/// The count in "once", "twice" or "3 times".
pub(super) fn times(text: &str) -> usize {
    match text {
        "once" => 1,
        "twice" => 2,
        _ => number(text.trim_end_matches(" times")) as usize,
    }
}

/// The steps in a table whose first row names the columns.
pub(super) fn steps(step: &Step) -> Vec<StrategyDecision> {
    let table = step.table.as_ref().and_then(|table| table.rows.split_first());
    let (columns, rows) = table.expect("this step needs a table of steps");
    assert_eq!(columns[0], "step", "the first column must be \"step\"");
    let read_row = |row: &Vec<String>| {
        let cells = columns.iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
        let bare = StrategyDecision::new(row[0].as_str(), &row[0]);
        cells.fold(bare, |step, (column, cell)| with_cell(step, column, cell))
    };
    rows.iter().map(read_row).collect()
}

fn with_cell(step: StrategyDecision, column: &str, cell: &str) -> StrategyDecision {
    let policy = step.retry.unwrap_or_default();
    match column {
        "after" => step.after(list(cell)),
        "actor" => step.actor(cell),
        "input" => step.with_input(json(cell)),
        "retries" => step.retry(RetryPolicy::new(number(cell), policy.first_delay)),
        "backoff" => step.retry(RetryPolicy::new(policy.retries, duration(cell))),
        "timeout" => step.timeout(duration(cell)),
        "delay" => step.delay(duration(cell)),
        "awaits" => step.awaits(cell),
        "deadline" => step.deadline(duration(cell)),
        "undo" => step.undo(cell),
        "when" => {
            let parts = cell.split_once(" is ");
            let (path, value) = parts.expect("a condition reads like: pay/large is true");
            let (key, pointer) = path.split_at(path.find('/').unwrap_or(path.len()));
            step.when(key, pointer, json(value))
        }
        _ => panic!("a table of steps has no column {column:?}"),
    }
}

/// The answers in `fails with "busy", then succeeds with 41`.
pub(super) fn answers(text: &str) -> Vec<Answer> {
    text.split(", then ").map(answer).collect()
}

fn answer(text: &str) -> Answer {
    if let Some((takes, rest)) = text.strip_prefix("takes ").and_then(|it| it.split_once(" and ")) {
        return answer(rest).after(duration(takes));
    }
    let (verb, value) = text.split_once(" with ").unwrap_or((text, "null"));
    let message = value.trim_matches('"');
    match verb {
        "succeeds" => succeed(json(value)),
        "fails" if verb == text => fail("it failed"),
        "fails" => fail(message),
        "fails for good" if verb == text => fail_for_good("it failed"),
        "fails for good" => fail_for_good(message),
        "blocks" if verb == text => block("it needs a person"),
        "blocks" => block(message),
        "hangs" => hang(),
        _ => {
            panic!("{text:?} is no answer: a step succeeds, fails, fails for good, blocks or hangs")
        }
    }
}
