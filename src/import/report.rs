//! Warnings and errors that say where in the file they arose.

use std::fmt::{self, Display};

use crate::plan::{error::Error, format::Format};

/// A place in a plan file.
#[derive(Debug, Clone)]
pub(super) enum Location {
    Line(usize),
    /// A structured file's tasks are found by id.
    Task(String),
}

impl Location {
    /// The line that holds the byte at `offset`.
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text[..offset];
        Self::Line(before.matches(['\r', '\n']).count() - before.matches("\r\n").count() + 1)
    }

    pub fn error(&self, cause: impl Display, hint: &str) -> Error {
        Error::validation(format!("{self}: {cause}")).with_hint(hint)
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Task(id) => write!(f, "task {id}"),
        }
    }
}

/// The error for a format that was asked for, and in which the text has no task.
pub(super) fn nothing_in(format: Format) -> Error {
    Error::validation(format!("read as `{format}`, the plan has no tasks"))
        .with_hint("choose another format")
}

#[derive(Default)]
pub(super) struct Warnings(Vec<Warning>);

struct Warning {
    location: Location,
    message: String,
    is_doubt: bool,
}

impl Warnings {
    /// Something was skipped or mended, and the steps are right all the same.
    pub fn add(&mut self, location: &Location, message: impl Into<String>) {
        self.0.push(Warning {
            location: location.clone(),
            message: message.into(),
            is_doubt: false,
        });
    }

    /// The steps may not be what the author meant.
    pub fn doubt(&mut self, location: &Location, message: impl Into<String>) {
        self.0.push(Warning {
            location: location.clone(),
            message: message.into(),
            is_doubt: true,
        });
    }

    /// All the messages in the order of their lines, and then the doubts alone.
    pub fn into_messages(mut self) -> (Vec<String>, Vec<String>) {
        self.0.sort_by_key(|warning| match warning.location {
            Location::Line(number) => Some(number),
            Location::Task(_) => None,
        });
        let message = |warning: &Warning| format!("{}: {}", warning.location, warning.message);
        let doubts = self.0.iter().filter(|warning| warning.is_doubt);
        (self.0.iter().map(message).collect(), doubts.map(message).collect())
    }
}
