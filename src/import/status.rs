//! Whether a task is done, as people write it: in a box, in a field, or beside the title.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    /// Finished, or given up. Either way it is not run.
    Done,
    Open,
    Unknown,
}

const DONE_SYMBOLS: [char; 5] = ['✅', '✔', '✓', '☑', '☒'];
const OPEN_SYMBOLS: [char; 14] =
    ['⬜', '☐', '🔲', '◻', '□', '⏳', '⌛', '🚧', '🔄', '❌', '⏸', '🔜', '⬛', '⚪'];
/// Emoji shortcodes that are drawn as ticks.
const DONE_CODES: [&str; 2] = [":white_check_mark:", ":heavy_check_mark:"];
/// Follows a symbol to ask for its coloured form.
const EMOJI_STYLE: char = '\u{fe0f}';
const EMPHASIS: [char; 4] = ['*', '_', '`', ' '];
const LONGEST_PHRASE: usize = 40;

/// Each list has its phrases between bars. These two are clear even in lower case beside a title.
const PLAINLY_DONE: &str = "done|complete|completed|finished|hecho|completado|completada|terminé|\
    terminée|fait|erledigt|abgeschlossen|concluído|concluída|completato|готово|выполнено|завершено|完成|\
    已完成|完了|완료";
const PLAINLY_OPEN: &str = "todo|to do|pending|wip|in progress|not started|blocked|incomplete|planned|\
    pendiente|en cours|à faire|offen|pendente|进行中|未完成|待办|未开始|待开始|未着手";
/// These count only as the value of a field, or in capitals.
const ALSO_DONE: &str = "closed|merged|shipped|implemented|resolved|fixed|verified|passed|cancelled|\
    canceled|skipped|deferred|dropped|superseded|wontfix|won t do|tombstone|archived|completo|\
    all done|fully implemented|100%|yes|true|x";
const ALSO_OPEN: &str = "open|new|ready|available|claimed|assigned|error|planning|next|draft|proposed|approved|backlog|queued|\
    active|doing|started|running|inprogress|review|in review|waiting|on hold|failed|missing|tbd|\
    hooked|pinned|en progreso|no|false";
/// With one of these, "complete" does not mean complete.
const HEDGES: &str =
    "not|partial|partially|partly|mostly|almost|except|pending|needs|yet|when|once|if";

/// Where and how a status is written.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mark<'a> {
    pub status: Status,
    /// The part that ticking replaces.
    pub written: &'a str,
    pub is_box: bool,
}

impl Mark<'_> {
    pub fn is_done(&self) -> bool {
        self.status == Status::Done
    }

    /// The mark of a finished task, in the style of this one.
    pub fn when_done(&self) -> String {
        let first_letter = self.written.chars().find(|c| c.is_alphabetic());
        let word = match first_letter {
            _ if self.is_box => return "x".to_owned(),
            None => return "✅".to_owned(),
            Some(letter) if letter.is_lowercase() => "complete",
            Some(_) if is_in_capitals(self.written) => "DONE",
            Some(_) => "Complete",
        };
        let has_symbol = !self.written.starts_with(char::is_alphanumeric);
        if has_symbol { format!("✅ {word}") } else { word.to_owned() }
    }
}

/// Whether `phrases`, with bars between them, has `phrase`.
pub(super) fn is_among(phrase: &str, phrases: &str) -> bool {
    phrases.split('|').any(|known| known == phrase)
}

/// The words of `text` in lower case, with one space between them.
pub(super) fn plain_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '%');
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ").to_lowercase()
}

/// The box at the start of `text`, and what follows it. Any one character is a mark, as is a status.
pub(super) fn in_box(text: &str) -> Option<(Mark<'_>, &str)> {
    let opened = text.strip_prefix('[')?;
    let (end, _) = opened.char_indices().take(14).find(|(_, c)| *c == ']')?;
    let written = &opened[..end];
    let rest = &opened[end + 1..];
    let inner = written.trim().trim_end_matches(EMOJI_STYLE);
    let status = match inner.chars().count() {
        _ if rest.starts_with('(') => return None,
        1 if inner.eq_ignore_ascii_case("x") || inner.starts_with(DONE_SYMBOLS) => Status::Done,
        0 | 1 => Status::Open,
        _ => beside_title(inner)?,
    };
    Some((Mark { status, written, is_box: true }, rest))
}

