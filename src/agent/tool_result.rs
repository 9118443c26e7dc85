//! The limit on how much of a tool's result a model is shown.

use crate::plan::text::tail;

pub(super) const RESULT_BYTES: usize = 16 * 1024;

/// `text`, without its middle if it is longer than the limit.
pub(super) fn shortened(text: String) -> String {
    if text.len() <= RESULT_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(RESULT_BYTES / 2)];
    format!("{start}\n[the middle was left out]\n{}", tail(&text, RESULT_BYTES / 2))
}
