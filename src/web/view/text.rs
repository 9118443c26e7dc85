//! Text from plans and agents: bounded, and with its control characters spelt out.

use maud::{Markup, html};

use crate::app::{
    text::{excerpt, printable, tail},
    view::Diffstat,
};

const MAX_BYTES: usize = 100_000;
/// The least of one file's diff that is worth showing.
const MIN_SHARE: usize = 2_000;
const CUT: &str = "more bytes are not shown.";

pub(super) fn line(text: &str) -> String {
    printable(&excerpt(text))
}

/// The start of `text`.
pub(super) fn prose(text: &str) -> String {
    start(text, MAX_BYTES)
}

fn start(text: &str, bytes: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(bytes));
    match rest.len() {
        0 => shown(kept),
        more => format!("{}\n… {more} {CUT}", shown(kept)),
    }
}

pub(super) fn block(text: &str) -> Markup {
    html! { pre tabindex="0" { (prose(text)) } }
}

/// The end of what a command printed, since that is where it says how it went.
pub(super) fn output(text: &str) -> Markup {
    let kept = tail(text, MAX_BYTES);
    html! {
        @if kept.len() < text.len() {
            p.quiet { "The first " (text.len() - kept.len()) " bytes are not shown." }
        }
        pre.output tabindex="0" { samp { (shown(kept)) } }
    }
}

pub(super) fn diff(patch: &[u8]) -> Markup {
    let stat = Diffstat::of(patch);
    let whole = String::from_utf8_lossy(patch);
    // Each file gets its share, so that a long one hides no other.
    let share = (MAX_BYTES / stat.files.len().max(1)).max(MIN_SHARE);
    let files = whole.split("\ndiff --git ").map(|file| start(file, share - MIN_SHARE / 10));
    let patch = prose(&files.collect::<Vec<_>>().join("\ndiff --git "));
    let is_cut = patch.len() < whole.len() && patch.contains(CUT);
    let mut is_in_hunk = false;
    let lines = patch.lines().map(|line| {
        is_in_hunk = line.starts_with("@@") || (is_in_hunk && !line.starts_with("diff "));
        let class = match line.chars().next() {
            Some('+') if is_in_hunk => "added",
            Some('-') if is_in_hunk => "removed",
            Some(' ') => "same",
            _ if line.starts_with("diff ") => "file",
            _ => "quiet",
        };
        (class, line)
    });
    html! {
        p.quiet { (stat) ": " (prose(&stat.files.join(", "))) }
        @if is_cut { p { strong { "Only a part is shown. " code { "planloom diff" } " prints it all." } } }
        pre.diff tabindex="0" { @for (class, line) in lines { span class=(class) { (line) "\n" } } }
    }
}

/// What a person typed into a form, whose line breaks a browser sends as CRLF.
pub(in crate::web) fn typed(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}

pub(super) fn url_encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

fn shown(text: &str) -> String {
    printable(&text.replace("\r\n", "\n"))
}
