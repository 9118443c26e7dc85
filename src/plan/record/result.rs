//! What steps and plans produce.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Changeset, Review, outcome::Outcome};
use crate::plan::{
    decision::StrategyDecision,
    id::{Digest, TreeId},
};

/// A finished step, as the record keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepResult {
    /// What the actor handed back.
    pub outcome: Outcome,
    /// What it changed. A plan with no sandbox, or a read-only one, has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changeset: Option<Changeset>,
    /// A digest of all that the step was given. The result stands while this matches.
    pub fingerprint: Digest,
    /// What dependents know the result by. Replaying its changeset leaves this as it is.
    pub identity: Digest,
    /// What a person should know of it. Each reads as the end of "step 3 …".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Its last review, if the plan has a reviewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Arc<Review>>,
}

impl StepResult {
    /// A result with no files, as a test might give to [`decide`](crate::decide).
    pub fn new(outcome: Outcome) -> Self {
        let identity = Digest::of(&outcome.output);
        Self {
            outcome,
            changeset: None,
            fingerprint: "".into(),
            identity,
            warnings: Vec::new(),
            review: None,
        }
    }

    /// The identity of a result with no changeset: `output`, from `step`, which had the `earlier` result.
    ///
    /// Dependents know their inputs as a set of identities. So a changed or added output is tied to
    /// its step, or else an equal output of another dependency would hide it.
    pub(crate) fn identity_of_output(
        step: &StrategyDecision,
        output: &serde_json::Value,
        earlier: Option<&Self>,
    ) -> Digest {
        match earlier {
            Some(earlier) if earlier.outcome.output == *output => earlier.identity.clone(),
            None if !step.added => Digest::of(output),
            _ => Digest::of(&(step.lineage(), output)),
        }
    }

    /// The warning of a replay that neither a check nor a gate looks at.
    pub(crate) const UNTESTED_REPLAY: &str = "was replayed on changed files, and not tested there";
}

/// A point in a target's history, such as a commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revision {
    /// The commit's id.
    pub commit: String,
    /// Its files.
    pub tree: TreeId,
}

impl Revision {
    /// The commit `commit`, which holds `tree`.
    pub fn new(commit: impl Into<String>, tree: TreeId) -> Self {
        Self { commit: commit.into(), tree }
    }
}

/// All of a plan's results put together: what the gate judges, and what Apply lands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Head {
    /// Names the results: with files, the base and the finished tree; without, every output.
    pub digest: Digest,
    /// The line of commits that holds every changeset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
}

impl Head {
    /// The head with this digest. It has a `revision` if the plan has files.
    pub fn new(digest: impl Into<Digest>, revision: Option<Revision>) -> Self {
        Self { digest: digest.into(), revision }
    }
}

/// What an attempt has saved for the next one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The attempt's idempotency key. An attempt with another key starts afresh.
    pub key: String,
    /// The value.
    pub value: serde_json::Value,
}

impl Checkpoint {
    /// `value`, as saved by an attempt with this idempotency `key`.
    pub fn new(key: impl Into<String>, value: serde_json::Value) -> Self {
        Self { key: key.into(), value }
    }
}