/// The value of a status field or a table's cell.
pub(super) fn in_field(value: &str) -> Mark<'_> {
    if let Some((mark, _)) = in_box(value.trim_start_matches(EMPHASIS)) {
        return mark;
    }
    let written = first_phrase(value);
    let words = plain_words(written);
    let opens_with = |phrases: &str| {
        let rests = phrases.split('|').filter_map(|phrase| words.strip_prefix(phrase));
        rests.into_iter().any(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let is_hedged = words.split(' ').any(|word| is_among(word, HEDGES));
    let is_mixed = value.contains(DONE_SYMBOLS) && value.contains(OPEN_SYMBOLS);
    let is_partial = is_mixed || (words.contains('%') && !words.contains("100%"));
    let status = if is_hedged || is_partial || opens_with(PLAINLY_OPEN) || opens_with(ALSO_OPEN) {
        Status::Open
    } else if opens_with(PLAINLY_DONE) || opens_with(ALSO_DONE) || written.contains(DONE_SYMBOLS) {
        Status::Done
    } else if written.contains(OPEN_SYMBOLS) || matches!(written, "" | "-" | "–" | "—") {
        Status::Open
    } else {
        Status::Unknown
    };
    Mark { status, written, is_box: false }
}

/// The mark in a line that only says that the work is done: `**DONE**`, `✅ Done in PR 12`.
pub(super) fn in_note(line: &str) -> Option<Mark<'_>> {
    let line = line.trim_start_matches(['>', ' ']);
    let mark = in_field(line);
    let words = plain_words(mark.written);
    let has_tick =
        line.starts_with(DONE_SYMBOLS) && is_among(words.split(' ').next()?, PLAINLY_DONE);
    let is_caption = line.trim_end_matches('*').ends_with(':');
    (mark.is_done() && !is_caption && (has_tick || beside_title(mark.written).is_some()))
        .then_some(mark)
}

/// A title without the mark that stands before or after it, and that mark.
///
/// A heading is short, so more of what stands at its end is taken for a mark.
pub(super) fn in_title(text: &str, is_heading: bool) -> (&str, Option<Mark<'_>>) {
    let (title, leading) = match before_title(text) {
        Some((mark, rest)) => (rest, Some(mark)),
        None => (text, None),
    };
    if let Some(rest) = DONE_CODES.iter().find_map(|code| title.strip_suffix(code)) {
        return (
            rest.trim_end(),
            Some(Mark { status: Status::Done, written: &title[rest.len()..], is_box: false }),
        );
    }
    let (title, trailing) = match after_title(title, is_heading) {
        Some((rest, mark)) => (rest, Some(mark)),
        None => (title, None),
    };
    if let Some(struck) = struck_through(title) {
        return (struck, Some(Mark { status: Status::Done, written: struck, is_box: false }));
    }
    let marks = leading.into_iter().chain(trailing);
    (title, marks.min_by_key(|mark| !mark.is_done()))
}

fn before_title(text: &str) -> Option<(Mark<'_>, &str)> {
    let (mark, rest) = if let Some((mark, rest)) = in_box(text) {
        // "[P] Write" and "[1] Smith" have tags.
        let is_tag = mark.written.len() == 1 && mark.written.starts_with(char::is_alphanumeric);
        (mark.is_done() || !is_tag).then_some((mark, rest))?
    } else {
        let bare = text.trim_start_matches('*');
        let word = bare.split([' ', ':', '*']).next()?;
        let is_word = matches!(word, "DONE" | "COMPLETED" | "TODO" | "WIP")
            || (word == "COMPLETE" && bare[word.len()..].starts_with([':', '*']));
        let written = if is_word { word } else { symbol(text)? };
        let rest = if is_word { &bare[word.len()..] } else { &text[written.len()..] };
        let rest = if is_word { rest.trim_start_matches([':', '*', ' ', '-']) } else { rest };
        (in_field(written), rest)
    };
    let rest = rest.trim_start();
    (!rest.is_empty()).then_some((mark, rest))
}

