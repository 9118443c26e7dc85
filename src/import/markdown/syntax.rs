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
    let level = ['=', '-'].iter().position(|mark| line.chars().all(|c| c == *mark))? + 1;
    (line.len() >= 3).then_some(level)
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
    // A pair of stars opens bold text.
    let optional = (rest.len() - rest.trim_start_matches('*').len()) % 2 == 1;
    let text = rest[usize::from(optional)..].trim_start();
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
    let bare = text.strip_prefix("**");
    let bracketed = bare.unwrap_or(text).strip_prefix('[');
    let closers = [bracketed.map(|_| "]"), bare.map(|_| "**")].into_iter().flatten();
    let start = bracketed.or(bare).unwrap_or(text);
    let (id, rest) = t_id(start).or_else(|| {
        let (id, rest) = number(start, char::is_ascii_lowercase)?;
        let end = rest.strip_prefix('.').or(id.contains('.').then_some(rest))?;
        let closed = closers.clone().any(|closer| end.starts_with(closer));
        (closed || end.starts_with(':') || ends_word(end)).then_some((id, rest))
    })?;
    let rest = closers.fold(rest.to_owned(), |rest, closer| rest.replacen(closer, "", 1));
    let title = rest.strip_prefix('.').unwrap_or(&rest);
    Some((id, title.strip_prefix(':').unwrap_or(title).trim().to_owned()))
}

/// Splits an id like `T012` or `T007a` from the start of `text`.
pub(super) fn t_id(text: &str) -> Option<(&str, &str)> {
    let rest = after_digits(text.strip_prefix('T')?).filter(|rest| text.len() - rest.len() > 3)?;
    let rest = rest.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(rest);
    let ended = !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    ended.then(|| text.split_at(text.len() - rest.len()))
}

/// Whether a Spec Kit title is tagged `[P]`, and the title less its leading tags.
pub(super) fn tags(mut title: &str) -> (bool, &str) {
    let mut parallel = false;
    loop {
        let story = || after_digits(title.strip_prefix("[US")?)?.strip_prefix(']');
        let Some(rest) = title.strip_prefix("[P]").inspect(|_| parallel = true).or_else(story)
        else {
            return (parallel, title);
        };
        title = rest.trim_start();
    }
}

/// The contents of `text`, if it is one code span and nothing else.
pub(super) fn code_span(text: &str) -> Option<&str> {
    let opened = text.trim_start_matches('`');
    let inner = opened.trim_end_matches('`');
    let ticks = text.len() - opened.len();
    let closes_early = inner.split(|c| c != '`').any(|run| run.len() == ticks);
    (ticks > 0 && opened.len() - inner.len() == ticks && !closes_early).then(|| inner.trim())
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
    Some(text.trim_start_matches(|c: char| c.is_ascii_digit()))
        .filter(|rest| rest.len() < text.len())
}

pub(super) fn ends_word(rest: &str) -> bool {
    rest.chars().next().is_none_or(char::is_whitespace)
}
