//! Why no work starts from a plan file that is empty, or whose reading is in doubt.

use std::fmt::Write;

use super::{Imported, source::normalised};
use crate::plan::{
    error::{Error, Result},
    text::excerpt,
};

const SHOWN: usize = 5;

pub(crate) fn refuse_empty(text: &str) -> Result<()> {
    if normalised(text)?.trim().is_empty() {
        return Err(Error::validation("the plan is empty")
            .with_hint("write a line `- [ ] …` for each step"));
    }
    Ok(())
}

impl Imported {
    /// Fails with the doubts and the first steps, if there are doubts. The caller adds the ways on.
    pub(crate) fn refuse_doubts(&self) -> Result<()> {
        if self.doubts.is_empty() {
            return Ok(());
        }
        let mut message = "the plan may have been misread, so nothing was started".to_owned();
        list(&mut message, self.doubts.iter().cloned());
        let open = self.strategy.decisions.iter().filter(|step| !step.skipped);
        let open: Vec<_> =
            open.map(|step| format!("{} {}", step.key, excerpt(&step.title))).collect();
        let steps = if open.is_empty() { "no open step" } else { "these open steps:" };
        _ = write!(message, "\nRead as `{}`, it has {steps}", self.format);
        list(&mut message, open.into_iter());
        Err(Error::validation(message))
    }
}

fn list(message: &mut String, lines: impl ExactSizeIterator<Item = String>) {
    let hidden = lines.len().saturating_sub(SHOWN);
    for line in lines.take(SHOWN) {
        _ = write!(message, "\n  {line}");
    }
    if hidden > 0 {
        _ = write!(message, "\n  and {hidden} more");
    }
}
