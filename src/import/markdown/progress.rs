//! Whether a section, or the whole plan, is done.

use std::ops::Range;

use super::{
    blocks::{Block, Kind},
    layout::Layout,
    syntax,
    table::STATUS_NAMES,
    tasks::Found,
    topic::Topic,
};
use crate::import::{
    report::{Place, Warnings},
    source::{Edit, offset_in},
    status::{self, Mark, Status, is_among, plain_words},
};

/// Sets `done` and `ticks` on each section, and hands a finished one's status down to its tasks.
pub(super) fn mark_sections(layout: &Layout, found: &mut [Found], warnings: &mut Warnings) {
    // For each task, whether it is a section that is said to be done, or lies in one.
    let mut is_declared_done: Vec<bool> = Vec::new();
    for Found { task, block, body, .. } in found {
        let is_inherited = task.parent.is_some_and(|parent| is_declared_done[parent]);
        let section =
            layout.headings.nearest(*block).filter(|it| layout.headings.all[*it].block == *block);
        let mut is_stated = false;
        if let Some(section) = section {
            let stated = stated_marks(layout, section, body);
            let own = body.iter().filter(|it| layout.headings.topic(**it) != Topic::Excluded);
            let boxes = own.filter_map(|it| Some((*it, layout.blocks[*it].checkbox()?.mark)));
            let boxes: Vec<_> = boxes.collect();
            is_stated = stated.iter().any(|(_, mark)| mark.is_done());
            let is_unmarked = stated.is_empty() && boxes.is_empty();
            task.done = is_stated
                || (!boxes.is_empty() && boxes.iter().all(|(_, mark)| mark.is_done()))
                || (is_unmarked && layout.headings.is_finished(*block));
            if is_stated && stated.iter().any(|(_, mark)| mark.status == Status::Open) {
                warnings.doubt(
                    &task.place,
                    "this section is marked both as done and as open; it was taken as done",
                );
            }
            for (index, mark) in stated.iter().chain(&boxes).filter(|(_, mark)| !mark.is_done()) {
                task.ticks.push(layout.blocks[*index].tick(mark));
                if mark.status == Status::Unknown && !task.done {
                    doubt_status(&layout.blocks[*index], mark, warnings);
                }
            }
        } else if let Some(mark) = layout.mark_of(*block).filter(|it| it.status == Status::Unknown)
        {
            doubt_status(&layout.blocks[*block], &mark, warnings);
        }
        if is_inherited && !task.done {
            task.done = true;
            if !task.ticks.is_empty() {
                warnings.doubt(
                    &task.place,
                    "this is open, but was left out because its section is marked as done",
                );
            }
        }
        is_declared_done.push(is_inherited || is_stated);
    }
}

fn doubt_status(block: &Block, mark: &Mark, warnings: &mut Warnings) {
    warnings.doubt(
        &block.place(),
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
    let is_data = mark.written.is_empty() || mark.written.starts_with(|c: char| c.is_ascii_digit());
    (!is_data || mark.written.contains('%') || mark.is_box).then_some(mark)
}

/// What a plan says of its own status.
pub(super) struct PlanStatus {
    pub place: Place,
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
        return Some(PlanStatus { place: Place::of(text, start), is_done: mark.is_done(), tick });
    }
    let (block, mark) =
        layout.blocks[..first_task].iter().enumerate().find_map(|(index, block)| {
            let nearest = layout.headings.nearest(index).unwrap_or_default();
            let heading = layout.headings.all.get(nearest);
            let mark = match heading {
                Some(title) if title.block == index && nearest == 0 => title.mark,
                Some(heading)
                    if heading.block + 1 == index
                        && is_among(&plain_words(heading.title), STATUS_NAMES) =>
                {
                    (block.kind == Kind::Text).then(|| status::in_field(block.text))
                }
                _ if nearest == 0 || block.level().is_some() => status_line(block),
                _ => None,
            };
            Some((block, mark?))
        })?;
    Some(PlanStatus { place: block.place(), is_done: mark.is_done(), tick: block.tick(&mark) })
}
