//! Small functions that several files of steps share.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use cucumber::gherkin::Step;

/// One word for the shell.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The lines of a text as scenarios write them: "first, second".
pub fn joined(text: &str) -> String {
    text.lines().collect::<Vec<_>>().join(", ")
}

/// Scenarios write `\n` for a line break, `␛` for Escape and `␃` for Ctrl-C.
pub fn unescape(text: &str) -> String {
    text.replace("\\n", "\n").replace('␛', "\u{1b}").replace('␃', "\u{3}")
}

/// The step's doc string, as the contents of a file.
pub fn contents(step: &Step) -> &str {
    step.docstring.as_deref().unwrap().trim_start_matches('\n')
}

/// The cells of a table that has one column.
pub fn column(step: &Step) -> Vec<&str> {
    step.table.as_ref().unwrap().rows.iter().map(|row| row[0].as_str()).collect()
}

/// Writes a file, and any folders that it needs.
pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn write_script(path: &Path, body: &str) {
    write(path, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}
