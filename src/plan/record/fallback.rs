//! The agents that take a step over from its own.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::plan::error::Error;

/// An agent that takes a step over. It is written `NAME` or `NAME:MODEL`.
///
/// ```
/// let fallback: planloom::Fallback = "mine:llama3:8b".parse()?;
/// assert_eq!(fallback.agent, "mine");
/// assert_eq!(fallback.model.as_deref(), Some("llama3:8b"));
/// # Ok::<(), planloom::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fallback {
    /// The name of its preset.
    pub agent: String,
    /// Its model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl FromStr for Fallback {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (agent, model) = match text.split_once(':') {
            Some((agent, model)) => (agent.trim(), Some(model.trim())),
            None => (text.trim(), None),
        };
        if agent.is_empty() || model == Some("") {
            return Err(Error::validation("write a fallback as NAME or NAME:MODEL"));
        }
        Ok(Self { agent: agent.to_owned(), model: model.map(str::to_owned) })
    }
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => write!(f, "{}:{model}", self.agent),
            None => f.write_str(&self.agent),
        }
    }
}

/// Who has a step's next attempts. Here, no fallback stands for the step's own agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Handover {
    pub(crate) to: Option<Fallback>,
    /// The agents that could not work on the step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unavailable: Vec<Unavailable>,
}

/// An agent that is rate-limited or out of credit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unavailable {
    pub(crate) agent: Option<Fallback>,
    /// When its rate limit ends. A lack of credit has no end.
    pub(crate) until: Option<Timestamp>,
}
