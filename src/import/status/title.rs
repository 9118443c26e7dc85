//! A status that stands before or after a title, as against one that is a part of its sentence.

use super::{
    field::{EMPHASIS, bare_status, first_phrase, in_box, in_field},
    mark::{Mark, Status},
    words::{DONE_CODES, DONE_SYMBOLS, EMOJI_STYLE, HEDGES, OPEN_SYMBOLS, is_among, plain_words},
};
use crate::import::source::offset_in;

/// After one of these, DONE is a part of the sentence: "Mark the order as DONE".
const LINKING_WORDS: &str = "as|to|is|are|of|on|status|state|print|show|say|return";

/// The text of an item or a cell without the mark that stands before or after it, and that mark.
pub(in crate::import) fn in_title(text: &str) -> (&str, Option<Mark<'_>>) {
    split_mark(text, false)
}

/// As [`in_title`]. A heading is short, so more of what stands at its end is taken for a mark.
pub(in crate::import) fn in_heading(text: &str) -> (&str, Option<Mark<'_>>) {
    split_mark(text, true)
}

fn split_mark(text: &str, is_heading: bool) -> (&str, Option<Mark<'_>>) {
    let (title, leading) = match leading_mark(text) {
        Some((mark, rest)) => (rest, Some(mark)),
        None => (text, None),
    };
    if let Some(rest) = DONE_CODES.iter().find_map(|code| title.strip_suffix(code)) {
        let code = &title[rest.len()..];
        return (rest.trim_end(), Some(Mark::unboxed(Status::Done, code)));
    }
    let (title, trailing) = match trailing_mark(title, is_heading) {
        Some((rest, mark)) => (rest, Some(mark)),
        None => (title, None),
    };
    if let Some(struck) = struck_through(title) {
        return (struck, Some(Mark::unboxed(Status::Done, struck)));
    }
    let done = leading.into_iter().chain(trailing).find(Mark::is_done);
    (title, done.or(leading).or(trailing))
}

/// The box, word or symbol at the start of `text`, and the title after it.
fn leading_mark(text: &str) -> Option<(Mark<'_>, &str)> {
    let (mark, rest) = if let Some((mark, rest)) = in_box(text) {
        // "[P] Write" and "[1] Smith" have tags.
        let is_tag = mark.written.len() == 1 && mark.written.starts_with(char::is_alphanumeric);
        if is_tag && !mark.is_done() {
            return None;
        }
        (mark, rest)
    } else if let Some((word, rest)) = leading_word(text) {
        (in_field(word), rest)
    } else {
        let symbol = leading_symbol(text)?;
        (in_field(symbol), &text[symbol.len()..])
    };
    let title = rest.trim_start();
    if title.is_empty() { None } else { Some((mark, title)) }
}

/// Splits a word like `DONE:` or `**TODO**` from the start of `text`.
fn leading_word(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches('*');
    let word = text.split([' ', ':', '*']).next()?;
    let rest = &text[word.len()..];
    let is_status = match word {
        "DONE" | "COMPLETED" | "TODO" | "WIP" => true,
        // In "COMPLETE the form" it is a verb.
        "COMPLETE" => rest.starts_with([':', '*']),
        _ => false,
    };
    if !is_status {
        return None;
    }
    Some((word, rest.trim_start_matches([':', '*', ' ', '-'])))
}

/// The title in `text`, and the first mark that follows it.
fn trailing_mark(text: &str, is_heading: bool) -> Option<(&str, Mark<'_>)> {
    for (at, c) in text.char_indices() {
        let (before, from_here) = text.split_at(at);
        let follows_space = before.ends_with(char::is_whitespace);
        let opens_phrase =
            (follows_space && "([*_-–—|".contains(c)) || c == '（' || (is_heading && c == ':');
        let mark = if let Some(symbol) = leading_symbol(from_here) {
            // A symbol that is not the mark belongs to the sentence, and so does any later one.
            let is_quoted = before.ends_with(['`', '\'', '"', '/']);
            if before.is_empty() || is_quoted {
                return None;
            }
            Some(symbol_mark(from_here, symbol, is_heading)?)
        } else if opens_phrase {
            phrase_mark(&from_here[c.len_utf8()..])
        } else if follows_space && is_closing_done(before, from_here) {
            phrase_mark(from_here)
        } else {
            None
        };
        if let Some(mark) = mark {
            let title = before.trim_end_matches([' ', '-', '–', '—', ':', '|', '(', '[']);
            let title = title.strip_suffix(" **").unwrap_or(title);
            return if title.is_empty() { None } else { Some((title, mark)) };
        }
    }
    None
}

/// The mark in `text`, which starts with `symbol`, unless a sentence goes on after the symbol.
fn symbol_mark<'a>(text: &'a str, symbol: &'a str, is_heading: bool) -> Option<Mark<'a>> {
    let rest = text[symbol.len()..].trim_start_matches(EMPHASIS);
    let starts_condition = matches!(rest.split(' ').next(), Some("when" | "once" | "if"));
    if starts_condition {
        return None;
    }
    let words = in_field(rest);
    let has_status_word = rest.starts_with(char::is_alphabetic)
        && in_field(&plain_words(words.written)).status != Status::Unknown;
    if has_status_word {
        if !is_heading && bare_status(words.written).is_none() {
            return None;
        }
        let whole = in_field(text);
        let written = if whole.written.len() > symbol.len() { whole.written } else { symbol };
        let status = if words.status == Status::Open { Status::Open } else { whole.status };
        return Some(Mark::unboxed(status, written));
    }
    let sentence_goes_on = rest.starts_with(|c: char| c.is_alphabetic() || "/,'\"".contains(c));
    let is_remark_in_heading = is_heading && rest.starts_with(char::is_uppercase);
    if sentence_goes_on && !is_remark_in_heading {
        return None;
    }
    Some(in_field(symbol))
}

/// The mark that the first phrase of `text` is, if it is one.
fn phrase_mark(text: &str) -> Option<Mark<'_>> {
    let written = first_phrase(text);
    let end = offset_in(text, written) + written.len();
    let rest = text[end..].trim_start_matches([')', ']', '*', '_', ' ']);
    // In "Parse (done in the worker) the rows" the title goes on.
    if rest.starts_with(char::is_lowercase) {
        return None;
    }
    Some(Mark::unboxed(bare_status(written)?, written))
}

/// Whether `ending` is a word like DONE that is no part of the sentence `before` it.
fn is_closing_done(before: &str, ending: &str) -> bool {
    if !matches!(ending, "DONE" | "COMPLETE" | "COMPLETED") {
        return false;
    }
    let previous = before.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    let is_hedged = is_among(&previous, HEDGES) || (previous.ends_with('%') && previous != "100%");
    !is_hedged && !is_among(&previous, LINKING_WORDS)
}

/// What is struck through, unless other words follow to take its place.
fn struck_through(title: &str) -> Option<&str> {
    let (struck, rest) = title.trim_start_matches('*').strip_prefix("~~")?.split_once("~~")?;
    let struck = struck.trim();
    let words_follow = rest.trim_start_matches(EMPHASIS).starts_with(char::is_alphabetic);
    let is_replaced = words_follow && !in_field(rest).is_done();
    if is_replaced || struck.is_empty() { None } else { Some(struck) }
}

/// The status symbol at the start of `text`.
fn leading_symbol(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(DONE_SYMBOLS).or_else(|| text.strip_prefix(OPEN_SYMBOLS))?;
    let rest = rest.strip_prefix(EMOJI_STYLE).unwrap_or(rest);
    Some(&text[..text.len() - rest.len()])
}