fn after_title(text: &str, is_heading: bool) -> Option<(&str, Mark<'_>)> {
    let mut previous = None;
    for (at, c) in text.char_indices() {
        let before = previous.replace(c);
        let follows_space = before.is_some_and(char::is_whitespace);
        let rest = &text[at + c.len_utf8()..];
        let mark = if let Some(symbol) = symbol(&text[at..]) {
            // A symbol that is not the mark belongs to the sentence, and so does any later one.
            let is_quoted = before.is_none_or(|before| "`'\"/".contains(before));
            if is_quoted {
                return None;
            }
            Some(marked_by(&text[at..], symbol, is_heading)?)
        } else if (follows_space && "([*_-–—|".contains(c)) || c == '（' || (is_heading && c == ':')
        {
            phrase_mark(rest)
        } else if follows_space && is_shouted_done(text, at) {
            phrase_mark(&text[at..])
        } else {
            None
        };
        if let Some(mark) = mark {
            let title = text[..at].trim_end_matches([' ', '-', '–', '—', ':', '|', '(', '[']);
            let title = title.strip_suffix(" **").unwrap_or(title);
            return (!title.is_empty()).then_some((title, mark));
        }
    }
    None
}

/// The mark that starts with `symbol`, unless a sentence goes on after it.
fn marked_by<'a>(text: &'a str, symbol: &'a str, is_heading: bool) -> Option<Mark<'a>> {
    let rest = text[symbol.len()..].trim_start_matches(EMPHASIS);
    let words = in_field(rest);
    let has_status_word = in_field(&plain_words(words.written)).status != Status::Unknown;
    if rest.starts_with(char::is_alphabetic) && has_status_word {
        let mark = in_field(text);
        let is_phrase = beside_title(words.written).is_some() || is_heading;
        let written = if mark.written.len() > symbol.len() { mark.written } else { symbol };
        let status = if words.status == Status::Open { Status::Open } else { mark.status };
        return is_phrase.then_some(Mark { status, written, is_box: false });
    }
    let goes_on = rest.starts_with(|c: char| c.is_alphabetic() || "/,'\"".contains(c));
    (!goes_on || (is_heading && rest.starts_with(char::is_uppercase))).then(|| in_field(symbol))
}

fn phrase_mark(text: &str) -> Option<Mark<'_>> {
    let written = first_phrase(text);
    // In "Parse (done in the worker) the rows" the title goes on.
    let rest = text[super::source::offset_in(text, written) + written.len()..]
        .trim_start_matches([')', ']', '*', '_', ' ']);
    if rest.starts_with(char::is_lowercase) {
        return None;
    }
    Some(Mark { status: beside_title(written)?, written, is_box: false })
}

/// Whether the title ends at `at` with a word like DONE that is no part of its sentence.
fn is_shouted_done(text: &str, at: usize) -> bool {
    let (before, word) = text.split_at(at);
    if word.len() > LONGEST_PHRASE || !matches!(word, "DONE" | "COMPLETE" | "COMPLETED") {
        return false;
    }
    let previous = before.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    let is_hedged = is_among(&previous, HEDGES) || (previous.ends_with('%') && previous != "100%");
    !is_hedged && !is_among(&previous, "as|to|is|are|of|on|status|state|print|show|say|return")
}

/// The status that `phrase` gives, if it is nothing but a status and perhaps a date.
pub(super) fn beside_title(phrase: &str) -> Option<Status> {
    let undated = phrase.split(|c: char| c.is_ascii_digit()).next()?;
    let words = plain_words(undated);
    let words = if undated.len() < phrase.len() { words.trim_end_matches(" on") } else { &words };
    let is_shouted = is_in_capitals(undated) && words.len() > 4;
    if is_among(words, PLAINLY_DONE) || (is_shouted && is_among(words, ALSO_DONE)) {
        Some(Status::Done)
    } else {
        is_among(words, PLAINLY_OPEN).then_some(Status::Open)
    }
}

