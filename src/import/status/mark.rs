//! A status, and the text that gives it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::import) enum Status {
    /// Finished, or given up. Either way it is not run.
    Done,
    Open,
    Unknown,
}

/// Where and how a status is written.
#[derive(Debug, Clone, Copy)]
pub(in crate::import) struct Mark<'a> {
    pub status: Status,
    /// The part that ticking replaces.
    pub written: &'a str,
    pub is_box: bool,
}

impl<'a> Mark<'a> {
    /// A mark that is not in a box.
    pub(super) fn unboxed(status: Status, written: &'a str) -> Self {
        Self { status, written, is_box: false }
    }

    pub fn is_done(&self) -> bool {
        self.status == Status::Done
    }

    /// The mark of a finished task, in the style of this one.
    pub fn when_done(&self) -> String {
        if self.is_box {
            return "x".to_owned();
        }
        let first_letter = self.written.chars().find(|c| c.is_alphabetic());
        let word = match first_letter {
            None => return "✅".to_owned(),
            Some(letter) if letter.is_lowercase() => "complete",
            Some(_) if is_in_capitals(self.written) => "DONE",
            Some(_) => "Complete",
        };
        let has_symbol = !self.written.starts_with(char::is_alphanumeric);
        if has_symbol { format!("✅ {word}") } else { word.to_owned() }
    }
}

pub(super) fn is_in_capitals(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}
