//! The `[agents.NAME]` tables, which change a preset or add one.

use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::{
    AgentPreset, Settings,
    agent::preset::{check_streams, preset},
};

/// For each agent, the fields that one file sets.
#[derive(Debug, Clone, Default)]
pub(crate) struct AgentTables(BTreeMap<String, Table>);

impl AgentTables {
    pub(super) fn read(value: Value) -> Result<Self, String> {
        let fault = |cause: toml::de::Error| format!("under [agents.NAME]: {}", cause.message());
        let presets: BTreeMap<String, AgentPreset> = value.clone().try_into().map_err(fault)?;
        check_streams(&presets).map_err(|cause| format!("under [agents.NAME]: {cause}"))?;
        value.try_into().map(Self).map_err(fault)
    }

    pub(super) fn apply(self, settings: &mut Settings) {
        for (name, fields) in self.0 {
            let below = preset(settings, &name).ok().and_then(|it| Table::try_from(it).ok());
            let mut merged = below.unwrap_or_default();
            merged.extend(fields);
            // This cannot fail, since `read` has checked each field.
            if let Ok(preset) = merged.try_into() {
                settings.agents.insert(name, preset);
            }
        }
    }
}