/// What is struck through, unless other words follow to take its place.
fn struck_through(title: &str) -> Option<&str> {
    let (struck, rest) = title.trim_start_matches('*').strip_prefix("~~")?.split_once("~~")?;
    let is_replaced = rest.trim_start_matches(EMPHASIS).starts_with(char::is_alphabetic);
    let is_done = !is_replaced || in_field(rest).is_done();
    (is_done && !struck.trim().is_empty()).then_some(struck.trim())
}

/// The status symbol at the start of `text`.
fn symbol(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(DONE_SYMBOLS).or_else(|| text.strip_prefix(OPEN_SYMBOLS))?;
    let rest = rest.strip_prefix(EMOJI_STYLE).unwrap_or(rest);
    Some(&text[..text.len() - rest.len()])
}

/// The start of `text` up to its first punctuation, without emphasis or brackets.
fn first_phrase(text: &str) -> &str {
    let mut start = 0;
    for c in text.chars().take(LONGEST_PHRASE).take_while(|c| "*_`\"'([ ".contains(*c)) {
        start += c.len_utf8();
    }
    let text = &text[start..];
    let mut end = 0;
    let mut has_letter = false;
    for (at, c) in text.char_indices().take(LONGEST_PHRASE) {
        let is_dash = "–—".contains(c) || text[at..].starts_with(" - ");
        if "()[],;.:|（）".contains(c) || (has_letter && (is_dash || "*`\"".contains(c))) {
            break;
        }
        has_letter |= c.is_alphabetic();
        end = at + c.len_utf8();
    }
    let phrase = text[..end].trim_end_matches([' ', '*', '_', '`', '\'']);
    // After a symbol, emphasis opens. The phrase must hold its end too.
    let is_bold = phrase.contains("**") && text[phrase.len()..].starts_with("**");
    if is_bold { &text[..phrase.len() + 2] } else { phrase }
}

fn is_in_capitals(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_done_mark_is_read_beside_a_title() {
        for text in [
            "Write ✅",
            "✅ Write",
            "✔️ Write",
            "[x] Write",
            "[DONE] Write",
            "DONE: Write",
            "Write - ✅ COMPLETE",
            "Write ✅ **DONE** (see the log)",
            "Write — done",
            "Write (completed 2026-01-05)",
            "Write [SKIPPED]",
            "Write **DONE**",
            "Write DONE",
            "Write :white_check_mark:",
            "Write（已完成）",
            "~~Write~~",
            "~~Write~~ ✅",
            "~~Write~~ (not needed)",
        ] {
            let (title, mark) = in_title(text, false);
            assert_eq!((title, mark.map(|it| it.status)), ("Write", Some(Status::Done)), "{text}");
        }
    }

    #[test]
    fn a_sentence_about_being_done_has_no_mark() {
        for text in [
            "Complete the form",
            "Mark the order as COMPLETE",
            "Show ✅ when it passes",
            "Show `✅`",
            "Print ✅ or ❌",
            "Sign up - complete the form",
            "Style the header (fixed)",
            "Parse (done in the worker)",
            "~~Use bcrypt~~ Use argon2",
            "[P] Write",
            "API - PARTIALLY COMPLETE",
            "API NOT YET DONE",
            "API 50% COMPLETE",
        ] {
            for is_heading in [false, true] {
                let (title, mark) = in_title(text, is_heading);
                assert!(title == text && mark.is_none(), "{text}: {mark:?}");
            }
        }
    }

    #[test]
    fn a_fields_value_is_done_open_or_unknown() {
        let statuses = [
            (Status::Done, "complete|**Done**|✅|✅ Shipped (v2)|[x]|100%|deferred|🟢 Done"),
            (
                Status::Open,
                "|-|not started|in_progress|✅ Partially done|90% complete|[ ]|⬜|To Do|✅ Design, ❌ code|Complete when CI passes",
            ),
            (Status::Unknown, "200|purple|Design complete"),
        ];
        for (status, values) in statuses {
            for value in values.split('|') {
                assert_eq!(in_field(value).status, status, "{value}");
            }
        }
    }
}
