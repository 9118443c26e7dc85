//! What a strategist is asked, and how its answer is read.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::plan::{
    decision::{DecisionTree, Invariant, Strategy, StrategyDecision},
    error::{Error, Result},
    text::fenced,
};

#[derive(Deserialize)]
#[cfg_attr(all(test, feature = "cli"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Proposal {
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[cfg_attr(all(test, feature = "cli"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Step {
    /// A short name, unique in the plan.
    key: String,
    /// What to do, in one line.
    title: String,
    /// What an agent that sees only this step needs to know.
    #[serde(default)]
    details: String,
    /// The keys of the steps whose results it needs. Steps that need nothing of each other may run side by side.
    #[serde(default)]
    after: Vec<String>,
    /// Shell commands that succeed once it is done.
    #[serde(default)]
    checks: Vec<String>,
    /// The other ways that you weighed.
    #[serde(default)]
    alternatives: Vec<String>,
    /// Why you chose this way.
    rationale: String,
}

/// The JSON Schema of a [`Proposal`]. It is written out so that the library needs no generator.
fn schema() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Proposal",
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "steps": { "type": "array", "items": { "$ref": "#/$defs/Step" } },
        },
        "required": ["steps"],
        "$defs": {
            "Step": {
                "type": "object",
                "additionalProperties": false,
                "properties": {
                    "key": { "type": "string", "description": "A short name, unique in the plan." },
                    "title": { "type": "string", "description": "What to do, in one line." },
                    "details": {
                        "type": "string",
                        "description": "What an agent that sees only this step needs to know.",
                        "default": "",
                    },
                    "after": list_of_strings(
                        "The keys of the steps whose results it needs. \
                         Steps that need nothing of each other may run side by side.",
                    ),
                    "checks": list_of_strings("Shell commands that succeed once it is done."),
                    "alternatives": list_of_strings("The other ways that you weighed."),
                    "rationale": { "type": "string", "description": "Why you chose this way." },
                },
                "required": ["key", "title", "rationale"],
            },
        },
    })
}

fn list_of_strings(description: &str) -> Value {
    json!({
        "type": "array",
        "items": { "type": "string" },
        "description": description,
        "default": [],
    })
}

/// The prompt. `rejected` is an earlier answer, and what was wrong with it.
pub(crate) fn request(
    goal: &str,
    invariants: &[Invariant],
    documents: &[String],
    rejected: Option<&(String, Error)>,
) -> String {
    let mut parts = vec![
        "Plan the goal below as steps that coding agents will carry out one at a time. Look at the files in the current folder as you need to, and change nothing.".to_owned(),
        format!("The goal:\n{}", fenced("text", goal)),
    ];
    parts.extend(
        invariants.iter().map(|rule| format!("Every step must keep this invariant: {}", rule.text)),
    );
    parts.extend(documents.iter().map(|path| format!("A document that goes with it: {path}")));
    if let Some((answer, error)) = rejected {
        parts.push(format!(
            "Your last answer was refused, because {error}:\n{}",
            fenced("text", answer)
        ));
    }
    let schema = schema().to_string();
    parts.push(format!(
        "End your reply with one JSON object that fits this schema:\n{}",
        fenced("json", &schema)
    ));
    parts.join("\n\n")
}

/// The sound strategy in `answer`, which may have prose or a fence around its JSON.
pub(crate) fn read(answer: &str) -> Result<Strategy> {
    let fenced_object =
        answer.rfind("```json").and_then(|fence| Some(fence + answer[fence..].find('{')?));
    let start = fenced_object.or(answer.find('{')).unwrap_or(answer.len());
    let mut values = serde_json::Deserializer::from_str(&answer[start..]).into_iter::<Proposal>();
    let proposal = values.next().ok_or_else(|| Error::validation("it holds no JSON object"))?;
    let proposal = proposal
        .map_err(|cause| Error::validation(format!("it does not fit the schema: {cause}")))?;
    let strategy = Strategy::new(proposal.steps.into_iter().map(|step| StrategyDecision {
        body: step.details,
        checks: step.checks,
        alternatives: step.alternatives,
        rationale: step.rationale,
        ..StrategyDecision::new(step.key, step.title).after(step.after)
    }));
    DecisionTree::new(strategy.clone())?;
    Ok(strategy)
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;

    #[test]
    fn the_written_schema_is_the_one_that_the_types_derive() {
        let derived = schemars::schema_for!(Proposal).to_value();
        assert_eq!(schema(), derived);
    }
}
