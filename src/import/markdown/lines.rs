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
pub(super) enum Counted {
    EveryLine,
    /// A text with headings is a document, whose prose is not work.
    TopItems {
        numbered: bool,
        only_under_steps: bool,
    },
}

impl Counted {
    pub fn among(layout: &Layout) -> Self {
        if layout.headings.all.is_empty() {
            return Self::EveryLine;
        }
        let only_under_steps = layout.has_list_of_steps();
        let numbers = Self::TopItems { numbered: true, only_under_steps };
        let numbered = (0..layout.blocks.len()).any(|index| numbers.counts(layout, index));
        Self::TopItems { numbered, only_under_steps }
    }

    pub fn counts(self, layout: &Layout, index: usize) -> bool {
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
    let counted = Counted::among(layout);
    let (oddity, taken) = match counted {
        Counted::EveryLine => (oddity_in_lines(layout.blocks), "each line"),
        Counted::TopItems { numbered: true, .. } => {
            (oddity_in_document(layout, counted), "each numbered item")
        }
        Counted::TopItems { .. } => (oddity_in_document(layout, counted), "each list item"),
    };
    if let Some((block, what)) = oddity {
        let message =
            format!("{what}; the file fits no known format, so {taken} was taken as a step");
        warnings.doubt(&block.place(), message);
    }
}

fn oddity_in_lines<'b, 'a>(blocks: &'b [Block<'a>]) -> Option<(&'b Block<'a>, &'static str)> {
    let first = blocks.first()?;
    let mut previous: Option<&Block> = None;
    blocks.iter().find_map(|block| {
        let above =
            previous.replace(block).filter(|above| above.kind == Kind::Text && !block.after_blank);
        let is_top = block.indent == 0 && block.raw.contains(char::is_alphanumeric);
        let what = if block.kind == Kind::Code {
            let is_task =
                |line: &str| syntax::item(line.trim_start()).is_some() || line.starts_with("##");
            block.text.lines().any(is_task).then_some("the list in this code block was left out")?
        } else if notation::split(block, &OF_STEPS).is_some() {
            return None;
        } else if is_top && first.kind != Kind::Code && block.is_item() != first.is_item() {
            "plain text and a list are mixed here"
        } else if looks_like_data(block) {
            "this looks like data or markup"
        } else if above.is_some_and(|above| runs_on(above.text, block.text)) {
            "this line carries on a paragraph"
        } else {
            return None;
        };
        Some((block, what))
    })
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
    counted: Counted,
) -> Option<(&'b Block<'a>, &'static str)> {
    let headings = &layout.headings;
    let is_named = matches!(counted, Counted::TopItems { only_under_steps: true, .. });
    if !(0..layout.blocks.len()).any(|index| counted.counts(layout, index)) {
        return None;
    }
    layout.blocks.iter().enumerate().find_map(|(index, block)| {
        let nearest = headings.nearest(index).filter(|heading| *heading > 0);
        let own_topic = nearest.map(|heading| headings.all[heading].topic);
        let is_unknown = own_topic == Some(Topic::Other) && !layout.asides[index];
        let what = if counted.counts(layout, index) {
            is_unknown.then_some("this list stands under a heading that may not mean work")?
        } else if layout.may_be_work(index) {
            "this list item was left out"
        } else if block.level().is_some() && is_unknown && !is_named {
            let holds_rules = layout.rules.get(index + 1).is_some_and(Option::is_some);
            (!holds_rules).then_some("this section was left out")?
        } else {
            return None;
        };
        Some((block, what))
    })
}
