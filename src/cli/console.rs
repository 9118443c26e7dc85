//! Printing a command's answer, as text or as one JSON document.

use std::{
    cell::Cell,
    io::{IsTerminal, Write, stderr, stdout},
};

use serde::Serialize;

use crate::{
    Error, Result,
    app::{
        json::{ErrorJson, FailedJson, to_value},
        notes::{note, write_lines},
        remedy::hint_of,
        text::hide_argument_secrets,
    },
};

#[derive(Serialize)]
struct TextJson<'a> {
    text: &'a str,
}

#[derive(Serialize)]
struct PatchJson<'a> {
    diff: &'a str,
}

pub(super) struct Console {
    json: bool,
    /// Whether the one JSON document has been printed.
    answered: Cell<bool>,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        Self { json, answered: Cell::new(false) }
    }

    /// Prints the command's answer, in whichever form was asked for.
    pub(super) fn answer<T: Serialize>(
        &self,
        document: impl FnOnce() -> T,
        lines: impl FnOnce() -> Vec<String>,
    ) {
        if self.json {
            self.answered.set(true);
            _ = writeln!(stdout(), "{:#}", to_value(document()));
        } else {
            write_lines(stdout(), lines());
        }
    }

    /// As [`Self::answer`], but with a document the lines still go to stderr.
    pub(super) fn answer_with_summary<T: Serialize>(
        &self,
        document: impl FnOnce() -> T,
        lines: Vec<String>,
    ) {
        if self.json {
            write_lines(stderr(), &lines);
        }
        self.answer(document, || lines);
    }

    /// Prints one line of an answer that comes over time. With `--json` it goes to stderr.
    pub(super) fn stream(&self, line: &str) {
        if self.json { note(line) } else { write_lines(stdout(), [line]) }
    }

    /// Prints a file that planloom itself has made.
    pub(super) fn text(&self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        self.answer(|| TextJson { text: &text }, || text.lines().map(str::to_owned).collect());
    }

    /// Prints a patch byte for byte, unless a terminal would act on it.
    pub(super) fn patch(&self, patch: &[u8]) -> Result<()> {
        if self.json && str::from_utf8(patch).is_err() {
            return Err(Error::validation("the patch is not UTF-8, so JSON cannot hold it")
                .with_hint("leave out --json"));
        }
        if self.json || stdout().is_terminal() {
            let text = String::from_utf8_lossy(patch);
            self.answer(|| PatchJson { diff: &text }, || text.lines().map(str::to_owned).collect());
        } else {
            _ = stdout().write_all(patch);
        }
        Ok(())
    }

    pub(super) fn fail(&self, error: &Error) {
        // An error may quote an argument, and that may be a store's URL in the wrong place.
        let message = hide_argument_secrets(&error.to_string());
        let hint = hide_argument_secrets(&hint_of(error));
        if !self.answered.get() {
            let error = Error::new(error.kind(), &message).with_hint(&hint);
            self.answer(|| FailedJson { error: ErrorJson::from(&error) }, Vec::new);
        }
        write_lines(stderr(), [format!("error: {message}"), format!("hint: {hint}")]);
    }
}
