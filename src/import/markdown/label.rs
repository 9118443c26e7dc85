//! The word and the number that open a heading: `Task 4`, `Étape 2.1`, `阶段一`, or a bare `3.`.

use super::syntax;

const CJK_NUMERALS: &str = "一二三四五六七八九十〇零";
/// Follows a digit to draw it as a key: 1️⃣.
const KEYCAP: [char; 2] = ['\u{fe0f}', '\u{20e3}'];
const SEPARATORS: [char; 8] = [':', '.', ')', ']', '：', '、', '）', '．'];
const DASHES: [char; 5] = ['-', '–', '—', '|', '·'];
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
    for words in 0..=2 {
        let word = &text[..text.len() - after_words.len()];
        let start = after_words.trim_start_matches([' ', '\u{a0}', '-', '_', '#']);
        if word.len() > LONGEST_WORDS {
            return None;
        }
        if let Some((number, rest)) = number(start, words > 0 && start.len() < after_words.len()) {
            // Some languages put the noun after the number: 第1步, 1단계.
            let has_noun = word == "第" || rest.starts_with("단계");
            let noun =
                rest.trim_start().chars().take(2).take_while(|c| has_noun && c.is_alphabetic());
            let noun: String = noun.collect();
            let rest = if noun.is_empty() { rest } else { &rest.trim_start()[noun.len()..] };
            // "Plan A failed" and "Using Python 3" are sentences, unless a separator follows.
            let is_digits = number.starts_with(|c: char| c.is_ascii_digit());
            let title = title_after(rest, words == 2 || (!is_digits && number.is_ascii()))?;
            let is_year =
                words == 0 && number.split('.').next().is_some_and(|it| it.len() > 3 && is_digits);
            return (!is_year).then(|| Label { word: word.to_lowercase() + &noun, number, title });
        }
        after_words =
            start.trim_start_matches(|c: char| c.is_alphabetic() && !CJK_NUMERALS.contains(c));
        if after_words.len() == start.len() {
            return None;
        }
    }
    None
}

/// Splits off a number. After a word and a space it may be a Roman one, or a letter as in `B` and `B2`.
fn number(text: &str, may_be_letters: bool) -> Option<(&str, &str)> {
    if let Some((_, rest)) = syntax::number(text, char::is_ascii_alphabetic) {
        // It may go on, as in `M1-T2`.
        let more =
            rest.strip_prefix('-').and_then(|it| it.strip_prefix(|c: char| c.is_ascii_uppercase()));
        let more = more.and_then(|more| syntax::number(more, char::is_ascii_lowercase));
        return Some(text.split_at(text.len() - more.map_or(rest, |(_, rest)| rest).len()));
    }
    let mut rest = text.trim_start_matches(|c| CJK_NUMERALS.contains(c));
    if rest.len() == text.len() {
        let roman = text.trim_start_matches(['I', 'V', 'X']);
        rest = if roman.len() < text.len() {
            roman
        } else {
            text.strip_prefix(|c: char| c.is_ascii_uppercase())?
        };
        let digits =
            syntax::number(rest.strip_prefix('.').unwrap_or(rest), char::is_ascii_lowercase);
        rest = digits.map_or(rest, |(_, rest)| rest);
        if !may_be_letters || rest.starts_with(char::is_alphanumeric) {
            return None;
        }
    }
    Some(text.split_at(text.len() - rest.len()))
}

fn title_after(rest: &str, needs_separator: bool) -> Option<&str> {
    let bare = rest
        .trim_start_matches(KEYCAP)
        .trim_start_matches(['*', '_'])
        .trim_start_matches(SEPARATORS);
    if bare.len() == rest.len() && !syntax::ends_word(rest) && !rest.starts_with(['（', '–', '—'])
    {
        return None;
    }
    let spaced = bare.strip_prefix("** ").unwrap_or(bare).trim_start();
    let undashed = spaced.trim_start_matches(DASHES).trim_start_matches([':', '：']);
    // Hyphens that are joined to the next word belong to the title.
    let is_option = spaced.starts_with('-') && !syntax::ends_word(undashed);
    let title = if is_option { spaced } else { undashed.trim_start() };
    let is_separated = bare.len() < rest.len()
        || title.len() < spaced.len()
        || !title.starts_with(char::is_alphanumeric);
    (is_separated || !needs_separator).then_some(title)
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
