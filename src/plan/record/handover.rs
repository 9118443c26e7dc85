//! Which agent has a step, once another has taken it over.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::AgentChoice;

/// Who has a step's next attempts. Here, no fallback stands for the step's own agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Handover {
    pub(crate) to: Option<AgentChoice>,
    /// The agents that could not work on the step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unavailable: Vec<Unavailable>,
}

/// An agent that is rate-limited or out of credit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unavailable {
    pub(crate) agent: Option<AgentChoice>,
    /// When its rate limit ends. A lack of credit has no end.
    pub(crate) until: Option<Timestamp>,
}
