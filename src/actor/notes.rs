//! The notes that an agent leaves for later steps, as `REMEMBER:` lines in its closing message.

use serde_json::Value;

use crate::plan::{record::Outcome, text::head};

pub(super) const INSTRUCTIONS: &str = "If you learn something that later steps need and would not \
    see in the files, put it in your closing message, on a line of its own that starts with \
    `REMEMBER:`. Write at most 5 such lines, and keep each short.";

const MARKER: &str = "REMEMBER";
const MAX_NOTES: usize = 5;
const NOTE_BYTES: usize = 500;

/// Moves the notes out of the agent's output, which can enter a later step's fingerprint.
pub(super) fn take_from_output(outcome: &mut Outcome, prompt: &str) {
    let field = if outcome.summary().is_some() { "summary" } else { "stdout" };
    let Some(Value::String(said)) = outcome.output.get_mut(field) else { return };
    let mut rest = String::new();
    for line in said.split_inclusive('\n') {
        match note_in(line) {
            // A line of the prompt is only an echo.
            Some(note) if outcome.notes.len() < MAX_NOTES && !prompt.contains(line.trim()) => {
                outcome.notes.push(head(note, NOTE_BYTES));
            }
            _ => rest += line,
        }
    }
    *said = rest;
}

/// Adds the notes that came with the files that the agent went on from. The newest count most.
pub(super) fn keep_earlier(outcome: &mut Outcome, mut notes: Vec<String>) {
    notes.retain(|note| !outcome.notes.contains(note));
    notes.append(&mut outcome.notes);
    outcome.notes = notes.split_off(notes.len().saturating_sub(MAX_NOTES));
}

/// Models often put a marker in a list, in bold or in backticks.
fn note_in(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(MARKER)?;
    if !before.chars().all(|c| "-*_`# ".contains(c)) {
        return None;
    }
    let after = after.trim_start_matches(['*', '_', '`']).strip_prefix(':')?;
    let emphasis = before.rsplit(' ').next().unwrap_or_default();
    let note = after.strip_prefix(emphasis).unwrap_or(after).trim();
    if note.is_empty() { None } else { Some(note) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(said: &str, prompt: &str) -> Outcome {
        let mut outcome = Outcome::new(json!({ "summary": said }));
        take_from_output(&mut outcome, prompt);
        outcome
    }

    #[test]
    fn a_note_is_read_as_models_write_it() {
        for line in [
            "REMEMBER: `id` is text",
            "- REMEMBER: `id` is text \r",
            "**REMEMBER:** `id` is text",
            "* **REMEMBER**: `id` is text",
            "`REMEMBER:` `id` is text",
        ] {
            let outcome = read(&format!("Done.\n{line}\nBye."), "");
            assert_eq!(outcome.notes, ["`id` is text"], "{line}");
            assert_eq!(outcome.summary(), Some("Done.\nBye."));
        }
    }

    #[test]
    fn the_word_alone_or_an_echo_is_no_note() {
        let prompt = format!("REMEMBER: to test it\n{INSTRUCTIONS}\n");
        for said in ["I added REMEMBER: to the log", "REMEMBER_ME: true", "REMEMBER:", &prompt] {
            let outcome = read(said, &prompt);
            assert_eq!(outcome.notes, [""; 0], "{said}");
            assert_eq!(outcome.summary(), Some(said));
        }
    }

    #[test]
    fn a_step_leaves_only_a_few_short_notes() {
        let outcome = read(&format!("REMEMBER: {}\n", "界".repeat(1000)).repeat(9), "");
        assert_eq!(outcome.notes.len(), MAX_NOTES);
        assert!(outcome.notes.iter().all(|note| note.len() < NOTE_BYTES + 10));
    }
}
