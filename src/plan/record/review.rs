//! Who reviews a plan's work, and what a review finds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Changeset;
use crate::plan::error::{Error, Result};

/// Has a second agent read each agent step's change, and then the whole plan's.
///
/// With no `agent` and no `command`, the plan's own agent reviews, in a fresh conversation.
///
/// ```
/// use planloom::{ReviewSettings, Settings};
///
/// let mut review = ReviewSettings::default();
/// review.rounds = 2;
/// let mut settings = Settings::default();
/// settings.review = Some(review);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReviewSettings {
    /// The preset of the agent program that reviews.
    pub agent: Option<String>,
    /// The reviewer's model.
    pub model: Option<String>,
    /// The command that reviews, in place of an agent program.
    pub command: Option<String>,
    /// How many times the same work is reviewed before a person must decide.
    pub rounds: u32,
}

impl Default for ReviewSettings {
    fn default() -> Self {
        Self { agent: None, model: None, command: None, rounds: 3 }
    }
}

impl ReviewSettings {
    pub(super) fn validate(&self) -> Result<()> {
        let command_is_blank = self.command.as_ref().is_some_and(|it| it.trim().is_empty());
        Error::require_all([
            (self.rounds > 0, "a review needs at least 1 round"),
            (!command_is_blank, "the reviewer's command is empty"),
            (
                self.agent.is_none() || self.command.is_none(),
                "the reviewer must be an agent or a command, and not both",
            ),
        ])
    }
}

/// What a reviewer made of one change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Review {
    /// Which review of this work it is, from 1.
    pub round: u32,
    /// The change that was read.
    pub changeset: Changeset,
    /// What the reviewer found.
    pub findings: Vec<Finding>,
}

impl Review {
    /// The review of `changeset` in this `round`.
    pub fn new(
        round: u32,
        changeset: Changeset,
        findings: impl IntoIterator<Item = Finding>,
    ) -> Self {
        Self { round, changeset, findings: Vec::from_iter(findings) }
    }

    /// The findings that send the work back.
    pub fn must_fix(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::MustFix)
    }

    /// Whether it sends the work back.
    pub fn objects(&self) -> bool {
        self.must_fix().next().is_some()
    }
}

/// One thing that a reviewer found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it sends the work back.
    pub severity: Severity,
    /// The file that it is about.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// What is wrong.
    pub text: String,
}

impl Finding {
    /// A finding that names no file.
    pub fn new(severity: Severity, text: impl Into<String>) -> Self {
        Self { severity, file: None, line: None, text: text.into() }
    }
}

/// How much a finding weighs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The work goes back to its author.
    MustFix,
    /// It is recorded and shown, and holds nothing up.
    Note,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.severity {
            Severity::MustFix => "must fix: ",
            Severity::Note => "note: ",
        })?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.text)
    }
}

/// `findings` as a Markdown list.
pub(crate) fn bulleted<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let items =
        findings.into_iter().map(|it| format!("- {}", it.to_string().replace('\n', "\n  ")));
    Vec::from_iter(items).join("\n")
}
