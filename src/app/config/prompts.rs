//! The `[prompts]` table.

use toml::Value;

use crate::Prompts;

/// The texts that one file sets.
#[derive(Debug, Clone, Default)]
pub(crate) struct PromptsTable(Prompts);

impl PromptsTable {
    pub(super) fn read(value: Value) -> Result<Self, String> {
        let fault = |cause: toml::de::Error| format!("under [prompts]: {}", cause.message());
        value.try_into().map(Self).map_err(fault)
    }

    pub(super) fn apply(self, prompts: &mut Prompts) {
        prompts.step = self.0.step.or(prompts.step.take());
        prompts.repair = self.0.repair.or(prompts.repair.take());
        prompts.review = self.0.review.or(prompts.review.take());
    }
}
