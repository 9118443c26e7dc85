//! The `[sessions]` table.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Value;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SessionsTable {
    pub max_depth: Option<u32>,
    pub max_running: Option<usize>,
    pub types: BTreeMap<String, AgentType>,
}

/// The agent that sessions of one type run.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct AgentType {
    pub agent: Option<String>,
    pub agent_cmd: Option<String>,
    pub model: Option<String>,
}

impl SessionsTable {
    pub(super) fn read(value: Value) -> Result<Self, String> {
        value
            .try_into()
            .map_err(|cause: toml::de::Error| format!("under [sessions]: {}", cause.message()))
    }
}
