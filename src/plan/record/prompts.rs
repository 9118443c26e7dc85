//! A project's own text for prompts.

use serde::{Deserialize, Serialize};

/// Text that a project adds to the prompts that planloom writes. Changing it runs no finished step again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Prompts {
    /// For each of the plan's own steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// For each repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<String>,
    /// For each review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
}

impl Prompts {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
