//! An agent and its model, as a person writes them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::plan::error::Error;

/// An agent, written `NAME` or `NAME:MODEL`. `:MODEL` alone is the plan's own agent with another model.
///
/// ```
/// let choice: planloom::AgentChoice = "mine:llama3:8b".parse()?;
/// assert_eq!(choice.agent.as_deref(), Some("mine"));
/// assert_eq!(choice.model.as_deref(), Some("llama3:8b"));
/// # Ok::<(), planloom::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentChoice {
    /// The name of its preset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Its model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl FromStr for AgentChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (agent, model) = match text.split_once(':') {
            Some((agent, model)) => (agent.trim(), Some(model.trim())),
            None => (text.trim(), None),
        };
        if model.unwrap_or(agent).is_empty() {
            return Err(Error::validation("write an agent as NAME, NAME:MODEL or :MODEL"));
        }
        let agent = if agent.is_empty() { None } else { Some(agent.to_owned()) };
        Ok(Self { agent, model: model.map(str::to_owned) })
    }
}
