//! The `lines` format: plain lines, or a simple list under a title. Anything else is a guess.

use super::{
    blocks::{Block, Kind},
    layout::Layout,
    notation::{self, OF_STEPS},
    syntax,
    topic::Topic,
};
use crate::import::{report::Warnings, source::is_field};

/// A line this long that runs on in lower case was wrapped by an editor.
const WRAPPED_LINE: usize = 45;

/// Which lines are tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TaskLines {
    EveryLine,
    /// A text with headings is a document, whose prose is not work.
    TopItems {
        numbered: bool,
        only_under_steps: bool,
    },
}

impl TaskLines {
    pub fn of(layout: &Layout) -> Self {
        if layout.headings.all.is_empty() {
            return Self::EveryLine;
        }
        let only_under_steps = layout.has_list_of_steps();
        let numbers = Self::TopItems { numbered: true, only_under_steps };
        let numbered = (0..layout.blocks.len()).any(|index| numbers.includes(layout, index));
        Self::TopItems { numbered, only_under_steps }
    }

    pub fn includes(self, layout: &Layout, index: usize) -> bool {
        let block = &layout.blocks[index];
        let is_eligible = match self {
            Self::EveryLine => block.kind != Kind::Code && !layout.asides[index],
            Self::TopItems { numbered, only_under_steps } => {
                let is_named =
                    matches!(layout.headings.topic(index), Topic::Steps | Topic::Finished);
                block.kind == Kind::Item { numbered }
                    && layout.may_be_work(index)
                    && (is_named || !only_under_steps)
            }
        };
        is_eligible && !block.text.is_empty() && block.raw.contains(char::is_alphanumeric)
    }
}

/// Says so if the text is more than plain lines or a simple list.
pub(super) fn doubt(layout: &Layout, warnings: &mut Warnings) {
    let task_lines = TaskLines::of(layout);
    let (oddity, taken) = match task_lines {
        TaskLines::EveryLine => (oddity_in_lines(layout.blocks), "each line"),
        TaskLines::TopItems { numbered: true, .. } => {
            (oddity_in_document(layout, task_lines), "each numbered item")
        }
        TaskLines::TopItems { .. } => (oddity_in_document(layout, task_lines), "each list item"),
    };
    if let Some((block, what)) = oddity {
        let message =
            format!("{what}; the file fits no known format, so {taken} was taken as a step");
        warnings.doubt(&block.location(), message);
    }
}

fn oddity_in_lines<'b, 'a>(blocks: &'b [Block<'a>]) -> Option<(&'b Block<'a>, &'static str)> {
    let first = blocks.first()?;
    blocks.iter().enumerate().find_map(|(index, block)| {
        let previous = blocks[..index].last();
        Some((block, oddity_in_line(block, first, previous)?))
    })
}

/// Why `block` does not look like a task on a line of its own, if it does not.
fn oddity_in_line(block: &Block, first: &Block, previous: Option<&Block>) -> Option<&'static str> {
    if block.kind == Kind::Code {
        let is_task =
            |line: &str| syntax::item(line.trim_start()).is_some() || line.starts_with("##");
        let holds_tasks = block.text.lines().any(is_task);
        return holds_tasks.then_some("the list in this code block was left out");
    }
    if notation::split(block, &OF_STEPS).is_some() {
        return None;
    }
    let is_top_level = block.indent == 0 && block.raw.contains(char::is_alphanumeric);
    let differs_from_first = first.kind != Kind::Code && block.is_item() != first.is_item();
    let continues_paragraph = |above: &Block| {
        above.kind == Kind::Text && !block.after_blank && runs_on(above.text, block.text)
    };
    if is_top_level && differs_from_first {
        Some("plain text and a list are mixed here")
    } else if looks_like_data(block) {
        Some("this looks like data or markup")
    } else if previous.is_some_and(continues_paragraph) {
        Some("this line carries on a paragraph")
    } else {
        None
    }
}

fn looks_like_data(block: &Block) -> bool {
    let text = block.text;
    let is_tag = text.starts_with('<') && text.ends_with('>');
    let is_record = !text.contains(' ') && text.contains([',', '\t', '=', '[', ';']);
    let opens_a_block = is_field(text) && (text.ends_with(':') || block.indent > 0);
    block.kind == Kind::Text && (is_tag || is_record || opens_a_block || text.starts_with('|'))
}

fn runs_on(above: &str, line: &str) -> bool {
    let is_sentence = above.starts_with(char::is_uppercase) || above.contains(". ");
    above.len() >= WRAPPED_LINE
        && is_sentence
        && !above.ends_with(['.', '!', '?'])
        && line.starts_with(char::is_lowercase)
}

fn oddity_in_document<'b, 'a>(
    layout: &Layout<'b, 'a>,
    task_lines: TaskLines,
) -> Option<(&'b Block<'a>, &'static str)> {
    let has_tasks = (0..layout.blocks.len()).any(|index| task_lines.includes(layout, index));
    if !has_tasks {
        return None;
    }
    let mut blocks = layout.blocks.iter().enumerate();
    blocks.find_map(|(index, block)| Some((block, oddity_in_block(layout, task_lines, index)?)))
}

/// Why taking a block of a document, or leaving it out, may be wrong.
fn oddity_in_block(layout: &Layout, task_lines: TaskLines, index: usize) -> Option<&'static str> {
    let headings = &layout.headings;
    let below_title = headings.nearest(index).filter(|heading| *heading > 0);
    let topic = below_title.map(|heading| headings.all[heading].topic);
    let has_unknown_topic = topic == Some(Topic::Other) && !layout.asides[index];
    if task_lines.includes(layout, index) {
        return has_unknown_topic
            .then_some("this list stands under a heading that may not mean work");
    }
    if layout.may_be_work(index) {
        return Some("this list item was left out");
    }
    let is_heading = layout.blocks[index].level().is_some();
    let steps_are_named = matches!(task_lines, TaskLines::TopItems { only_under_steps: true, .. });
    let holds_invariants = layout.invariant_items.get(index + 1).is_some_and(Option::is_some);
    if is_heading && has_unknown_topic && !steps_are_named && !holds_invariants {
        return Some("this section was left out");
    }
    None
}
