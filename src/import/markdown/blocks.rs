//! Splits text into headings, list items, lines and fenced code. Front matter and comments go.

use super::syntax::{self, Checkbox};
use crate::import::{
    report::{Place, Warnings},
    source::{Edit, front_matter, offset_in},
    status::Mark,
};

const FENCE_MARKS: [char; 2] = ['`', '~'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Heading(usize),
    Item { numbered: bool },
    Text,
    Code,
}

/// A line that is not blank, or a whole fenced block.
pub(super) struct Block<'a> {
    pub kind: Kind,
    pub line: usize,
    pub indent: usize,
    /// As written, less a comment at its end.
    pub raw: &'a str,
    /// Less its indent and its marker or fences.
    pub text: &'a str,
    /// The innermost list item that it is indented under.
    pub owner: Option<usize>,
    pub after_blank: bool,
    /// Where `raw` starts in the plan's text.
    pub start: usize,
    text_column: usize,
    is_checkbox: bool,
}

impl<'a> Block<'a> {
    pub fn place(&self) -> Place {
        Place::Line(self.line)
    }

    pub fn level(&self) -> Option<usize> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }

    pub fn is_item(&self) -> bool {
        matches!(self.kind, Kind::Item { .. })
    }

    pub fn checkbox(&self) -> Option<Checkbox<'a>> {
        if self.is_checkbox { syntax::checkbox(self.text) } else { None }
    }

    /// The edit that turns `mark`, which is written in this block, into a mark of done.
    pub fn tick(&self, mark: &Mark) -> Edit {
        let start = self.start + offset_in(self.raw, mark.written);
        Edit { range: start..start + mark.written.len(), text: mark.when_done() }
    }
}

/// With `has_indented_code`, a line that is four columns in from its item's text, or from the margin, is no item.
pub(super) fn scan<'a>(
    text: &'a str,
    has_indented_code: bool,
    warnings: &mut Warnings,
) -> Vec<Block<'a>> {
    let lines = Lines::new(text);
    let body = front_matter(text).map_or(0, |(_, end)| end);
    let mut has_underlined_title = false;
    let (mut blocks, mut open_items) = (Vec::<Block>::new(), Vec::<usize>::new());
    let mut next = lines.starts.partition_point(|start| *start < body);
    let mut after_blank = false;
    while let Some(line) = lines.all.get(next) {
        let (at, content) = (next, line.trim_start());
        next += 1;
        let mut unclosed = |what| {
            warnings.add(
                &Place::Line(at + 1),
                format!("this {what} never closes, so it is read as text"),
            );
        };
        if content.is_empty() {
            after_blank = true;
            continue;
        }
        if content.starts_with("<!--") {
            if let Some(end) = lines.comment_end(at) {
                next = end + 1;
                continue;
            }
            unclosed("comment");
        }
        // Dashes alone may only part plain lines, so they underline only below a title of this style.
        let underline = syntax::underline(line).filter(|level| *level == 1 || has_underlined_title);
        if let Some((level, above)) = underline.zip(blocks.last_mut())
            && above.kind == Kind::Text
            && above.indent == 0
            && !after_blank
        {
            above.kind = Kind::Heading(level);
            has_underlined_title = true;
            continue;
        }
        let indent = width(&line[..line.len() - content.len()]);
        let raw = without_last_comments(line);
        let (mut kind, mut text) = classify(raw.trim_start(), indent);
        let mut raw = raw.trim_end();
        match opening_fence(content).map(|fence| lines.fence_end(at, fence)) {
            Some(Some(end)) => {
                next = end + 1;
                (kind, raw, text) =
                    (Kind::Code, lines.span(at, next).trim_end(), lines.span(at + 1, end));
            }
            Some(None) => unclosed("fence"),
            None => {}
        }
        while open_items.pop_if(|item| blocks[*item].indent >= indent).is_some() {}
        let owner = open_items.last().copied();
        let margin = || owner.map_or(0, |owner| blocks[owner].text_column);
        match kind {
            Kind::Item { .. } if has_indented_code && indent >= margin() + 4 => kind = Kind::Text,
            Kind::Item { .. } => open_items.push(blocks.len()),
            _ => {}
        }
        let text_column = raw.strip_suffix(text).map_or(indent, width);
        blocks.push(Block {
            kind,
            line: at + 1,
            indent,
            raw,
            text,
            owner,
            after_blank,
            start: lines.starts[at],
            text_column,
            is_checkbox: matches!(kind, Kind::Item { .. }) && syntax::checkbox(text).is_some(),
        });
        after_blank = false;
    }
    if blocks.iter().filter_map(Block::checkbox).all(|checkbox| checkbox.may_be_tag()) {
        blocks.iter_mut().for_each(|block| block.is_checkbox = false);
    }
    blocks
}

