//! Text from plans and agents: bounded, and with its control characters spelt out.

use maud::{Markup, html};

use super::colours::coloured;
use crate::app::text::{excerpt, printable, tail};

const MAX_BYTES: usize = 100_000;

pub(super) fn line(text: &str) -> String {
    printable(&excerpt(text))
}

/// The start of `text`.
pub(super) fn prose(text: &str) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(MAX_BYTES));
    match rest.len() {
        0 => shown(kept),
        more => format!("{}\n… {more} more bytes are not shown.", shown(kept)),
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
        pre.output tabindex="0" { samp { (coloured(kept)) } }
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
