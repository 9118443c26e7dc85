//! A status that stands by itself: in a box, in a field, or on a line of its own.

use super::{
    mark::{Mark, Status, is_in_capitals},
    words::{
        ALSO_DONE, ALSO_OPEN, DONE_SYMBOLS, EMOJI_STYLE, HEDGES, OPEN_SYMBOLS, PLAINLY_DONE,
        PLAINLY_OPEN, is_among, plain_words,
    },
};

pub(super) const EMPHASIS: [char; 4] = ['*', '_', '`', ' '];
const LONGEST_PHRASE: usize = 40;
/// In characters, with the closing bracket.
const LONGEST_BOX: usize = 14;

/// The box at the start of `text`, and what follows it. A box holds one character, or a status.
pub(in crate::import) fn in_box(text: &str) -> Option<(Mark<'_>, &str)> {
    let opened = text.strip_prefix('[')?;
    let (end, _) = opened.char_indices().take(LONGEST_BOX).find(|(_, c)| *c == ']')?;
    let written = &opened[..end];
    let rest = &opened[end + 1..];
    let is_link = rest.starts_with('(');
    if is_link {
        return None;
    }
    let inner = written.trim().trim_end_matches(EMOJI_STYLE);
    let status = match inner.chars().count() {
        1 if inner.eq_ignore_ascii_case("x") || inner.starts_with(DONE_SYMBOLS) => Status::Done,
        0 | 1 => Status::Open,
        _ => bare_status(inner)?,
    };
    Some((Mark { status, written, is_box: true }, rest))
}

/// The value of a status field or a table's cell.
pub(in crate::import) fn in_field(value: &str) -> Mark<'_> {
    if let Some((mark, _)) = in_box(value.trim_start_matches(EMPHASIS)) {
        return mark;
    }
    let written = first_phrase(value);
    let words = plain_words(written);
    let is_hedged = words.split(' ').any(|word| is_among(word, HEDGES));
    let has_both_symbols = value.contains(DONE_SYMBOLS) && value.contains(OPEN_SYMBOLS);
    let is_under_100_percent = words.contains('%') && !words.contains("100%");
    let is_partial = is_hedged || has_both_symbols || is_under_100_percent;
    let starts_with = |phrases| starts_with_any(&words, phrases);
    let status = if is_partial || starts_with(PLAINLY_OPEN) || starts_with(ALSO_OPEN) {
        Status::Open
    } else if starts_with(PLAINLY_DONE) || starts_with(ALSO_DONE) || written.contains(DONE_SYMBOLS)
    {
        Status::Done
    } else if written.contains(OPEN_SYMBOLS) || matches!(written, "" | "-" | "–" | "—") {
        Status::Open
    } else {
        Status::Unknown
    };
    Mark::unboxed(status, written)
}

/// Whether the first whole words of `words` are one of `phrases`.
fn starts_with_any(words: &str, phrases: &str) -> bool {
    let mut rests = phrases.split('|').filter_map(|phrase| words.strip_prefix(phrase));
    rests.any(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// The mark in a line that only says that the work is done: `**DONE**`, `✅ Done in PR 12`.
pub(in crate::import) fn in_note(line: &str) -> Option<Mark<'_>> {
    let line = line.trim_start_matches(['>', ' ']);
    let mark = in_field(line);
    let is_caption = line.trim_end_matches('*').ends_with(':');
    if !mark.is_done() || is_caption {
        return None;
    }
    let words = plain_words(mark.written);
    let first_word = words.split(' ').next()?;
    let is_ticked = line.starts_with(DONE_SYMBOLS) && is_among(first_word, PLAINLY_DONE);
    let says_only_that = is_ticked || bare_status(mark.written).is_some();
    says_only_that.then_some(mark)
}

/// The status that `phrase` gives, if it is nothing but a status and perhaps a date.
pub(super) fn bare_status(phrase: &str) -> Option<Status> {
    let undated = phrase.split(|c: char| c.is_ascii_digit()).next()?;
    let has_date = undated.len() < phrase.len();
    let words = plain_words(undated);
    let words = if has_date { words.trim_end_matches(" on") } else { &words };
    // Short words such as YES and TRUE are often in capitals for other reasons.
    let is_stressed = is_in_capitals(undated) && words.len() > 4;
    if is_among(words, PLAINLY_DONE) || (is_stressed && is_among(words, ALSO_DONE)) {
        Some(Status::Done)
    } else if is_among(words, PLAINLY_OPEN) {
        Some(Status::Open)
    } else {
        None
    }
}

/// The start of `text` up to its first punctuation, without emphasis or brackets.
pub(super) fn first_phrase(text: &str) -> &str {
    let openers = text.chars().take(LONGEST_PHRASE).take_while(|c| "*_`\"'([ ".contains(*c));
    let start: usize = openers.map(char::len_utf8).sum();
    let text = &text[start..];
    let mut end = 0;
    let mut has_letter = false;
    for (at, c) in text.char_indices().take(LONGEST_PHRASE) {
        let is_punctuation = "()[],;.:|（）".contains(c);
        let is_dash = "–—".contains(c) || text[at..].starts_with(" - ");
        let is_closer = "*`\"".contains(c);
        if is_punctuation || (has_letter && (is_dash || is_closer)) {
            break;
        }
        has_letter |= c.is_alphabetic();
        end = at + c.len_utf8();
    }
    let phrase = text[..end].trim_end_matches([' ', '*', '_', '`', '\'']);
    // In `✅ **Done**` the bold text opens inside the phrase, so the phrase must close it too.
    let is_bold = phrase.contains("**") && text[phrase.len()..].starts_with("**");
    if is_bold { &text[..phrase.len() + 2] } else { phrase }
}
