//! Reads the Markdown formats, plain lines among them.
//!
//! The text is split into [`blocks`], and [`layout`] decides which of them are [`tasks`]. Then come
//! their [`progress`], their [`notation`] and their [`order`], and last the [`doubts`].

mod blocks;
mod context;
mod doubts;
mod gsd;
mod headings;
mod invariants;
mod label;
mod layout;
mod line_index;
mod lines;
mod notation;
mod order;
mod progress;
mod sections;
mod syntax;
mod table;
mod tasks;
mod topic;
mod wait_for;

use self::{
    layout::{Choice, Layout},
    notation::Notation,
    order::Needs,
    progress::PlanStatus,
    tasks::FoundTask,
    topic::Topic,
    wait_for::WaitFor,
};
use super::{
    outline::{Outline, Reading, Task},
    report::{Location, Warnings, nothing_in},
    source::front_matter,
    structured::title_in,
};
use crate::plan::{
    decision::{DecisionTree, Strategy},
    error::Result,
    format::Format,
};

/// The title of the only step of a plan that lists none.
const WHOLE_PLAN: &str = "Complete the plan objectives";

pub(super) fn read(text: &str, format: Option<Format>, warnings: &mut Warnings) -> Result<Reading> {
    let blocks = blocks::scan(text, false, warnings);
    let is_gsd = match format {
        Some(format) => format == Format::Gsd,
        None => gsd::is_detected(text, &blocks),
    };
    if is_gsd {
        return gsd::read(text, &blocks, warnings);
    }
    let fields = front_matter(text).map(|(fields, _)| fields);
    let own_title = fields.clone().and_then(|fields| title_in(text, fields));
    let layout =
        Layout::new(&blocks, format.map_or(Choice::Detect, Choice::Given), own_title.is_some());
    let heading = layout.headings.all.first().map(|first| blocks[first.block].text.to_owned());
    let title =
        if layout.format == Format::Task { own_title.or(heading) } else { heading.or(own_title) };

    let (mut found, mut loose) = tasks::find(&layout, warnings);
    progress::mark_sections(&layout, &mut found, warnings);
    doubts::raise(&layout, &found, &loose, warnings);
    let first_task = found.first().map_or(blocks.len(), |first| first.block);
    let status = progress::of_plan(text, fields, &layout, first_task);
    if layout.format == Format::Task {
        let is_command = |index: &usize| layout.headings.topic(*index) == Topic::Commands;
        let body = loose.extract_if(.., |index| !is_command(index)).collect();
        found.push(whole_file(&layout, title.as_deref(), body, status.as_ref()));
    } else if found.is_empty() && layout.format != Format::Lines {
        return Err(nothing_in(layout.format));
    } else if found.is_empty() {
        warnings.doubt(
            &Location::Line(1),
            "no task was found, so the whole text was taken as one step",
        );
        found.push(whole_file(&layout, None, Vec::new(), None));
    }

    let reading = assemble(&layout, found, &loose, warnings)?;
    if let Some(status) = status
        && status.is_done
    {
        doubt_open_steps(&status, &reading.strategy, warnings);
    }
    Ok(Reading { title, ..reading })
}

/// Reads just the checkboxes that a Markdown renderer would draw, if there are any.
#[cfg(feature = "cli")]
pub(super) fn read_drawn_boxes(text: &str, warnings: &mut Warnings) -> Result<Option<Reading>> {
    let blocks = blocks::scan(text, true, warnings);
    let layout = Layout::new(&blocks, Choice::DrawnBoxes, false);
    let (found, loose) = tasks::find(&layout, warnings);
    if found.is_empty() {
        return Ok(None);
    }
    doubts::raise(&layout, &found, &loose, warnings);
    assemble(&layout, found, &loose, warnings).map(Some)
}

/// The one task that a whole file is. Without a status, its criteria tell whether it is done.
fn whole_file(
    layout: &Layout,
    title: Option<&str>,
    body: Vec<usize>,
    status: Option<&PlanStatus>,
) -> FoundTask {
    let mut task = Task::titled(Location::Line(1), title.unwrap_or(WHOLE_PLAN));
    let blocks = body.iter().map(|index| &layout.blocks[*index]);
    let boxes: Vec<_> = blocks.filter_map(|block| Some((block, block.checkbox()?.mark))).collect();
    match status {
        Some(status) if status.is_done => task.done = true,
        Some(status) => task.ticks.push(status.tick.clone()),
        None => {
            let open = boxes.iter().filter(|(_, mark)| !mark.is_done());
            task.ticks = open.map(|(block, mark)| block.tick(mark)).collect();
            task.done = !boxes.is_empty() && task.ticks.is_empty();
        }
    }
    FoundTask { task, block: 0, body, parallel: None }
}

/// Makes steps of the tasks, with their notation and their order.
fn assemble(
    layout: &Layout,
    found: Vec<FoundTask>,
    loose: &[usize],
    warnings: &mut Warnings,
) -> Result<Reading> {
    let mut tasks = Vec::new();
    let mut notations = Vec::new();
    let mut waits = Vec::new();
    let mut needs = Vec::new();
    let mut parallel = Vec::new();
    for found in found {
        let (mut notation, prose) =
            Notation::extract(layout.blocks, &found.body, &notation::OF_STEPS, warnings);
        needs.push(Needs::new(layout.format, &found, &prose));
        waits.push(WaitFor::take_from(&mut notation)?);
        notations.push(notation);
        parallel.push(found.parallel);
        let mut task = found.task;
        task.body.push_str(&blocks::render(&prose));
        tasks.push(task);
    }
    let mut outline = Outline::new(tasks, warnings)?;
    order::link(&mut outline, &needs, warnings);
    let after_lines = notation::apply(&mut outline, notations, warnings)?;
    outline.follow(&parallel, |step| after_lines.contains_key(&step));
    let Outline { mut strategy, ticks, tasks, .. } = outline;
    strategy.invariants = invariants::read(layout.blocks, &layout.invariant_items, warnings);
    context::apply(layout, loose, &mut strategy, warnings)?;
    let tree = DecisionTree::with_lines(strategy.clone(), |step| after_lines.get(&step).copied())?;
    wait_for::apply(waits, &tasks, &tree, &mut strategy)?;
    Ok(Reading { format: layout.format, title: None, strategy, ticks })
}

fn doubt_open_steps(status: &PlanStatus, strategy: &Strategy, warnings: &mut Warnings) {
    let open = strategy.decisions.iter().filter(|step| !step.skipped).count();
    if open > 0 {
        let message =
            format!("the plan says that it is done, but {open} of its steps were taken as open");
        warnings.doubt(&status.location, message);
    }
}
