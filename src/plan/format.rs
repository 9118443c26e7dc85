//! The ways in which a plan file can list its tasks.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::error::Error;

/// The way in which a plan file lists its tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Task Master's `tasks.json`.
    TaskMaster,
    /// Ralph's `prd.json`.
    Ralph,
    /// beads' JSON Lines.
    Beads,
    /// Any other list of tasks in JSON.
    Json,
    /// A list of tasks in YAML.
    Yaml,
    /// Cursor's `todos`, in front matter.
    Cursor,
    /// GSD's `<task>` elements.
    Gsd,
    /// Checkboxes with ids like `T012`.
    SpecKit,
    /// Sections with headings like `Task 4`, `Phase 2` or `3.`.
    Headings,
    /// Checkboxes with ids like `3.` and `3.1`.
    Kiro,
    /// Checkboxes with ids like `3.1` only.
    OpenSpec,
    /// Any other checkboxes.
    Checklist,
    /// The rows of a table with a status column.
    Table,
    /// The whole file is one task.
    Task,
    /// One task on each line.
    Lines,
}

impl Format {
    const ALL: [Self; 15] = [
        Self::TaskMaster,
        Self::Ralph,
        Self::Beads,
        Self::Json,
        Self::Yaml,
        Self::Cursor,
        Self::Gsd,
        Self::SpecKit,
        Self::Headings,
        Self::Kiro,
        Self::OpenSpec,
        Self::Checklist,
        Self::Table,
        Self::Task,
        Self::Lines,
    ];
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|format| format.to_string() == name).ok_or_else(|| {
            let names = Self::ALL.map(|format| format.to_string()).join(", ");
            Error::validation(format!("there is no format {name:?}; the formats are {names}"))
                .with_hint("choose one of them")
        })
    }
}
