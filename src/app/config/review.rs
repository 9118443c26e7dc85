//! The flags that choose a reviewer.

use super::values::Switch;
use crate::ReviewSettings;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Review")]
pub(crate) struct ReviewOptions {
    /// Have the plan's agent, in a fresh conversation, review each step and then the whole change
    #[arg(long, switch())]
    pub review: Option<bool>,
    /// Review with this agent; `:MODEL` alone is the plan's own agent with another model
    #[arg(long, value_name = "NAME[:MODEL]", conflicts_with = "reviewer_cmd")]
    pub reviewer: Option<String>,
    /// Review with CMD, which gets the prompt on stdin
    #[arg(long, value_name = "CMD")]
    pub reviewer_cmd: Option<String>,
    /// How many times the same work is reviewed before a person must decide [default: 3]
    #[arg(long, value_name = "N")]
    pub review_rounds: Option<u32>,
}

impl ReviewOptions {
    /// Lays these flags over `review`. Its values last through a layer that has it turned off.
    pub(super) fn apply(&self, is_on: &mut bool, review: &mut ReviewSettings) {
        if let Some(reviewer) = &self.reviewer {
            let (agent, model) = reviewer.split_once(':').unwrap_or((reviewer, ""));
            review.agent = unless_empty(agent);
            review.model = unless_empty(model);
            review.command = None;
            *is_on = true;
        }
        if self.reviewer_cmd.is_some() {
            review.agent = None;
            review.model = None;
            review.command.clone_from(&self.reviewer_cmd);
            *is_on = true;
        }
        review.rounds = self.review_rounds.unwrap_or(review.rounds);
        *is_on = self.review.unwrap_or(*is_on);
    }
}

fn unless_empty(text: &str) -> Option<String> {
    if text.is_empty() { None } else { Some(text.to_owned()) }
}
