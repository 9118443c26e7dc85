//! The formats of output that planloom can read.

#[cfg(feature = "cli")]
use std::collections::BTreeMap;

use serde::{
    Deserialize,
    de::value::{Error, StrDeserializer},
};

use crate::plan::record::AgentPreset;

/// What a preset's `stream` may name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Dialect {
    /// Plain text, all of which is the final message.
    Text,
    /// Claude Code's `stream-json`.
    Claude,
    /// Codex's `exec --json`.
    Codex,
    /// Gemini CLI's `stream-json`.
    Gemini,
}

impl Dialect {
    /// The error for an unknown name lists the known ones.
    pub(super) fn of(preset: &AgentPreset) -> Result<Self, Error> {
        Self::deserialize(StrDeserializer::new(preset.stream.as_str()))
    }
}

/// Refuses a preset whose `stream` is not a known dialect.
#[cfg(feature = "cli")]
pub(crate) fn check_streams(presets: &BTreeMap<String, AgentPreset>) -> Result<(), Error> {
    for preset in presets.values() {
        Dialect::of(preset)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preset_prints_text_by_default() {
        let preset = AgentPreset::default();
        assert_eq!(Dialect::of(&preset).unwrap(), Dialect::Text);
        assert_eq!(serde_json::json!(preset)["stream"], "text");
    }

    #[test]
    fn an_unknown_stream_is_refused_with_the_known_names() {
        let preset = AgentPreset { stream: "morse".into(), ..AgentPreset::default() };
        assert_eq!(
            Dialect::of(&preset).unwrap_err().to_string(),
            "unknown variant `morse`, expected one of `text`, `claude`, `codex`, `gemini`"
        );
    }
}
