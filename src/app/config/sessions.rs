//! The `[sessions]` table.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Value;

use super::Options;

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
    agent: Option<String>,
    agent_cmd: Option<String>,
    model: Option<String>,
}

impl SessionsTable {
    pub(super) fn read(value: Value) -> Result<Self, String> {
        value
            .try_into()
            .map_err(|cause: toml::de::Error| format!("under [sessions]: {}", cause.message()))
    }
}

impl From<AgentType> for Options {
    fn from(AgentType { agent, agent_cmd, model }: AgentType) -> Self {
        Self { agent, agent_cmd, model, ..Self::default() }
    }
}
