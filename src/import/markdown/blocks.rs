//! Splits text into headings, list items, lines and fenced code. Front matter and comments are dropped.

use super::{
    line_index::{LineIndex, opening_fence},
    syntax::{self, Checkbox},
};
use crate::import::{
    report::{Location, Warnings},
    source::{Edit, front_matter, offset_in},
    status::Mark,
};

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
    pub fn location(&self) -> Location {
        Location::Line(self.line)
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
    let mut scanner = Scanner {
        lines: LineIndex::new(text),
        has_indented_code,
        blocks: Vec::new(),
        open_items: Vec::new(),
        after_blank: false,
        has_underlined_title: false,
    };
    let body_start = front_matter(text).map_or(0, |(_, end)| end);
    let mut next = scanner.lines.starts.partition_point(|start| *start < body_start);
    while next < scanner.lines.all.len() {
        next = scanner.read(next, warnings);
    }
    let mut blocks = scanner.blocks;
    let are_all_tags =
        blocks.iter().filter_map(Block::checkbox).all(|checkbox| checkbox.may_be_tag());
    if are_all_tags {
        for block in &mut blocks {
            block.is_checkbox = false;
        }
    }
    blocks
}

struct Scanner<'a> {
    lines: LineIndex<'a>,
    has_indented_code: bool,
    blocks: Vec<Block<'a>>,
    /// The list items that the next line may be indented under, outermost first.
    open_items: Vec<usize>,
    after_blank: bool,
    has_underlined_title: bool,
}

impl<'a> Scanner<'a> {
    /// Reads what starts on the line with the index `at`, and returns the index of the line after that.
    fn read(&mut self, at: usize, warnings: &mut Warnings) -> usize {
        let line = self.lines.all[at];
        let content = line.trim_start();
        let mut warn_unclosed = |what| {
            let message = format!("this {what} never closes, so it is read as text");
            warnings.add(&Location::Line(at + 1), message);
        };
        if content.is_empty() {
            self.after_blank = true;
            return at + 1;
        }
        if content.starts_with("<!--") {
            match self.lines.comment_end(at) {
                Some(end) => return end + 1,
                None => warn_unclosed("comment"),
            }
        }
        if self.take_as_underline(line) {
            return at + 1;
        }
        let indent = width(&line[..line.len() - content.len()]);
        if let Some(fence) = opening_fence(content) {
            if let Some(end) = self.lines.fence_end(at, fence) {
                let raw = self.lines.span(at, end + 1).trim_end();
                let code = self.lines.span(at + 1, end);
                self.push(Kind::Code, at, indent, raw, code);
                return end + 1;
            }
            warn_unclosed("fence");
        }
        let raw = without_last_comments(line);
        let (kind, text) = classify(raw.trim_start(), indent);
        self.push(kind, at, indent, raw.trim_end(), text);
        at + 1
    }

    /// If `line` underlines the last block, makes that block a heading and returns true.
    fn take_as_underline(&mut self, line: &str) -> bool {
        let Some(level) = syntax::underline(line) else { return false };
        let Some(above) = self.blocks.last_mut() else { return false };
        // Dashes may only be a divider, so they count only below a title that is underlined too.
        let may_underline = level == 1 || self.has_underlined_title;
        let follows_plain_line = above.kind == Kind::Text && above.indent == 0 && !self.after_blank;
        if !may_underline || !follows_plain_line {
            return false;
        }
        above.kind = Kind::Heading(level);
        self.has_underlined_title = true;
        true
    }

    fn push(&mut self, mut kind: Kind, at: usize, indent: usize, raw: &'a str, text: &'a str) {
        while self.open_items.pop_if(|item| self.blocks[*item].indent >= indent).is_some() {}
        let owner = self.open_items.last().copied();
        if let Kind::Item { .. } = kind {
            let margin = owner.map_or(0, |owner| self.blocks[owner].text_column);
            if self.has_indented_code && indent >= margin + 4 {
                kind = Kind::Text;
            } else {
                self.open_items.push(self.blocks.len());
            }
        }
        self.blocks.push(Block {
            kind,
            line: at + 1,
            indent,
            raw,
            text,
            owner,
            after_blank: self.after_blank,
            start: self.lines.starts[at],
            text_column: raw.strip_suffix(text).map_or(indent, width),
            is_checkbox: matches!(kind, Kind::Item { .. }) && syntax::checkbox(text).is_some(),
        });
        self.after_blank = false;
    }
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
    if indent < 4
        && let Some((level, text)) = syntax::heading(content.trim_end())
    {
        (Kind::Heading(level), text.trim())
    } else if let Some((numbered, text)) = syntax::item(content) {
        (Kind::Item { numbered }, text.trim())
    } else {
        (Kind::Text, content.trim())
    }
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
