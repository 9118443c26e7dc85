//! All that the command prints. Text from plans and agents cannot drive the terminal.

use std::{
    cell::Cell,
    io::{IsTerminal, Write, stderr, stdout},
};

use serde_json::{Value, json};

use super::wire;
use crate::{
    plan::{
        error::{Error, Result},
        text::printable,
    },
    store::secrets,
};

pub(crate) struct Console {
    json: bool,
    /// Whether the one JSON document has been printed.
    answered: Cell<bool>,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, answered: Cell::new(false) }
    }

    /// Prints the command's answer, in whichever form was asked for.
    pub(crate) fn answer(
        &self,
        document: impl FnOnce() -> Value,
        lines: impl FnOnce() -> Vec<String>,
    ) {
        if self.json {
            self.answered.set(true);
            _ = writeln!(stdout(), "{:#}", document());
        } else {
            write_lines(stdout(), lines());
        }
    }

    /// As [`Self::answer`], but the lines are shown beside a document too.
    pub(crate) fn conclude(&self, document: impl FnOnce() -> Value, lines: Vec<String>) {
        if self.json {
            write_lines(stderr(), &lines);
        }
        self.answer(document, || lines);
    }

    /// Prints one line of an answer that comes over time. Beside a document it is progress.
    pub(crate) fn stream(&self, line: &str) {
        if self.json { note(line) } else { write_lines(stdout(), [line]) }
    }

    /// Prints a file that planloom itself has made.
    pub(crate) fn text(&self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        self.answer(|| json!({ "text": text }), || text.lines().map(str::to_owned).collect());
    }

    /// Prints a patch byte for byte, unless a terminal would act on it.
    pub(crate) fn patch(&self, patch: &[u8]) -> Result<()> {
        if self.json && str::from_utf8(patch).is_err() {
            return Err(Error::validation("the patch is not UTF-8, so JSON cannot hold it")
                .with_hint("leave out --json"));
        }
        if self.json || stdout().is_terminal() {
            let text = String::from_utf8_lossy(patch);
            self.answer(|| json!({ "diff": text }), || text.lines().map(str::to_owned).collect());
        } else {
            _ = stdout().write_all(patch);
        }
        Ok(())
    }

    pub(crate) fn fail(&self, error: &Error) {
        // An error may quote an argument, and that may be a store's URL in the wrong place.
        let hide = |text: &str| secrets::in_arguments().hide(text.as_bytes());
        let error =
            &Error::new(error.kind(), hide(&error.to_string())).with_hint(hide(error.hint()));
        if !self.answered.get() {
            self.answer(|| json!({ "error": wire::error(error) }), Vec::new);
        }
        write_lines(stderr(), [format!("error: {error}"), format!("hint: {}", error.hint())]);
    }
}

/// Progress and warnings go to stderr.
pub(crate) fn note(line: impl AsRef<str>) {
    write_lines(stderr(), [line]);
}

/// A reader that has gone away, as `head` does, is no reason to fail.
fn write_lines(mut stream: impl Write, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    let text: String = lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect();
    _ = stream.write_all(text.as_bytes());
}
