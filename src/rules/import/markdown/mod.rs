//! Reads the Markdown formats, plain lines among them.

mod blocks;
mod detect;
mod invariants;
mod notation;
mod order;
mod syntax;
mod tasks;

use self::{notation::Notation, order::Marks};
use super::{
    Boxes, Format,
    outline::{Outline, Task},
    report::{Place, Warnings},
};
use crate::domain::{
    decision::{DecisionTree, Strategy},
    error::Result,
};

/// The title of the only step of a plan that lists none.
const WHOLE_PLAN: &str = "Complete the plan objectives";

/// The format of `text`, its first heading, and its strategy.
///
/// With `boxes_only`, the tasks are just the checkboxes that GitHub would draw.
pub(super) fn read<'a>(
    text: &'a str,
    boxes_only: bool,
    warnings: &mut Warnings,
) -> Result<(Format, Option<&'a str>, (Strategy, Boxes))> {
    let blocks = blocks::scan(text, boxes_only, warnings);
    let heading = blocks.iter().find(|block| block.level().is_some()).map(|block| block.text);
    let layout = detect::layout(&blocks, boxes_only);
    let (mut tasks, mut notations, mut marks) = (Vec::new(), Vec::new(), Vec::new());
    for found in tasks::find(&blocks, &layout, warnings) {
        let (notation, prose) =
            Notation::extract(&blocks, &found.body, &notation::OF_STEPS, warnings);
        marks.push(Marks::new(layout.format, &found, &prose));
        notations.push(notation);
        tasks.push(Task { body: blocks::render(&prose), ..found.task });
    }
    if tasks.is_empty() {
        tasks.push(Task::titled(Place::Line(1), WHOLE_PLAN));
    }
    let mut outline = Outline::new(tasks, warnings)?;
    order::link(&mut outline, &marks, warnings);
    let after_lines = notation::apply(&mut outline, notations, warnings)?;
    order::follow(&mut outline, &marks, |step| after_lines.contains_key(&step));
    let mut strategy = outline.strategy;
    strategy.invariants = invariants::read(&blocks, &layout.rules, warnings);
    DecisionTree::with_lines(strategy.clone(), |step| after_lines.get(&step).copied())?;
    Ok((layout.format, heading, (strategy, outline.boxes)))
}
