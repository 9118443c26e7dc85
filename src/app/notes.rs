//! Printing lines, so that text from plans and agents cannot drive the terminal.

use std::io::{Write, stderr};

use crate::plan::text::printable;

/// Prints progress or a warning, on stderr.
pub(crate) fn note(line: impl AsRef<str>) {
    write_lines(stderr(), [line]);
}

/// A reader that has gone away, as `head` does, is no reason to fail.
pub(crate) fn write_lines(
    mut stream: impl Write,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) {
    let text: String = lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect();
    _ = stream.write_all(text.as_bytes());
}
