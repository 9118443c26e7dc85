//! What steps and plans produce.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Changeset;
use crate::plan::id::{Digest, TreeId};

/// What a model or an agent consumed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read.
    pub input_tokens: u64,
    /// How many of those an agent read from its provider's cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cached_input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// The cost in US dollars, where it is known.
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// This many tokens, at a cost that is not known.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// With an unknown cost worked out from `price`: dollars for a million tokens read, and written.
    #[cfg(feature = "git")]
    pub(crate) fn priced(self, price: Option<[f64; 2]>) -> Self {
        /// What the agents' providers charge for a cached token, as a share of the full price.
        const CACHED_SHARE: f64 = 0.1;
        let fresh = self.input_tokens.saturating_sub(self.cached_input_tokens);
        let charged = fresh as f64 + self.cached_input_tokens as f64 * CACHED_SHARE;
        let estimate = price
            .map(|[read, written]| (charged * read + self.output_tokens as f64 * written) / 1e6);
        Self { cost_usd: self.cost_usd.or(estimate), ..self }
    }

    /// Adds `more` to `total`. Either may be unknown.
    pub(crate) fn add_to(total: &mut Option<Self>, more: Option<Self>) {
        let Some(more) = more else { return };
        let total = total.get_or_insert_default();
        total.input_tokens = total.input_tokens.saturating_add(more.input_tokens);
        total.cached_input_tokens =
            total.cached_input_tokens.saturating_add(more.cached_input_tokens);
        total.output_tokens = total.output_tokens.saturating_add(more.output_tokens);
        total.cost_usd = match (total.cost_usd, more.cost_usd) {
            (Some(so_far), Some(added)) => Some(so_far + added),
            (so_far, added) => so_far.or(added),
        };
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens in, {} out", self.input_tokens, self.output_tokens)?;
        if let Some(cost) = self.cost_usd {
            write!(f, ", ${cost:.4}")?;
        }
        Ok(())
    }
}

/// What an actor hands back from an attempt that succeeded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The step's output, which is stored and handed to its dependents.
    pub output: Value,
    /// How many tools it called.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub tool_calls: u64,
    /// What it consumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The calls that it was not allowed to make. With any, an attempt that changed no file fails.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Outcome {
    /// An outcome with this output.
    pub fn new(output: impl Into<Value>) -> Self {
        Self { output: output.into(), ..Self::default() }
    }

    /// The closing message of an agent or a model.
    pub fn summary(&self) -> Option<&str> {
        self.output["summary"].as_str()
    }
}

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
}

impl StepResult {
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
