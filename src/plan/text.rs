//! Quoting text of any length.

use std::fmt::Display;

/// The start of the first line of `text`.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 200;
    let text = text.trim();
    let line_length = text.find('\n').unwrap_or(text.len());
    head(text, line_length.min(LONGEST))
}

/// At most the first `bytes` of `text`, with a mark where it was cut.
pub(crate) fn head(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    if kept.len() < text.len() { format!("{kept} …") } else { kept.to_owned() }
}

/// At most the last `bytes` of `text`.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// `text` in a code fence that nothing in it can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("{fence}{language}\n{}\n{fence}", text.trim_end())
    }
}

/// The first few of `items`, and how many more there are.
pub(crate) fn listed(items: &[impl Display]) -> String {
    const SHOWN: usize = 10;
    let shown = items.iter().take(SHOWN).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}

/// `count` of `noun`, as in "1 step" and "2 steps".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text`, with each control character but a line break or a tab spelt out.
#[cfg(feature = "cli")]
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_layout = matches!(c, '\n' | '\t');
        if reorders_text || (c.is_control() && !is_layout) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
