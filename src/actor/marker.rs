//! The two things that an agent can say back: that it is blocked, or that no change is needed.

use crate::plan::text::head;

/// The last line of every step's prompt.
pub(super) const INSTRUCTIONS: &str = "If you cannot do or verify the work, or need an answer, your last \
    line must be `BLOCKED: reason`. If the step needs no change to any file, your last line must be \
    `NO CHANGE: reason`. In any other case, write neither of these two.";

/// How many lines at the end are searched, not counting blank ones.
const CLOSING_LINES: usize = 20;
const REASON_BYTES: usize = 2000;

/// What a model puts around a marker or its reason.
const EMPHASIS: [char; 4] = ['*', '_', '`', ' '];
/// What may lead up to a marker in its sentence.
const LEAD_INS: [&str; 6] = ["status:", "result:", "outcome:", "conclusion:", "i am", "i'm"];
/// In a summary, "Blocked: none" says the opposite.
const DENIALS: [&str; 5] = ["none", "nothing", "no", "n/a", "0"];

/// Why the agent that was given `prompt` is blocked, if its closing lines say that it is.
#[cfg(feature = "git")]
pub(crate) fn blocked_reason(said: &str, prompt: &str) -> Option<String> {
    let reason = reason_after("BLOCKED", &undecorated(said), prompt)?;
    Some(if reason.is_empty() { "no reason was given".into() } else { reason })
}

/// Why no file had to change, if the agent's closing lines say so.
pub(crate) fn no_change_reason(said: &str, prompt: &str) -> Option<String> {
    let spellings = ["NO CHANGE", "NO CHANGES", "NO_CHANGE"];
    let said = undecorated(said);
    // This lets a step pass, so it must be the very marker, with a reason and with no question left open.
    let mut in_capitals = spellings.iter().filter(|marker| said.contains(**marker));
    let reason = in_capitals.find_map(|marker| reason_after(marker, &said, prompt))?;
    (!reason.is_empty() && !last_words(&said, prompt).ends_with('?')).then_some(reason)
}

/// The last paragraph of the agent's own words, on one line.
pub(crate) fn last_words(said: &str, prompt: &str) -> String {
    let text = closing_lines(said, prompt).join("\n");
    let paragraph = text.trim_end().rsplit("\n\n").next().unwrap_or_default();
    head(&Vec::from_iter(paragraph.split_whitespace()).join(" "), REASON_BYTES)
}

fn reason_after(marker: &str, said: &str, prompt: &str) -> Option<String> {
    let lines = closing_lines(said, prompt);
    let mut numbered = lines.iter().enumerate().rev();
    let (index, rest) = numbered.find_map(|(index, line)| Some((index, after(marker, line)?)))?;
    let following = std::iter::once(rest).chain(lines[index + 1..].iter().copied());
    let paragraph = following.skip_while(|line| line.is_empty()).take_while(|it| !it.is_empty());
    let reason = Vec::from_iter(paragraph).join(" ");
    let reason = without_emphasis(&reason);
    Some(head(reason, REASON_BYTES))
}

/// `said` as a terminal or a browser would show it.
fn undecorated(said: &str) -> String {
    let mut text = strip_ansi_escapes::strip_str(said.replace("\r\n", "\n").replace('\r', "\n"));
    for tag in ["<b>", "</b>", "<strong>", "</strong>", "<em>", "</em>"] {
        text = text.replace(tag, "");
    }
    text
}

/// The last lines of `said`, trimmed, without any echo of the prompt.
fn closing_lines<'a>(said: &'a str, prompt: &str) -> Vec<&'a str> {
    let mut lines = Vec::new();
    let mut counted = 0;
    let mut is_in_echo = false;
    // Read backwards, an echo starts with the instructions, and lasts while the lines are the prompt's.
    for line in said.lines().rev().map(str::trim) {
        let unquoted = line.trim_start_matches(['>', '|', ' ']);
        let is_instruction = line.contains(INSTRUCTIONS)
            || (unquoted.split(' ').count() > 3 && INSTRUCTIONS.contains(unquoted));
        is_in_echo = is_instruction || (is_in_echo && prompt.contains(unquoted));
        if !is_in_echo {
            lines.push(line);
            counted += usize::from(!line.is_empty());
        }
        if counted == CLOSING_LINES {
            break;
        }
    }
    lines.reverse();
    lines
}

/// The rest of `line`, if it holds `marker` as a statement of its own.
fn after<'a>(marker: &str, line: &'a str) -> Option<&'a str> {
    let upper = line.to_ascii_uppercase();
    upper.match_indices(marker).find_map(|(start, _)| {
        let (before, from_marker) = line.split_at(start);
        let (written, rest) = from_marker.split_at(marker.len());
        let is_in_capitals = written == marker;
        let opens_line = !before.contains(char::is_alphabetic) && !before.starts_with('+');
        let is_placed = if is_in_capitals {
            opens_line || opens_sentence(before)
        } else {
            opens_line && written.starts_with(char::is_uppercase)
        };
        let reason = after_separator(rest, is_in_capitals)?;
        let plain = without_emphasis(reason).trim_end_matches('.').to_lowercase();
        let is_code = plain.ends_with([',', ';']) && !plain.contains(' ');
        (is_placed && !is_code && !DENIALS.contains(&plain.as_str())).then_some(reason)
    })
}

