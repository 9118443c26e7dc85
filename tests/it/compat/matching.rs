//! The rule for JSON: all that was recorded is still there, and more may be.

use std::fmt::Display;

use serde_json::{Value, json};

/// In a shape, a field that was null. It must be there, with any value.
const ANY: &str = "(any)";

/// The fields whose values programs branch on, so that a shape keeps the value.
const WORDS: [&str; 9] =
    ["format", "isError", "kind", "ok", "phase", "point", "state", "status", "verdict"];

pub fn assert_kept(recorded: &Value, now: &Value, what: impl Display) {
    let lost = losses(recorded, Some(now), "");
    assert!(lost.is_empty(), "{what}\n{}", lost.join("\n"));
}

fn losses(recorded: &Value, now: Option<&Value>, at: &str) -> Vec<String> {
    match (recorded, now) {
        (_, None) => vec![format!("{at} is gone")],
        (Value::Object(fields), Some(Value::Object(now))) => fields
            .iter()
            .flat_map(|(name, field)| losses(field, now.get(name), &format!("{at}/{name}")))
            .collect(),
        (Value::Array(items), Some(Value::Array(now))) => (items.iter().enumerate())
            .flat_map(|(place, item)| losses(item, now.get(place), &format!("{at}/{place}")))
            .collect(),
        (_, Some(now)) if recorded == now || recorded == ANY => Vec::new(),
        (_, Some(now)) => vec![format!("{at} was {recorded}, and is {now}")],
    }
}

/// `document` with types in place of values, and one item for each list.
pub fn shape(document: &Value) -> Value {
    shape_of(document, &WORDS)
}

fn shape_of(value: &Value, words: &[&str]) -> Value {
    match value {
        Value::Null => ANY.into(),
        Value::Bool(_) => "(bool)".into(),
        Value::Number(number) if number.is_f64() => "(float)".into(),
        Value::Number(_) => "(integer)".into(),
        Value::String(_) => "(string)".into(),
        Value::Array(items) => {
            items.iter().map(|item| shape_of(item, &[])).reduce(union).into_iter().collect()
        }
        Value::Object(fields) => Value::from_iter(fields.iter().map(|(name, field)| {
            let is_word = words.contains(&name.as_str()) && !field.is_null();
            (name, if is_word { field.clone() } else { shape_of(field, words) })
        })),
    }
}

/// The shape of two items of one list.
fn union(one: Value, other: Value) -> Value {
    match (one, other) {
        (Value::Object(mut fields), Value::Object(more)) => {
            for (name, field) in more {
                let known = fields.remove(&name).unwrap_or(ANY.into());
                fields.insert(name, union(known, field));
            }
            fields.into()
        }
        (Value::Array(items), Value::Array(more)) => {
            items.into_iter().chain(more).reduce(union).into_iter().collect()
        }
        (one, other) if one == other || other == ANY => one,
        (one, other) if one == ANY => other,
        (one, other) => format!("{one} or {other}").into(),
    }
}

#[test]
fn a_field_may_be_added_and_not_removed_or_retyped() {
    let recorded = json!({ "state": "done", "gate": null, "steps": [{ "n": null }, { "n": 1 }] });
    let lost = |now| losses(&shape(&recorded), Some(&shape(&now)), "");
    let grown = json!({ "state": "done", "gate": {}, "steps": [{ "n": 2, "new": 1 }], "new": 1 });
    assert_eq!(lost(grown), [""; 0]);
    let mut faults = lost(json!({ "state": "over", "steps": [{ "n": "1" }] }));
    faults.sort();
    let retyped = r#"/steps/0/n was "(integer)", and is "(string)""#;
    assert_eq!(faults, ["/gate is gone", r#"/state was "done", and is "over""#, retyped]);
}
