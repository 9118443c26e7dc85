//! Warnings and errors that say where in the file they arose.

use std::fmt::{self, Display};

use super::with_line_feeds;
use crate::domain::error::Error;

/// A place in a plan file.
#[derive(Debug, Clone)]
pub(super) enum Place {
    Line(usize),
    /// A JSON file's tasks are found by id.
    Task(String),
}

impl Place {
    /// The line that holds the byte at `offset`.
    pub fn of(text: &str, offset: usize) -> Self {
        Self::Line(with_line_feeds(&text[..offset]).matches('\n').count() + 1)
    }

    pub fn error(&self, cause: impl Display, hint: &str) -> Error {
        Error::validation(format!("{self}: {cause}")).with_hint(hint)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Task(id) => write!(f, "task {id}"),
        }
    }
}

#[derive(Default)]
pub(super) struct Warnings(Vec<(Place, String)>);

impl Warnings {
    pub fn add(&mut self, place: &Place, message: impl Into<String>) {
        self.0.push((place.clone(), message.into()));
    }

    /// The messages, in the order of their lines.
    pub fn into_messages(mut self) -> Vec<String> {
        self.0.sort_by_key(|(place, _)| match place {
            Place::Line(number) => Some(*number),
            Place::Task(_) => None,
        });
        self.0.into_iter().map(|(place, message)| format!("{place}: {message}")).collect()
    }
}