/// Whether the text that follows `before` starts a sentence, or all but does.
fn opens_sentence(before: &str) -> bool {
    let words = before.trim_end_matches(|c: char| !c.is_alphanumeric() && !".!?:".contains(c));
    let is_spaced = before[words.len()..].contains(' ');
    let plain = words.replace(['*', '_'], "").to_lowercase();
    is_spaced && (words.ends_with(['.', '!', '?']) || LEAD_INS.iter().any(|it| plain.ends_with(it)))
}

/// What follows the colon. A marker in capitals may also have a dash or a bracket, or stand alone.
fn after_separator(rest: &str, is_in_capitals: bool) -> Option<&str> {
    let bare = rest.trim_start_matches(EMPHASIS);
    let qualified =
        bare.strip_prefix('(').and_then(|it| it.split_once("):")).map(|(_, reason)| reason);
    let reason = match bare.strip_prefix([':', '：']).or(qualified) {
        Some(reason) => reason,
        None if !is_in_capitals || rest.starts_with('-') => return None,
        None if bare.is_empty() => bare,
        None => bare.strip_prefix(['-', '–', '—', ']', '.'])?,
    };
    Some(reason.trim_start_matches(['*', '_', ':', ' ']))
}

/// Backticks stay if they are the reason's own, and so come in pairs.
fn without_emphasis(reason: &str) -> &str {
    let reason = reason.trim_matches(['*', '_', ' ']).trim_end_matches("```").trim_end();
    let is_paired = reason.matches('`').count().is_multiple_of(2);
    if is_paired { reason } else { reason.trim_matches(EMPHASIS) }
}

#[cfg(all(test, feature = "git"))]
mod tests {
    use super::*;

    #[test]
    fn the_marker_is_read_as_models_write_it() {
        for said in [
            "tried\nBLOCKED: no key \r\n\n",
            "`BLOCKED: no key`",
            "`BLOCKED:` no key",
            "**BLOCKED: no key**",
            "**BLOCKED:** no key",
            "**BLOCKED**: no key",
            "**Blocked:** no key",
            "## 🚫 BLOCKED — no key",
            "> - [BLOCKED] no key",
            "**Status:** BLOCKED - no key",
            "I stopped there. BLOCKED: no key",
            "```\nBLOCKED: no key\n```",
            "BLOCKED: no key\n\nLet me know how to go on.",
            "### BLOCKED\n\nno key",
            "50%\r\u{1b}[31mBLOCKED:\u{1b}[0m no key",
            "<b>BLOCKED (needs input):</b> no key",
        ] {
            assert_eq!(blocked_reason(said, "").as_deref(), Some("no key"), "{said}");
        }
        assert_eq!(blocked_reason("BLOCKED: I need:\n- `a`", "").unwrap(), "I need: - `a`");
        assert_eq!(no_change_reason("**NO CHANGE:** it is there", "").unwrap(), "it is there");
    }

    #[test]
    fn the_word_alone_is_no_marker() {
        for said in [
            "UNBLOCKED: the queue",
            "I added the BLOCKED: prefix to the log",
            "State.BLOCKED: 3",
            "BLOCKED_USERS: []",
            "+BLOCKED: a line of a diff",
            "blocked: false",
            "```js\nBLOCKED: \"blocked\",\n```",
            "**Blocked:** none",
            "Blocked users now see a notice.",
            &format!("BLOCKED: at first\n{}", "then it worked\n".repeat(CLOSING_LINES)),
        ] {
            assert_eq!(blocked_reason(said, ""), None, "{said}");
        }
    }

    #[test]
    fn doing_nothing_needs_the_very_marker_and_a_reason() {
        for said in [
            "No changes: permission denied",
            "NO CHANGE:",
            "NO CHANGE: it is gone.\n\nWhere is it?",
        ] {
            assert_eq!(no_change_reason(said, ""), None, "{said}");
        }
    }

    #[test]
    fn an_echo_of_the_prompt_says_nothing_and_hides_nothing() {
        let prompt = format!("# Step 1\n\nBLOCKED: no key\n\n{INSTRUCTIONS}\n");
        let wrapped = prompt.replace("must be `", "must be\n`");
        let quoted: String = prompt.lines().map(|line| format!("> {line}\n")).collect();
        for echo in [&prompt, &wrapped, &quoted] {
            assert_eq!(blocked_reason(&format!("{echo}Done."), &prompt), None, "{echo}");
            assert_eq!(no_change_reason(echo, &prompt), None, "{echo}");
            assert!(blocked_reason(&format!("{echo}BLOCKED: no key"), &prompt).is_some());
        }
        assert!(blocked_reason("BLOCKED: no key", &prompt).is_some());
    }
}
