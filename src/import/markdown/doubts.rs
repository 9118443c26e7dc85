//! Looks for what a reading has left out, or may have got wrong.

use std::collections::HashSet;

use super::{
    blocks::Block,
    layout::Layout,
    lines,
    notation::{self, OF_STEPS},
    progress::status_line,
    syntax,
    tasks::Found,
    topic::Topic,
};
use crate::{
    import::{
        report::Warnings,
        status::{self, Status, is_among, plain_words},
    },
    plan::format::Format,
};

const DESCRIBING_WORDS: &str = "flow|works|journey|lifecycle|usage|reproduce";

/// `loose` has the blocks that belong to no task.
pub(super) fn raise(layout: &Layout, found: &[Found], loose: &[usize], warnings: &mut Warnings) {
    match layout.format {
        Format::Task => return,
        Format::Lines => lines::doubt(layout, warnings),
        Format::Checklist => {
            plain_items(layout, found, loose, warnings);
            validation_boxes(layout, found, loose, warnings);
        }
        _ => {}
    }
    let parents: HashSet<_> = found.iter().filter_map(|found| found.task.parent).collect();
    let of_sections = found.iter().enumerate().filter(|(index, found)| {
        parents.contains(index) && layout.format == Format::Headings && !found.task.done
    });
    let in_no_step = loose.iter().chain(of_sections.flat_map(|(_, found)| &found.body));
    boxes_and_rows(layout, in_no_step.copied(), warnings);
    if matches!(layout.format, Format::Headings | Format::Checklist | Format::Table) {
        sections_left_out(layout, found, loose, warnings);
        sections_taken(layout, found, warnings);
    }
    if let Some(found) =
        found.iter().find(|it| layout.rows.get(&it.block).is_some_and(|row| row.needs_a_later_row))
    {
        warnings.doubt(
            &found.task.place,
            "this row depends on a later one, but the rows were taken in order",
        );
    }
    let is_guess = |found: &&Found| layout.rows.get(&found.block).is_some_and(|row| !row.is_work);
    if let Some(found) = found.iter().find(is_guess) {
        let message = "this table's rows were taken as steps, but no column is named as a task";
        warnings.doubt(&found.task.place, message);
    }
}

fn boxes_and_rows(layout: &Layout, unused: impl Iterator<Item = usize>, warnings: &mut Warnings) {
    for index in unused {
        let is_work_row = layout.is_work_row(index) && layout.rows[&index].is_work;
        let message = match layout.format {
            _ if is_work_row => "this row looks like a task, and was left out",
            _ if !layout.is_work_box(index) => continue,
            Format::Headings => "this checkbox is in no step's section, so it was left out",
            Format::Table | Format::Lines => "this checkbox was left out",
            _ => "this checkbox has no id, so it was left out",
        };
        let place = layout.blocks[index].place();
        // A table's done row may be the only sign that one of the steps is done.
        if is_work_row || layout.mark_of(index).is_some_and(|mark| !mark.is_done()) {
            warnings.doubt(&place, message);
        } else {
            warnings.add(&place, message);
        }
    }
}

/// Doubts the list items with no box that stand among checkboxes, or under "Steps" in their place.
fn plain_items(layout: &Layout, found: &[Found], loose: &[usize], warnings: &mut Warnings) {
    let blocks = layout.blocks;
    let in_sections = found.iter().filter(|found| blocks[found.block].level().is_some());
    let unused: HashSet<_> =
        loose.iter().chain(in_sections.flat_map(|found| &found.body)).collect();
    let with_boxes: HashSet<_> =
        found.iter().map(|found| layout.headings.nearest(found.block)).collect();
    let tops: Vec<_> = (0..blocks.len()).filter(|index| blocks[*index].owner.is_none()).collect();
    for (position, &index) in tops.iter().enumerate() {
        let block = &blocks[index];
        let next = tops.get(position + 1).copied().unwrap_or(blocks.len());
        let heads_boxes = (index..next).any(|inner| blocks[inner].checkbox().is_some());
        if !unused.contains(&index) || !layout.may_be_work(index) || heads_boxes || is_remark(block)
        {
            continue;
        }
        let is_box = |other: usize| layout.is_task(other) && blocks[other].kind == block.kind;
        let follows_box = position > 0 && !block.after_blank && is_box(tops[position - 1]);
        let leads_box = blocks.get(next).is_some_and(|it| !it.after_blank) && is_box(next);
        let heading = layout.headings.nearest(index);
        let is_under_steps = heading
            .is_some_and(|it| layout.headings.all[it].topic == Topic::Steps)
            && !with_boxes.contains(&heading)
            && !layout.is_in_section(index);
        if follows_box || leads_box || is_under_steps {
            warnings.doubt(&block.place(), "this list item has no checkbox, so it was left out");
        }
    }
}

/// Beside headings that name features, "Validation" may be one more.
fn validation_boxes(layout: &Layout, found: &[Found], loose: &[usize], warnings: &mut Warnings) {
    let heading = |block: usize| {
        layout
            .headings
            .nearest(block)
            .filter(|it| *it > 0 || layout.blocks[0].level() > Some(1))
            .map(|it| &layout.headings.all[it])
    };
    let names_a_feature = |found: &Found| {
        heading(found.block).is_some_and(|it| it.topic == Topic::Other && !it.is_section)
    };
    let is_ambiguous = |index: &&usize| {
        let is_open = layout.blocks[**index].checkbox().is_some_and(|it| !it.mark.is_done());
        is_open && heading(**index).is_some_and(|it| it.title.eq_ignore_ascii_case("validation"))
    };
    if let Some(index) = loose.iter().find(is_ambiguous)
        && found.iter().any(names_a_feature)
    {
        warnings.doubt(
            &layout.blocks[*index].place(),
            "this checkbox was taken as a criterion, but may be work",
        );
    }
}

