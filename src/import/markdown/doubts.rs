//! Looks for what a reading has left out, or may have got wrong.

use std::collections::HashSet;

use super::{
    blocks::Block,
    headings::Heading,
    layout::Layout,
    lines,
    notation::{self, OF_STEPS},
    progress::status_line,
    syntax,
    tasks::FoundTask,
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
pub(super) fn raise(
    layout: &Layout,
    found: &[FoundTask],
    loose: &[usize],
    warnings: &mut Warnings,
) {
    match layout.format {
        Format::Task => return,
        Format::Lines => lines::doubt(layout, warnings),
        Format::Checklist => {
            plain_items(layout, found, loose, warnings);
            validation_boxes(layout, found, loose, warnings);
        }
        _ => {}
    }
    unused_boxes_and_rows(layout, &blocks_in_no_step(layout, found, loose), warnings);
    if matches!(layout.format, Format::Headings | Format::Checklist | Format::Table) {
        sections_left_out(layout, found, loose, warnings);
        sections_taken(layout, found, warnings);
    }
    rows_taken(layout, found, warnings);
}

/// The tasks that have subtasks.
fn parents(found: &[FoundTask]) -> HashSet<usize> {
    found.iter().filter_map(|found| found.task.parent).collect()
}

/// The `loose` blocks, and the text of each open section that is only a parent of steps.
fn blocks_in_no_step(layout: &Layout, found: &[FoundTask], loose: &[usize]) -> Vec<usize> {
    let mut blocks = loose.to_vec();
    if layout.format == Format::Headings {
        let parents = parents(found);
        for (position, section) in found.iter().enumerate() {
            if parents.contains(&position) && !section.task.done {
                blocks.extend(&section.body);
            }
        }
    }
    blocks
}

fn unused_boxes_and_rows(layout: &Layout, unused: &[usize], warnings: &mut Warnings) {
    for &index in unused {
        let location = layout.blocks[index].location();
        if layout.is_work_row(index) && layout.rows[&index].is_work {
            // Even a done row is a doubt, as it may be the only sign that one of the steps is done.
            warnings.doubt(&location, "this row looks like a task, and was left out");
        } else if layout.is_work_box(index) {
            let message = match layout.format {
                Format::Headings => "this checkbox is in no step's section, so it was left out",
                Format::Table | Format::Lines => "this checkbox was left out",
                _ => "this checkbox has no id, so it was left out",
            };
            let is_open = layout.mark_of(index).is_some_and(|mark| !mark.is_done());
            if is_open {
                warnings.doubt(&location, message);
            } else {
                warnings.add(&location, message);
            }
        }
    }
}

fn rows_taken(layout: &Layout, found: &[FoundTask], warnings: &mut Warnings) {
    let rows =
        || found.iter().filter_map(|found| Some((&found.task, layout.rows.get(&found.block)?)));
    if let Some((task, _)) = rows().find(|(_, row)| row.needs_a_later_row) {
        let message = "this row depends on a later one, but the rows were taken in order";
        warnings.doubt(&task.location, message);
    }
    if let Some((task, _)) = rows().find(|(_, row)| !row.is_work) {
        let message = "this table's rows were taken as steps, but no column is named as a task";
        warnings.doubt(&task.location, message);
    }
}

/// Doubts the list items with no box that stand among checkboxes, or under "Steps" in their place.
fn plain_items(layout: &Layout, found: &[FoundTask], loose: &[usize], warnings: &mut Warnings) {
    let Layout { headings, blocks, .. } = layout;
    let sections = found.iter().filter(|found| blocks[found.block].level().is_some());
    let unused: HashSet<_> =
        loose.iter().chain(sections.flat_map(|section| &section.body)).collect();
    let headings_with_tasks: HashSet<_> =
        found.iter().map(|found| headings.nearest(found.block)).collect();
    let top_level: Vec<_> =
        (0..blocks.len()).filter(|index| blocks[*index].owner.is_none()).collect();
    for (position, &index) in top_level.iter().enumerate() {
        let block = &blocks[index];
        if !unused.contains(&index) || !layout.may_be_work(index) {
            continue;
        }
        let next = top_level.get(position + 1).copied().unwrap_or(blocks.len());
        let holds_boxes = blocks[index..next].iter().any(|inner| inner.checkbox().is_some());
        if holds_boxes || is_remark(block) {
            continue;
        }
        let is_box = |other: usize| layout.is_task(other) && blocks[other].kind == block.kind;
        let follows_box = position > 0 && !block.after_blank && is_box(top_level[position - 1]);
        let precedes_box = blocks.get(next).is_some_and(|next| !next.after_blank) && is_box(next);
        let heading = headings.nearest(index);
        let is_under_steps =
            heading.is_some_and(|heading| headings.all[heading].topic == Topic::Steps);
        let replaces_boxes = is_under_steps
            && !headings_with_tasks.contains(&heading)
            && !layout.is_in_section(index);
        if follows_box || precedes_box || replaces_boxes {
            warnings.doubt(&block.location(), "this list item has no checkbox, so it was left out");
        }
    }
}

/// Where the other headings name features, "Validation" may be a feature too, and its boxes work.
fn validation_boxes(
    layout: &Layout,
    found: &[FoundTask],
    loose: &[usize],
    warnings: &mut Warnings,
) {
    let heading_of = |block: usize| {
        let heading = layout.headings.nearest(block)?;
        let is_title = heading == 0 && layout.blocks[0].level().is_none_or(|level| level == 1);
        if is_title { None } else { Some(&layout.headings.all[heading]) }
    };
    let is_under_feature = |found: &FoundTask| {
        heading_of(found.block)
            .is_some_and(|heading| heading.topic == Topic::Other && !heading.is_section)
    };
    let is_open_validation_box = |index: usize| {
        let is_open = layout.blocks[index].checkbox().is_some_and(|it| !it.mark.is_done());
        is_open && heading_of(index).is_some_and(|it| it.title.eq_ignore_ascii_case("validation"))
    };
    if let Some(&index) = loose.iter().find(|index| is_open_validation_box(**index))
        && found.iter().any(is_under_feature)
    {
        let message = "this checkbox was taken as a criterion, but may be work";
        warnings.doubt(&layout.blocks[index].location(), message);
    }
}

/// Whether an item is a field, notation, a blank box, or marked as done.
fn is_remark(block: &Block) -> bool {
    syntax::field(block.text).is_some()
        || notation::split(block, &OF_STEPS).is_some()
        || status::in_box(block.text).is_some()
        || status::in_title(block.text).1.is_some_and(|mark| mark.is_done())
}

fn sections_left_out(
    layout: &Layout,
    found: &[FoundTask],
    loose: &[usize],
    warnings: &mut Warnings,
) {
    let Layout { headings, blocks, .. } = layout;
    // Under "Tasks" or "Progress" the boxes are the list, and the sections only explain them.
    let is_named_list = layout.format != Format::Headings
        && found.iter().all(|found| headings.topic(found.block) == Topic::Steps);
    if is_named_list {
        return;
    }
    let section_words: HashSet<_> = headings
        .all
        .iter()
        .filter(|heading| heading.is_section && !heading.is_bare_number())
        .filter_map(|section| Some((section.parent, section.word()?)))
        .collect();
    // "Final task" has no number, but ends in the word of the sections beside it.
    let is_unnumbered_section = |heading: &Heading| {
        if heading.topic != Topic::Other || heading.label.is_some() {
            return false;
        }
        let words = plain_words(heading.title.split(':').next().unwrap_or_default());
        let last_word = words.rsplit(' ').next().unwrap_or_default();
        section_words.contains(&(heading.parent, last_word))
    };
    let looks_like_task = |index: &usize| {
        let heading = &headings.all[*index];
        (heading.is_section || is_unnumbered_section(heading)) && !heading.topic.is_aside()
    };
    let left_out = loose.iter().filter_map(|block| headings.at(*block)).filter(looks_like_task);
    for index in left_out.chain(layout.sections.rivals.iter().copied()) {
        let heading = &headings.all[index];
        let is_done = heading.mark.is_some_and(|mark| mark.is_done());
        if !is_done {
            let message = "this section looks like a task, and was left out";
            warnings.doubt(&blocks[heading.block].location(), message);
        }
    }
}

/// Doubts the sections that were taken, where they may be no steps or may be done.
fn sections_taken(layout: &Layout, found: &[FoundTask], warnings: &mut Warnings) {
    let sections_are_steps = layout.format == Format::Headings;
    let parents = parents(found);
    let outermost_count = found.iter().filter(|found| found.task.parent.is_none()).count();
    let has_mostly_chapters = sections_are_steps && 2 * parents.len() > outermost_count;
    let mut labels = HashSet::new();
    let mut has_seen_ornament = false;
    for (position, section) in found.iter().enumerate() {
        let Some(index) = layout.headings.at(section.block) else { continue };
        let heading = &layout.headings.all[index];
        let task = &section.task;
        let mut doubt = |message: &str| warnings.doubt(&task.location, message);

        let is_repeat = !labels.insert((task.parent, heading.word(), heading.number()));
        if is_repeat && sections_are_steps && !heading.is_task() {
            doubt("the numbers start again here, so these sections may not be steps");
        }
        if is_in_description(&layout.headings.all, index) {
            doubt("this section was taken as a step, but it may only describe how something works");
        }
        let text = layout.blocks[section.block].text;
        match heading.mark {
            None => has_seen_ornament |= starts_with_emoji(text),
            Some(mark) if has_seen_ornament && mark.is_done() && text.starts_with(mark.written) => {
                doubt("this section was taken as done, but its mark may be an ornament");
            }
            Some(_) => {}
        }
        if task.done {
            continue;
        }
        let is_step = !parents.contains(&position);
        if is_step && has_done_part(layout, section) {
            doubt("this section was taken as one open step, but a part of it is marked as done");
        }
        if is_step && has_mostly_chapters && heading.is_bare_number() && task.parent.is_none() {
            doubt("this section was taken as a step, but it may be only a chapter");
        }
        if has_only_done_items(layout, &section.body) {
            doubt("this section was taken as open, but all its items are marked as done");
        }
    }
}

fn starts_with_emoji(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii() && !c.is_alphanumeric())
}

