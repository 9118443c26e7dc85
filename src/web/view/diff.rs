//! A patch, as a list of files that fold. A large one loads each file when it is opened.

use maud::{Markup, html};
use serde::Deserialize;

use super::{
    frame::{Page, address, link},
    text::{line, prose, url_encoded},
};
use crate::{
    Digest, PlanId, Result,
    app::{
        plans::DiffRequest,
        text::{counted, printable},
        view::{Diffstat, FilePatch, files_of},
    },
};

/// A patch within both limits is sent whole, with its files open.
const SMALL_BYTES: usize = 20_000;
const SMALL_FILES: usize = 8;
const LINES_AT_ONCE: usize = 2_000;

/// Which patch, which file in it, and from which of that file's lines.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(in crate::web) struct FileQuery {
    pub step: Option<String>,
    pub attempt: Option<u32>,
    pub file: String,
    pub from: usize,
}

impl FileQuery {
    pub(in crate::web) fn request(&self) -> DiffRequest {
        let step = self.step.clone();
        DiffRequest { step, attempt: self.attempt, only_tests: false, only_to_read: true }
    }

    /// The address holds a digest of the file's patch, so the script can tell when to load it again.
    fn address(&self, id: PlanId, file: &FilePatch, from: usize) -> String {
        let step = self.step.as_ref().map(|key| format!("&step={}", url_encoded(key)));
        let attempt = self.attempt.map(|number| format!("&attempt={number}"));
        let which = step.unwrap_or_default() + &attempt.unwrap_or_default();
        let name = url_encoded(&file.path);
        let digest = Digest::of(&String::from_utf8_lossy(&file.lines.concat()));
        link(&format!("/plans/{id}/diff?file={name}{which}&from={from}&digest={digest:.12}"))
    }
}

pub(super) fn changes(id: PlanId, query: &FileQuery, patch: &Result<Vec<u8>>) -> Markup {
    let patch = match patch {
        Ok(patch) if patch.is_empty() => return html! { p.quiet { "No changes." } },
        Ok(patch) => patch,
        Err(error) => return html! { p.quiet { (prose(&error.to_string())) } },
    };
    let files = files_of(patch);
    let is_small = patch.len() <= SMALL_BYTES && files.len() <= SMALL_FILES;
    html! {
        p.quiet { (Diffstat::of(&files)) }
        div.files {
            @for file in &files {
                @let source = query.address(id, file, 0);
                details id={ "file-" (url_encoded(&file.path)) } open[is_small] {
                    summary {
                        a href=(source) data-fold { (printable(&file.path)) }
                        span.counts { (file.counts()) }
                    }
                    @if is_small {
                        div { (lines(id, query, file, 0)) }
                    } @else {
                        div data-source=(source) { p.quiet { "Loading…" } }
                    }
                }
            }
        }
    }
}

/// One file's changes on a page of their own. The script takes them from here too.
pub(in crate::web) fn file_page(id: PlanId, query: &FileQuery, file: &FilePatch) -> Page {
    let body = html! {
        h1 { (line(&file.path)) }
        p { a href=(address(id, query.step.as_deref())) { "Back to the plan" } }
        div #lines { (lines(id, query, file, query.from)) }
    };
    Page::still(&file.path, body)
}

fn lines(id: PlanId, query: &FileQuery, file: &FilePatch, from: usize) -> Markup {
    let first_hunk = file.lines.iter().position(|line| line.starts_with(b"@@"));
    let end = from.saturating_add(LINES_AT_ONCE);
    html! {
        pre.diff {
            @for (number, text) in file.lines.iter().enumerate().take(end).skip(from) {
                @let is_in_hunk = first_hunk.is_some_and(|first| number > first);
                @let text = String::from_utf8_lossy(text);
                @if is_in_hunk || !repeats_the_name(&text) {
                    span class=(class_of(&text, is_in_hunk)) { (printable(text.trim_end_matches('\r'))) "\n" }
                }
            }
        }
        @if file.lines.len() > end {
            a.more href=(query.address(id, file, end)) data-more {
                "Show more (" (counted(file.lines.len() - end, "line")) " left)"
            }
        }
    }
}

fn repeats_the_name(header: &str) -> bool {
    ["diff --git ", "index ", "--- ", "+++ "].iter().any(|start| header.starts_with(start))
}

fn class_of(line: &str, is_in_hunk: bool) -> &'static str {
    match line.chars().next() {
        Some('+') if is_in_hunk => "added",
        Some('-') if is_in_hunk => "removed",
        Some(' ') => "same",
        _ => "quiet",
    }
}
