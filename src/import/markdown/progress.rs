//! Whether a section, or the whole plan, is done.

use std::ops::Range;

use super::{
    blocks::{Block, Kind},
    layout::Layout,
    syntax,
    table::STATUS_NAMES,
    tasks::FoundTask,
    topic::Topic,
};
use crate::import::{
    outline::Task,
    report::{Location, Warnings},
    source::{Edit, offset_in},
    status::{self, Mark, Status, is_among, plain_words},
};

/// Sets `done` and `ticks` on each section, and hands a finished one's status down to its tasks.
pub(super) fn mark_sections(layout: &Layout, found: &mut [FoundTask], warnings: &mut Warnings) {
    // For each task, whether it is a section that is said to be done, or lies in one.
    let mut is_declared_done: Vec<bool> = Vec::new();
    for FoundTask { task, block, body, .. } in found {
        let mut says_done = false;
        if let Some(section) = layout.headings.at(*block) {
            says_done = mark_section(layout, section, body, task, warnings);
        } else if let Some(mark) = layout.mark_of(*block)
            && mark.status == Status::Unknown
        {
            doubt_status(&layout.blocks[*block], &mark, warnings);
        }
        let is_inherited = task.parent.is_some_and(|parent| is_declared_done[parent]);
        if is_inherited && !task.done {
            task.done = true;
            if !task.ticks.is_empty() {
                let message =
                    "this is open, but was left out because its section is marked as done";
                warnings.doubt(&task.location, message);
            }
        }
        is_declared_done.push(is_inherited || says_done);
    }
}

/// Sets `done` and `ticks` on the `task` of one section. Returns whether the section says outright that it is done.
fn mark_section(
    layout: &Layout,
    section: usize,
    body: &[usize],
    task: &mut Task,
    warnings: &mut Warnings,
) -> bool {
    let stated = stated_marks(layout, section, body);
    let boxes: Vec<_> = body
        .iter()
        .filter(|index| layout.headings.topic(**index) != Topic::Excluded)
        .filter_map(|index| Some((*index, layout.blocks[*index].checkbox()?.mark)))
        .collect();
    let says_done = stated.iter().any(|(_, mark)| mark.is_done());
    let says_open = stated.iter().any(|(_, mark)| mark.status == Status::Open);
    let all_boxes_ticked = !boxes.is_empty() && boxes.iter().all(|(_, mark)| mark.is_done());
    let is_unmarked = stated.is_empty() && boxes.is_empty();
    let is_under_finished = layout.headings.is_finished(layout.headings.all[section].block);
    task.done = says_done || all_boxes_ticked || (is_unmarked && is_under_finished);
    if says_done && says_open {
        let message = "this section is marked both as done and as open; it was taken as done";
        warnings.doubt(&task.location, message);
    }
    for (index, mark) in stated.iter().chain(&boxes).filter(|(_, mark)| !mark.is_done()) {
        let block = &layout.blocks[*index];
        task.ticks.push(block.tick(mark));
        if mark.status == Status::Unknown && !task.done {
            doubt_status(block, mark, warnings);
        }
    }
    says_done
}

fn doubt_status(block: &Block, mark: &Mark, warnings: &mut Warnings) {
    warnings.doubt(
        &block.location(),
        format!("the status `{}` is unknown, so it was taken as open", mark.written),
    );
}

/// The marks that speak for a whole section, with their blocks: in its heading, a status line or a summary.
fn stated_marks<'a>(
    layout: &Layout<'_, 'a>,
    section: usize,
    body: &[usize],
) -> Vec<(usize, Mark<'a>)> {
    let heading = &layout.headings.all[section];
    let in_heading = heading.mark.map(|mark| (heading.block, mark));
    let mut own_text =
        body.iter().filter(|index| layout.headings.nearest(**index) == Some(section));
    let in_line = own_text.find_map(|index| Some((*index, status_line(&layout.blocks[*index])?)));
    let mirrors = layout.mirrored.get(&section).into_iter().flatten();
    let in_mirrors = mirrors.filter_map(|index| Some((*index, layout.mark_of(*index)?)));
    let first_line = body.first().filter(|index| layout.blocks[**index].kind == Kind::Text);
    let in_note =
        first_line.and_then(|index| Some((*index, status::in_note(layout.blocks[*index].text)?)));
    in_heading.into_iter().chain(in_line.or(in_note)).chain(in_mirrors).collect()
}

/// The mark in a line like `**Status**: Complete`. In lower case, such a line describes data.
pub(super) fn status_line<'a>(block: &Block<'a>) -> Option<Mark<'a>> {
    if block.owner.is_some() || block.kind == Kind::Code || block.checkbox().is_some() {
        return None;
    }
    let (name, value) = syntax::field(block.text)?;
    if name.starts_with(char::is_lowercase) || !is_among(&name.to_lowercase(), STATUS_NAMES) {
        return None;
    }
    let mark = status::in_field(value);
    // "Status: 404" is data, and "Status: 50%" is progress.
    let is_number =
        mark.written.starts_with(|c: char| c.is_ascii_digit()) && !mark.written.contains('%');
    let is_data = !mark.is_box && (mark.written.is_empty() || is_number);
    if is_data { None } else { Some(mark) }
}

/// What a plan says of its own status.
pub(super) struct PlanStatus {
    pub location: Location,
    pub is_done: bool,
    pub tick: Edit,
}

/// The status in the front matter, in the title, or in a line or a section above all tasks.
pub(super) fn of_plan(
    text: &str,
    front_matter: Option<Range<usize>>,
    layout: &Layout,
    first_task: usize,
) -> Option<PlanStatus> {
    let mut fields = text[front_matter.unwrap_or_default()].lines();
    if let Some(value) = fields.find_map(|line| line.strip_prefix("status: ")) {
        let mark = status::in_field(value);
        let start = offset_in(text, mark.written);
        let word = if mark.written.starts_with(char::is_uppercase) { "Done" } else { "done" };
        let tick = Edit { range: start..start + mark.written.len(), text: word.to_owned() };
        return Some(PlanStatus {
            location: Location::of(text, start),
            is_done: mark.is_done(),
            tick,
        });
    }
    let (index, mark) =
        (0..first_task).find_map(|index| Some((index, plan_mark(layout, index)?)))?;
    let block = &layout.blocks[index];
    Some(PlanStatus {
        location: block.location(),
        is_done: mark.is_done(),
        tick: block.tick(&mark),
    })
}

/// The mark in a block above all tasks, if it speaks for the whole plan.
fn plan_mark<'a>(layout: &Layout<'_, 'a>, index: usize) -> Option<Mark<'a>> {
    let block = &layout.blocks[index];
    let nearest = layout.headings.nearest(index).unwrap_or_default();
    let is_in_introduction = nearest == 0;
    if let Some(heading) = layout.headings.all.get(nearest) {
        let is_title = is_in_introduction && heading.block == index;
        if is_title {
            return heading.mark;
        }
        let opens_status_section =
            heading.block + 1 == index && is_among(&plain_words(heading.title), STATUS_NAMES);
        if opens_status_section {
            return if block.kind == Kind::Text {
                Some(status::in_field(block.text))
            } else {
                None
            };
        }
    }
    if is_in_introduction || block.level().is_some() { status_line(block) } else { None }
}
