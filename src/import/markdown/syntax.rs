//! The small pieces of a line: markers, boxes, ids and code spans.

use crate::import::status::{self, Mark};

/// Text that is pasted from a web page has no-break spaces.
const BLANKS: [char; 3] = [' ', '\t', '\u{a0}'];

/// A heading's level and text.
pub(super) fn heading(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches('#');
    let level = line.len() - text.len();
    ((1..=6).contains(&level) && text.starts_with(BLANKS)).then_some((level, text))
}

/// The level of the heading that `line` underlines, if it is such a line.
pub(super) fn underline(line: &str) -> Option<usize> {
    let line = line.trim_end();
    let is_run_of = |mark: char| line.len() >= 3 && line.chars().all(|c| c == mark);
    if is_run_of('=') {
        Some(1)
    } else if is_run_of('-') {
        Some(2)
    } else {
        None
    }
}

/// Whether a list item is numbered, and its text.
pub(super) fn item(line: &str) -> Option<(bool, &str)> {
    let (numbered, text) = match after_digits(line) {
        Some(rest) => (true, rest.strip_prefix(['.', ')'])?),
        None => (false, line.strip_prefix(['-', '*', '+', '•'])?),
    };
    text.starts_with(BLANKS).then_some((numbered, text))
}

pub(super) struct Checkbox<'a> {
    pub mark: Mark<'a>,
    pub optional: bool,
    pub text: &'a str,
}

impl Checkbox<'_> {
    /// Whether its mark is a letter or a digit, which may be a tag instead: `[P]`, `[1]`.
    pub fn may_be_tag(&self) -> bool {
        let mut chars = self.mark.written.chars();
        !self.mark.is_done()
            && chars.next().is_some_and(char::is_alphanumeric)
            && chars.next().is_none()
    }
}

/// The box at the start of a list item's text.
pub(super) fn checkbox(text: &str) -> Option<Checkbox<'_>> {
    let (mark, rest) = status::in_box(text)?;
    // One star after the box means optional, and each pair opens bold text.
    let stars = rest.len() - rest.trim_start_matches('*').len();
    let optional = stars % 2 == 1;
    let text = if optional { &rest[1..] } else { rest }.trim_start();
    (!text.is_empty()).then_some(Checkbox { mark, optional, text })
}

/// The name and the value of a line like `**Status**: Complete`.
pub(super) fn field(text: &str) -> Option<(&str, &str)> {
    let (end, colon) = text.char_indices().take(30).find(|(_, c)| matches!(c, ':' | '：'))?;
    let name = text[..end].trim_matches(|c: char| !c.is_alphanumeric());
    Some((name, &text[end + colon.len_utf8()..]))
}

/// The id at the start of a checkbox's text, and the title that is left.
pub(super) fn id(text: &str) -> Option<(&str, String)> {
    // The id may be in bold, in brackets, or both: `**[1.2]**`.
    let mut start = text;
    let mut closers = Vec::new();
    for (opener, closer) in [("**", "**"), ("[", "]")] {
        if let Some(rest) = start.strip_prefix(opener) {
            start = rest;
            closers.insert(0, closer);
        }
    }
    let (id, rest) = t_id(start).or_else(|| dotted_id(start, &closers))?;
    let mut rest = rest.to_owned();
    for closer in closers {
        rest = rest.replacen(closer, "", 1);
    }
    let title = rest.strip_prefix('.').unwrap_or(&rest);
    let title = title.strip_prefix(':').unwrap_or(title);
    Some((id, title.trim().to_owned()))
}

/// Splits an id like `3.` or `3.1` from the start of `text`. A number with no dot is not an id.
fn dotted_id<'a>(text: &'a str, closers: &[&str]) -> Option<(&'a str, &'a str)> {
    let (id, rest) = number(text, char::is_ascii_lowercase)?;
    let after = match rest.strip_prefix('.') {
        Some(after) => after,
        None if id.contains('.') => rest,
        None => return None,
    };
    let is_closed = closers.iter().any(|closer| after.starts_with(closer));
    let has_ended = is_closed || after.starts_with(':') || ends_word(after);
    has_ended.then_some((id, rest))
}

/// Splits an id like `T012` or `T007a` from the start of `text`.
pub(super) fn t_id(text: &str) -> Option<(&str, &str)> {
    let rest = after_digits(text.strip_prefix('T')?).filter(|rest| text.len() - rest.len() > 3)?;
    let rest = rest.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(rest);
    if rest.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    Some(text.split_at(text.len() - rest.len()))
}

/// Whether a Spec Kit title is tagged `[P]`, and the title less its leading tags.
pub(super) fn tags(mut title: &str) -> (bool, &str) {
    let mut parallel = false;
    loop {
        if let Some(rest) = title.strip_prefix("[P]") {
            parallel = true;
            title = rest.trim_start();
        } else if let Some(rest) = after_story_tag(title) {
            title = rest.trim_start();
        } else {
            return (parallel, title);
        }
    }
}

/// What follows a tag like `[US1]`.
fn after_story_tag(title: &str) -> Option<&str> {
    after_digits(title.strip_prefix("[US")?)?.strip_prefix(']')
}

/// The contents of `text`, if it is one code span and nothing else.
pub(super) fn code_span(text: &str) -> Option<&str> {
    let opened = text.trim_start_matches('`');
    let inner = opened.trim_end_matches('`');
    let ticks = text.len() - opened.len();
    let closes_early = inner.split(|c| c != '`').any(|run| run.len() == ticks);
    let is_balanced = ticks > 0 && opened.len() - inner.len() == ticks;
    if is_balanced && !closes_early { Some(inner.trim()) } else { None }
}

/// Splits a number like `4`, `4.1` or `4.1b` from the start of `text`.
pub(super) fn number(text: &str, is_letter: fn(&char) -> bool) -> Option<(&str, &str)> {
    let mut rest = after_digits(text)?;
    while let Some(further) = rest.strip_prefix('.').and_then(after_digits) {
        rest = further;
    }
    let rest = rest.strip_prefix(|c| is_letter(&c)).unwrap_or(rest);
    Some(text.split_at(text.len() - rest.len()))
}

fn after_digits(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < text.len() { Some(rest) } else { None }
}

pub(super) fn ends_word(rest: &str) -> bool {
    rest.chars().next().is_none_or(char::is_whitespace)
}
