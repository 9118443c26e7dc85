//! Works out a text's format, and which parts of it are task sections and invariants.

use super::{blocks::Block, invariants, syntax};
use crate::rules::import::Format;

pub(super) struct Layout {
    pub format: Format,
    /// For each block, the innermost task heading whose section it lies in.
    pub sections: Vec<Option<usize>>,
    /// For each block, whether it is a task heading.
    pub task_headings: Vec<bool>,
    /// For each block, the invariant's item that it is, or is part of.
    pub rules: Vec<Option<usize>>,
}

/// With `boxes_only`, each checkbox is a task whatever it starts with, and no heading is one.
pub(super) fn layout(blocks: &[Block], boxes_only: bool) -> Layout {
    let (task_headings, sections) = sections(blocks);
    let mut rules = invariants::locate(blocks, |_| false);
    let ids = outermost_ids(blocks, &rules);
    let half = |count: usize| !boxes_only && count > 0 && 2 * count >= ids.len();
    let (t_ids, numbers): (Vec<&str>, Vec<&str>) =
        ids.iter().flatten().partition(|id| id.starts_with('T'));
    let format = if half(t_ids.len()) {
        Format::SpecKit
    } else if !boxes_only && task_headings.contains(&true) {
        rules = invariants::locate(blocks, |heading| sections[heading].is_some());
        Format::Headings
    } else if half(numbers.len()) {
        if numbers.iter().all(|id| id.contains('.')) { Format::OpenSpec } else { Format::Kiro }
    } else if ids.is_empty() {
        Format::Lines
    } else {
        Format::Checklist
    };
    Layout { format, sections, task_headings, rules }
}

/// The id, if any, of each checkbox that is inside no other.
fn outermost_ids<'a>(blocks: &[Block<'a>], rules: &[Option<usize>]) -> Vec<Option<&'a str>> {
    let (mut boxed, mut ids) = (Vec::<bool>::new(), Vec::new());
    for (block, rule) in blocks.iter().zip(rules) {
        let (inside, checkbox) = (block.owner.is_some_and(|owner| boxed[owner]), block.checkbox());
        boxed.push(inside || checkbox.is_some());
        if let Some(checkbox) = checkbox.filter(|_| !inside && rule.is_none()) {
            ids.push(syntax::id(checkbox.text).map(|(id, _)| id));
        }
    }
    ids
}

fn sections(blocks: &[Block]) -> (Vec<bool>, Vec<Option<usize>>) {
    let minor =
        |block: &Block| Some(block.level().and_then(|_| syntax::task_heading(block.text))?.minor);
    let steps_are_text = blocks.iter().any(|block| minor(block) == Some(false));
    let mut open: Vec<usize> = Vec::new();
    let place = |(index, block): (usize, &Block)| {
        let minor = minor(block);
        let counts = block.level().is_some() && !(steps_are_text && minor == Some(true));
        while open.pop_if(|outer| counts && blocks[*outer].level() >= block.level()).is_some() {}
        let (is_task, section) = (counts && minor.is_some(), open.last().copied());
        open.extend(is_task.then_some(index));
        (is_task, section)
    };
    blocks.iter().enumerate().map(place).unzip()
}