/// The blocks as text, less the indent that they share.
pub(super) fn render(blocks: &[&Block]) -> String {
    let shared = blocks.iter().map(|block| block.indent).min().unwrap_or_default();
    let mut text = String::new();
    for block in blocks {
        if !text.is_empty() {
            text.push_str(if block.after_blank { "\n\n" } else { "\n" });
        }
        text.push_str(&dedent(block.raw, shared));
    }
    text
}

/// `text` with up to `columns` of indent taken from each line.
pub(super) fn dedent(text: &str, columns: usize) -> String {
    let lines = text.lines().map(|line| {
        let mut column = 0;
        line.trim_start_matches(|c: char| {
            let inside = column < columns && c.is_whitespace();
            column = advance(column, c);
            inside
        })
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn width(indent: &str) -> usize {
    indent.chars().fold(0, advance)
}

fn advance(column: usize, c: char) -> usize {
    if c == '\t' { (column + 1).next_multiple_of(4) } else { column + 1 }
}

fn classify(content: &str, indent: usize) -> (Kind, &str) {
    let heading = syntax::heading(content.trim_end()).filter(|_| indent < 4);
    let (kind, text) = heading
        .map(|(level, text)| (Kind::Heading(level), text))
        .or_else(|| syntax::item(content).map(|(numbered, text)| (Kind::Item { numbered }, text)))
        .unwrap_or((Kind::Text, content));
    (kind, text.trim())
}

fn without_last_comments(mut line: &str) -> &str {
    while let Some((before, comment)) =
        line.trim_end().strip_suffix("-->").and_then(|rest| rest.rsplit_once("<!--"))
        && !comment.contains("-->")
    {
        line = before;
    }
    line
}

/// A run of one of [`FENCE_MARKS`].
#[derive(Clone, Copy)]
struct Fence {
    mark: usize,
    length: usize,
}

fn opening_fence(content: &str) -> Option<Fence> {
    let mark = FENCE_MARKS.iter().position(|mark| content.starts_with(*mark))?;
    let info = content.trim_start_matches(FENCE_MARKS[mark]);
    let length = content.len() - info.len();
    let is_code_span = content.starts_with('`') && info.contains('`');
    (length >= 3 && !is_code_span).then_some(Fence { mark, length })
}

fn closing_fence(line: &str) -> Option<Fence> {
    opening_fence(line.trim()).filter(|fence| fence.length == line.trim().len())
}

/// The text's lines, indexed so that a search for an end that never comes costs nothing.
struct Lines<'a> {
    text: &'a str,
    all: Vec<&'a str>,
    starts: Vec<usize>,
    last_comment_end: Option<usize>,
    /// For each line and fence mark, the longest closing fence further down.
    longest_below: Vec<[usize; 2]>,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        let all: Vec<_> = text.split_inclusive('\n').collect();
        let mut starts = vec![0];
        for (index, line) in all.iter().enumerate() {
            starts.push(starts[index] + line.len());
        }
        let (mut longest, mut longest_below) = ([0; 2], vec![[0; 2]; all.len()]);
        for (line, below) in all.iter().zip(&mut longest_below).rev() {
            *below = longest;
            if let Some(Fence { mark, length }) = closing_fence(line) {
                longest[mark] = longest[mark].max(length);
            }
        }
        let last_comment_end = all.iter().rposition(|line| line.contains("-->"));
        let all = all.into_iter().map(|line| line.trim_end_matches('\n')).collect();
        Self { text, all, starts, last_comment_end, longest_below }
    }

    /// The lines from `start` up to `end`.
    fn span(&self, start: usize, end: usize) -> &'a str {
        &self.text[self.starts[start]..self.starts[end]]
    }

    fn comment_end(&self, start: usize) -> Option<usize> {
        (start..=self.last_comment_end?).find(|at| self.all[*at].contains("-->"))
    }

    fn fence_end(&self, start: usize, open: Fence) -> Option<usize> {
        if self.longest_below[start][open.mark] < open.length {
            return None;
        }
        let closes = |fence: Fence| fence.mark == open.mark && fence.length >= open.length;
        (start + 1..self.all.len()).find(|at| closing_fence(self.all[*at]).is_some_and(closes))
    }
}
