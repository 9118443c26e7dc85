//! From a file's bytes to the text that readers see, and from their edits back to the bytes.

use std::{borrow::Cow, ops::Range};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::report::Location;
use crate::plan::error::{Error, Result};

/// The size of the largest plan file that is read.
pub const MAX_PLAN_BYTES: usize = 32 << 20;

const MAX_LINES: usize = 4_000_000;
const SAVE_AS_TEXT: &str = "save it as UTF-8 text";
const BOM: char = '\u{feff}';

/// A part of the [`normalised`] text, and what replaces it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// Where `part`, which is a slice of `whole`, starts in it.
pub(super) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The text of a plan file: UTF-8, or UTF-16 with a byte order mark.
///
/// Refuses anything else, and more than [`MAX_PLAN_BYTES`].
pub fn decode(bytes: &[u8]) -> Result<String> {
    check_size(bytes.len())?;
    let (text, _, malformed) = UTF_8.decode(bytes);
    check_not_binary(&text)?;
    if malformed {
        let location =
            Location::of(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
        return Err(
            location.error(format!("the plan is not valid text; {SAVE_AS_TEXT}"), SAVE_AS_TEXT)
        );
    }
    Ok(text.into_owned())
}

/// `text` with line feeds, and with no byte order mark and no fence around the whole.
pub(super) fn normalised(text: &str) -> Result<Cow<'_, str>> {
    check_size(text.len())?;
    check_not_binary(text)?;
    let mut text = with_line_feeds(text.trim_start_matches(BOM));
    if text.lines().nth(MAX_LINES).is_some() {
        let cause = format!("a plan has at most {MAX_LINES} lines");
        return Err(Location::Line(MAX_LINES + 1).error(cause, "split it into several plans"));
    }
    // Spaces take a fence's place, so that all else keeps its line and its offset.
    for fence in outer_fences(&text).into_iter().flatten() {
        let spaces = " ".repeat(fence.len());
        text.to_mut().replace_range(fence, &spaces);
    }
    Ok(text)
}

/// The first and last lines, if they wrap the whole text as a chat does.
fn outer_fences(text: &str) -> Option<[Range<usize>; 2]> {
    let (first, rest) = text.trim().split_once('\n')?;
    let (inner, last) = rest.rsplit_once('\n')?;
    let fence = last.trim();
    let is_fence = fence.len() >= 3 && ['`', '~'].iter().any(|it| fence.chars().all(|c| c == *it));
    let language = first.strip_prefix(fence)?.trim();
    // A text may also start with one code block and end with another.
    let first_inner = inner.lines().map(str::trim).find(|line| line.starts_with(fence));
    let closes_early = first_inner == Some(fence);
    let is_markdown = matches!(language, "markdown" | "md");
    if !is_fence || language.contains('`') || (closes_early && !is_markdown) {
        return None;
    }
    Some([first, last].map(|line| {
        let start = offset_in(text, line);
        start..start + line.len()
    }))
}

/// Where the front matter's fields lie, and where the text after it starts.
pub(super) fn front_matter(text: &str) -> Option<(Range<usize>, usize)> {
    let is_rule = |line: &&str| line.trim_end() == "---";
    // Cursor puts a comment above it.
    let is_blank = |line: &&str| line.trim().is_empty() || line.trim_end().ends_with("-->");
    let mut lines = text.split_inclusive('\n').skip_while(is_blank);
    let opening = lines.next().filter(is_rule)?;
    let first = lines.clone().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'))?;
    if !is_field(first) {
        return None;
    }
    let closing = lines.find(is_rule)?;
    let fields = offset_in(text, opening) + opening.len()..offset_in(text, closing);
    Some((fields, offset_in(text, closing) + closing.len()))
}

/// Whether a line looks like `name: value`.
pub(super) fn is_field(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-'));
    let value = rest.strip_prefix(':');
    rest.len() < line.len()
        && value.is_some_and(|it| it.chars().next().is_none_or(char::is_whitespace))
}

/// `file` with these edits, in its own encoding and with its own line endings.
pub(super) fn edited(file: &[u8], mut edits: Vec<&Edit>) -> Result<Vec<u8>> {
    let whole = decode(file)?;
    let text = whole.trim_start_matches(BOM);
    let line_ending = match text.find('\r') {
        Some(at) if text[at..].starts_with("\r\n") => "\r\n",
        Some(_) => "\r",
        None => "\n",
    };
    // Where each CRLF is in the normalised text, which has one byte for it.
    let pairs = text.match_indices("\r\n").enumerate();
    let pairs: Vec<usize> = pairs.map(|(earlier, (at, _))| at - earlier).collect();
    let in_file = |offset: usize| offset + pairs.partition_point(|pair| *pair < offset);

    edits.sort_by_key(|edit| edit.range.start);
    let mut result = whole[..whole.len() - text.len()].to_owned();
    let mut copied = 0;
    for edit in edits {
        let start = in_file(edit.range.start);
        if start >= copied {
            result.push_str(&text[copied..start]);
            result.push_str(&edit.text.replace('\n', line_ending));
            copied = in_file(edit.range.end);
        }
    }
    result.push_str(&text[copied..]);

    let (encoding, bom_length) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
    let body: Vec<u8> = match encoding {
        it if it == UTF_16LE => result.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        it if it == UTF_16BE => result.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => result.into_bytes(),
    };
    Ok([&file[..bom_length], &body].concat())
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_PLAN_BYTES {
        let cause = format!("the plan is larger than the limit of {} MiB", MAX_PLAN_BYTES >> 20);
        return Err(Error::validation(cause).with_hint("split it into several plans"));
    }
    Ok(())
}

fn check_not_binary(text: &str) -> Result<()> {
    let Some(at) = text.find('\0') else { return Ok(()) };
    let cause = format!("the plan is binary (it holds a NUL byte); {SAVE_AS_TEXT}");
    Err(Location::of(text, at).error(cause, SAVE_AS_TEXT))
}

fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