/// Whether the heading at `index` is introduced by one like "How login works", other than the document's first.
fn is_in_description(headings: &[Heading], index: usize) -> bool {
    let describes = |other: usize| {
        let words = plain_words(headings[other].title);
        let has_word = words.split(' ').any(|word| is_among(word, DESCRIBING_WORDS));
        other > 0 && !headings[other].is_section && has_word
    };
    // The steps of a flow are often headings of the same level as the flow's own.
    let follows_description =
        index > 0 && headings[index].word() == Some("step") && describes(index - 1);
    follows_description || headings[index].parent.is_some_and(describes)
}

/// Whether one of the subsections of `section` says that it is done.
fn has_done_part(layout: &Layout, section: &FoundTask) -> bool {
    let own_heading = layout.headings.nearest(section.block);
    section.body.iter().any(|&index| {
        let is_in_subsection = layout.headings.nearest(index) != own_heading;
        is_in_subsection && !layout.asides[index] && is_marked_done(layout, index)
    })
}

/// Whether a block is a heading or a status line that says "done".
fn is_marked_done(layout: &Layout, index: usize) -> bool {
    let mark = match layout.headings.at(index) {
        Some(heading) => layout.headings.all[heading].mark,
        None => status_line(&layout.blocks[index]),
    };
    mark.is_some_and(|mark| mark.is_done())
}

fn has_only_done_items(layout: &Layout, body: &[usize]) -> bool {
    let items = body.iter().filter(|index| layout.may_be_work(**index));
    let mut items = items.map(|index| &layout.blocks[*index]).peekable();
    let is_done = |item: &Block| {
        let (_, mark) = status::in_title(item.text);
        item.checkbox().is_none() && mark.is_some_and(|mark| mark.status == Status::Done)
    };
    items.peek().is_some() && items.all(is_done)
}
