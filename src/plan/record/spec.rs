//! What a host asks for.

use std::{
    collections::BTreeMap,
    path::{Component, Path},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Settings, TargetKind};
use crate::plan::{
    decision::{Strategy, StrategyDecision},
    error::{Error, Result},
    format::Format,
};

/// How far a plan is asked to go.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Goal {
    /// Execute and gate it, and stop ahead of Apply.
    Execute,
    /// Take it to its end.
    #[default]
    Apply,
}

/// A plan to be created.
///
/// ```
/// use planloom::PlanSpec;
///
/// let mut spec = PlanSpec::from_text("mailer", "- Draft the letter\n- Send it");
/// spec.settings.retry.retries = 5;
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PlanSpec {
    /// Its title. Left empty, it is the text's first heading, or the first step's title.
    pub title: String,
    /// The name of the actor that carries out each step that names none of its own.
    pub actor: String,
    /// The name of the actor that decides its steps. Unset, they are read from the text.
    pub strategist: Option<String>,
    /// The definition of done: the written plan.
    pub definition: String,
    /// Whether a stranger wrote that text, so that no command in it runs until a person has approved it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untrusted: bool,
    /// Which list to read, where the text holds several.
    pub tag: Option<String>,
    /// How to read the text. Unset, its format is detected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// Where that text is among the plan's files. Agents' edits to it are dropped, and a last step ticks it.
    pub plan_file: Option<String>,
    /// Texts that are kept with the plan and named in every prompt, by relative file names.
    pub documents: BTreeMap<String, String>,
    /// Steps that the host has already decided, in place of a text.
    pub steps: Option<Strategy>,
    /// Whatever the host wants its actors to know. They get it as their resources.
    pub project_links: Value,
    /// The tenant that it belongs to. A [scoped](crate::Engine::scoped) engine sets this.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub scope: String,
    /// The host's own notes on it, such as who asked for it. Actors can read them.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub metadata: Value,
    /// Names the request within its scope, so that creating it again gives the same plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// How far it is asked to go.
    pub goal: Goal,
    /// The rules that it runs by.
    pub settings: Settings,
    #[serde(rename = "session", skip_serializing_if = "TargetKind::is_history")]
    pub(crate) target_kind: TargetKind,
}

impl PlanSpec {
    pub(crate) const RUNTIME_ACTOR: &str = "runtime";
    #[cfg(feature = "cli")]
    pub(crate) const SESSION_ACTOR: &str = "planloom session";

    /// Whether anyone could carry out a step that has no `shell:` line.
    pub(crate) fn has_agent(&self) -> bool {
        let Settings { agent_cmd, agent, model, .. } = &self.settings;
        self.actor != Self::RUNTIME_ACTOR || [agent_cmd, agent, model].iter().any(|it| it.is_some())
    }

    /// Whether the built-in actor has an agent program, a command or a model carry out `step`.
    pub(crate) fn gives_to_agent(&self, step: &StrategyDecision) -> bool {
        step.needs_agent() && step.actor.as_ref().unwrap_or(&self.actor) == Self::RUNTIME_ACTOR
    }

    pub(crate) fn check_names(&self) -> Result<()> {
        const LONGEST: usize = 1024;
        let stays_inside = |name: &String| {
            !name.is_empty()
                && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        Error::require_all([
            (
                self.documents.keys().all(stays_inside),
                "a document's name must be a relative path with no `..`",
            ),
            (
                self.idempotency_key.iter().chain([&self.scope]).all(|name| name.len() <= LONGEST),
                "a scope or an idempotency key has at most 1024 bytes",
            ),
            (
                self.idempotency_key.iter().all(|key| !key.trim().is_empty()),
                "an idempotency key cannot be blank; leave it out if the request has none",
            ),
        ])
    }

    /// A written plan, for the actor registered as `actor`.
    pub fn from_text(actor: impl Into<String>, definition: impl Into<String>) -> Self {
        Self { actor: actor.into(), definition: definition.into(), ..Self::default() }
    }

    /// A plan of typed steps, each of which names its own [actor](StrategyDecision::actor).
    pub fn new(
        title: impl Into<String>,
        steps: impl IntoIterator<Item = StrategyDecision>,
    ) -> Self {
        Self { title: title.into(), ..Self::from_steps("", steps) }
    }

    /// A plan of typed steps, for the actor registered as `actor`.
    pub fn from_steps(
        actor: impl Into<String>,
        steps: impl IntoIterator<Item = StrategyDecision>,
    ) -> Self {
        Self { actor: actor.into(), steps: Some(Strategy::new(steps)), ..Self::default() }
    }
}
