//! What models and agents consume.

use std::fmt;

use serde::{Deserialize, Serialize};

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

pub(super) fn is_zero(count: &u64) -> bool {
    *count == 0
}