/// Whether an item is a field, notation, a blank box, or marked as done.
fn is_remark(block: &Block) -> bool {
    syntax::field(block.text).is_some()
        || notation::split(block, &OF_STEPS).is_some()
        || status::in_box(block.text).is_some()
        || status::in_title(block.text, false).1.is_some_and(|mark| mark.is_done())
}

fn sections_left_out(layout: &Layout, found: &[Found], loose: &[usize], warnings: &mut Warnings) {
    let Layout { headings, blocks, .. } = layout;
    let place = |heading: usize| blocks[headings.all[heading].block].place();
    // Under "Tasks" or "Progress" the boxes are the list, and the sections explain them.
    let is_named_list = layout.format != Format::Headings
        && found.iter().all(|found| headings.topic(found.block) == Topic::Steps);
    let sections = headings.all.iter().filter(|heading| heading.is_section);
    let words: HashSet<_> = sections
        .filter_map(|it| Some((it.parent, it.word().filter(|word| !word.is_empty())?)))
        .collect();
    let left_out = loose.iter().filter_map(|index| {
        let heading = headings.nearest(*index)?;
        let own = &headings.all[heading];
        // "Final task" has no number.
        let has_their_word = |word: &str| words.contains(&(own.parent, word));
        let is_like_one = own.topic == Topic::Other
            && own.label.is_none()
            && plain_words(own.title.split(':').next()?)
                .rsplit(' ')
                .next()
                .is_some_and(has_their_word);
        (own.block == *index && (own.is_section || is_like_one) && !own.topic.is_aside())
            .then_some(heading)
    });
    for heading in left_out.chain(layout.sections.rivals.iter().copied()) {
        let is_done = headings.all[heading].mark.is_some_and(|mark| mark.is_done());
        if !is_named_list && !is_done {
            warnings.doubt(&place(heading), "this section looks like a task, and was left out");
        }
    }
}

/// Doubts the sections that were taken, where they may be no steps or may be done.
fn sections_taken(layout: &Layout, found: &[Found], warnings: &mut Warnings) {
    let Layout { headings, blocks, .. } = layout;
    let mut numbers = HashSet::new();
    let mut is_ornamented = false;
    let parents: HashSet<_> = found.iter().filter_map(|found| found.task.parent).collect();
    let tops = found.iter().filter(|found| found.task.parent.is_none()).count();
    let has_mostly_chapters = layout.format == Format::Headings && 2 * parents.len() > tops;
    for (position, Found { block, task, body, .. }) in found.iter().enumerate() {
        let Some(heading) = headings.nearest(*block).map(|it| &headings.all[it]) else { continue };
        if heading.block != *block {
            continue;
        }
        let name = (task.parent, heading.word(), heading.number());
        if !numbers.insert(name) && !heading.is_task() && layout.format == Format::Headings {
            warnings.doubt(
                &task.place,
                "the numbers start again here, so these sections may not be steps",
            );
        }
        let outer = heading
            .parent
            .filter(|it| *it > 0)
            .map(|it| &headings.all[it])
            .filter(|it| !it.is_section);
        if outer.is_some_and(|it| {
            plain_words(it.title).split(' ').any(|word| is_among(word, DESCRIBING_WORDS))
        }) {
            warnings.doubt(
                &task.place,
                "this section was taken as a step, but it may only describe how something works",
            );
        }
        let text = blocks[*block].text;
        if heading.mark.is_none() {
            is_ornamented |= text.starts_with(|c: char| !c.is_ascii() && !c.is_alphanumeric());
        } else if is_ornamented
            && heading.mark.is_some_and(|it| it.is_done() && text.starts_with(it.written))
        {
            warnings.doubt(
                &task.place,
                "this section was taken as done, but its mark may be an ornament",
            );
        }
        let is_below =
            |index: &&usize| layout.headings.nearest(**index) != headings.nearest(*block);
        let mut parts = body.iter().filter(is_below).filter(|index| !layout.asides[**index]);
        if !task.done
            && !parents.contains(&position)
            && parts.any(|index| is_marked_done(layout, *index))
        {
            warnings.doubt(
                &task.place,
                "this section was taken as one open step, but a part of it is marked as done",
            );
        }
        let is_parent = parents.contains(&position);
        if heading.word() == Some("")
            && task.parent.is_none()
            && !is_parent
            && has_mostly_chapters
            && !task.done
        {
            warnings.doubt(
                &task.place,
                "this section was taken as a step, but it may be only a chapter",
            );
        }
        if !task.done && has_only_done_items(layout, body) {
            warnings.doubt(
                &task.place,
                "this section was taken as open, but all its items are marked as done",
            );
        }
    }
}

/// Whether a block is a heading or a status line that says "done".
fn is_marked_done(layout: &Layout, index: usize) -> bool {
    let heading = layout.headings.nearest(index).map(|it| &layout.headings.all[it]);
    let mark = match heading {
        Some(heading) if heading.block == index => heading.mark,
        _ => status_line(&layout.blocks[index]),
    };
    mark.is_some_and(|mark| mark.is_done())
}

fn has_only_done_items(layout: &Layout, body: &[usize]) -> bool {
    let items = body.iter().filter(|index| layout.may_be_work(**index));
    let mut items = items.map(|index| &layout.blocks[*index]).peekable();
    let is_done = |item: &Block| {
        let (_, mark) = status::in_title(item.text, false);
        item.checkbox().is_none() && mark.is_some_and(|mark| mark.status == Status::Done)
    };
    items.peek().is_some() && items.all(is_done)
}
