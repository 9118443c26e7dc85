//! The word and the number that open a heading: `Task 4`, `Étape 2.1`, `阶段一`, or a bare `3.`.

use super::syntax;

const CJK_NUMERALS: &str = "一二三四五六七八九十〇零";
/// Follows a digit to draw it as a key: 1️⃣.
const KEYCAP: [char; 2] = ['\u{fe0f}', '\u{20e3}'];
const SEPARATORS: [char; 8] = [':', '.', ')', ']', '：', '、', '）', '．'];
const DASHES: [char; 5] = ['-', '–', '—', '|', '·'];
/// How many words may come before the number, and how many bytes they may take.
const MOST_WORDS: usize = 2;
const LONGEST_WORDS: usize = 40;

pub(super) struct Label<'a> {
    /// In lower case. It is empty for a bare number.
    pub word: String,
    pub number: &'a str,
    pub title: &'a str,
}

impl Label<'_> {
    /// The numbers between its dots, as far as they are digits.
    pub fn position(&self) -> Vec<u64> {
        self.number.split('.').map_while(|part| part.parse().ok()).collect()
    }
}

/// Reads `text`, which may open with an emoji or with emphasis.
pub(super) fn label(text: &str) -> Option<Label<'_>> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut after_words = text;
    for word_count in 0..=MOST_WORDS {
        let words = &text[..text.len() - after_words.len()];
        if words.len() > LONGEST_WORDS {
            return None;
        }
        let next = after_words.trim_start_matches([' ', '\u{a0}', '-', '_', '#']);
        let is_apart_from_word = word_count > 0 && next.len() < after_words.len();
        if let Some((number, rest)) = split_number(next, is_apart_from_word) {
            return label_from(words, word_count, number, rest);
        }
        after_words =
            next.trim_start_matches(|c: char| c.is_alphabetic() && !CJK_NUMERALS.contains(c));
        if after_words.len() == next.len() {
            return None;
        }
    }
    None
}

/// The label that `words` and `number` make, unless they only start a sentence or give a year.
fn label_from<'a>(
    words: &str,
    word_count: usize,
    number: &'a str,
    rest: &'a str,
) -> Option<Label<'a>> {
    let is_digits = number.starts_with(|c: char| c.is_ascii_digit());
    let is_year = word_count == 0
        && is_digits
        && number.split('.').next().is_some_and(|first| first.len() > 3);
    if is_year {
        return None;
    }
    let (noun, rest) = split_noun(words, rest);
    // "Plan A failed" and "Using Python 3" are sentences, unless a separator follows.
    let is_letters = !is_digits && number.is_ascii();
    let title = title_after(rest, word_count == MOST_WORDS || is_letters)?;
    Some(Label { word: words.to_lowercase() + noun, number, title })
}

/// Splits off the noun that some languages put after the number: 第1步, 1단계. It may be empty.
fn split_noun<'a>(words: &str, rest: &'a str) -> (&'a str, &'a str) {
    if words != "第" && !rest.starts_with("단계") {
        return ("", rest);
    }
    let start = rest.trim_start();
    let letters = start.chars().take(2).take_while(|c| c.is_alphabetic());
    match letters.map(char::len_utf8).sum() {
        0 => ("", rest),
        length => start.split_at(length),
    }
}

/// Splits a number from the start of `text`. With `may_be_letters` it may be like `II`, `B` or `B2`.
fn split_number(text: &str, may_be_letters: bool) -> Option<(&str, &str)> {
    let rest = match after_arabic_number(text).or_else(|| after_cjk_number(text)) {
        Some(rest) => rest,
        None if may_be_letters => after_lettered_number(text)?,
        None => return None,
    };
    Some(text.split_at(text.len() - rest.len()))
}

fn after_arabic_number(text: &str) -> Option<&str> {
    let (_, rest) = syntax::number(text, char::is_ascii_alphabetic)?;
    // It may go on, as in `M1-T2`.
    let second_part = rest
        .strip_prefix('-')
        .and_then(|more| more.strip_prefix(|c: char| c.is_ascii_uppercase()))
        .and_then(|more| syntax::number(more, char::is_ascii_lowercase));
    Some(second_part.map_or(rest, |(_, rest)| rest))
}

fn after_cjk_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c| CJK_NUMERALS.contains(c));
    if rest.len() < text.len() { Some(rest) } else { None }
}

fn after_lettered_number(text: &str) -> Option<&str> {
    let after_roman = text.trim_start_matches(['I', 'V', 'X']);
    let rest = if after_roman.len() < text.len() {
        after_roman
    } else {
        text.strip_prefix(|c: char| c.is_ascii_uppercase())?
    };
    let digits = syntax::number(rest.strip_prefix('.').unwrap_or(rest), char::is_ascii_lowercase);
    let rest = digits.map_or(rest, |(_, rest)| rest);
    let is_start_of_word = rest.starts_with(char::is_alphanumeric);
    if is_start_of_word { None } else { Some(rest) }
}

/// The title in `rest`, which follows a label's number.
fn title_after(rest: &str, needs_separator: bool) -> Option<&str> {
    let bare = rest
        .trim_start_matches(KEYCAP)
        .trim_start_matches(['*', '_'])
        .trim_start_matches(SEPARATORS);
    let has_punctuation = bare.len() < rest.len();
    let number_ends =
        has_punctuation || syntax::ends_word(rest) || rest.starts_with(['（', '–', '—']);
    if !number_ends {
        return None;
    }
    let spaced = bare.strip_prefix("** ").unwrap_or(bare).trim_start();
    let undashed = spaced.trim_start_matches(DASHES).trim_start_matches([':', '：']);
    // Hyphens that are joined to the next word belong to the title.
    let is_joined = spaced.starts_with('-') && !syntax::ends_word(undashed);
    let title = if is_joined { spaced } else { undashed.trim_start() };
    let is_separated =
        has_punctuation || title.len() < spaced.len() || !title.starts_with(char::is_alphanumeric);
    if needs_separator && !is_separated { None } else { Some(title) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_read_in_any_language() {
        for (text, expected) in [
            ("Task 4b: Go", "task|4b|Go"),
            ("🚀 **Étape 2.1** — Go", "étape|2.1|Go"),
            ("3. Go", "|3|Go"),
            ("2️⃣ Go", "|2|Go"),
            ("Шаг 1. Go", "шаг|1|Go"),
            ("阶段一：Go", "阶段|一|Go"),
            ("第2步：Go", "第步|2|Go"),
            ("1단계: Go", "단계|1|Go"),
            ("Phase II - Go", "phase|II|Go"),
            ("Phase B: Go", "phase|B|Go"),
            ("[US-003] Go", "us|003|Go"),
            ("M1-T2 Go", "m|1-T2|Go"),
            ("User Story 1: Go", "user story|1|Go"),
            ("Step 3 -ing forms", "step|3|-ing forms"),
        ] {
            let Label { word, number, title } = label(text).expect(text);
            assert_eq!(format!("{word}|{number}|{title}"), expected);
        }
        for text in [
            "Go",
            "2026 in review",
            "Using Python 3 today",
            "Plan A failed",
            "Phase Two",
            "3D2 views",
        ] {
            assert!(label(text).is_none(), "{text}");
        }
    }
}
