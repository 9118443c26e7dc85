//! Picks out the blocks that are tasks, and hands every other block to the task that holds it.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use super::{
    blocks::{Block, Kind},
    layout::Layout,
    lines::Counted,
    notation::{self, OF_STEPS},
    sections, syntax,
    table::Row,
};
use crate::{
    import::{
        outline::Task,
        report::Warnings,
        status::{self, Mark},
    },
    plan::format::Format,
};

/// A task whose body has not been read yet.
pub(super) struct Found {
    pub task: Task,
    /// The block that it is written in.
    pub block: usize,
    /// The blocks under it, less its children's.
    pub body: Vec<usize>,
    /// For a task tagged `[P]`, how many headings lie above it.
    pub parallel: Option<usize>,
}

/// The tasks, and the blocks that belong to none.
pub(super) fn find(layout: &Layout, warnings: &mut Warnings) -> (Vec<Found>, Vec<usize>) {
    let Layout { format, blocks, headings, .. } = layout;
    let counted = (*format == Format::Lines).then(|| Counted::among(layout));
    let mut section_ids = sections::ids(headings);
    let mut found: Vec<Found> = Vec::new();
    let mut loose = Vec::new();
    // For each block, the task that it is or lies in.
    let mut holders: Vec<Option<usize>> = vec![None; blocks.len()];
    let mut latest_with_id = HashMap::new();
    for (index, block) in blocks.iter().enumerate() {
        if layout.rules[index].is_some() {
            continue;
        }
        let section = headings.section_of(index).map(|section| headings.all[section].block);
        let outer = [block.owner, section].into_iter().flatten().max();
        let mut holder = outer.and_then(|outer| holders[outer]);
        let is_notation = notation::split(block, &OF_STEPS).is_some();
        let trails = block.kind == Kind::Code || (is_notation && block.indent > 0);
        let nearest = headings.nearest(index);
        let own_section =
            nearest.filter(|it| headings.all[*it].block == index && headings.all[*it].is_section);

        let task = if counted == Some(Counted::EveryLine) && trails && !found.is_empty() {
            holder = Some(found.len() - 1);
            None
        } else if let Some(counted) = counted {
            counted.counts(layout, index).then(|| line(layout, index))
        } else if let Some(section) = own_section.filter(|section| takes(layout, *section)) {
            let id = if *format == Format::Headings { section_ids.remove(&section) } else { None };
            Some(Task { id, ..section_task(layout, section) })
        } else if !layout.is_task(index) {
            None
        } else if let Some(row) = layout.rows.get(&index) {
            Some(row_task(block, row))
        } else {
            checkbox(block, *format, warnings)
        };

        if let Some(mut task) = task {
            task.parent = holder;
            task.heading = nearest.map(|heading| hash(headings.all[heading].title));
            if let Some(id) = &task.id
                && block.is_item()
            {
                if let Some((outer, _)) = id.rsplit_once('.')
                    && block.indent == 0
                {
                    task.parent = latest_with_id.get(outer).copied();
                }
                latest_with_id.insert(id.clone(), found.len());
            }
            let is_parallel = *format == Format::SpecKit && take_tags(&mut task);
            let parallel = is_parallel.then(|| nearest.map_or(0, |heading| heading + 1));
            if task.title.is_empty() {
                task.title = task.id.clone().unwrap_or_default();
            }
            holder = Some(found.len());
            found.push(Found { task, block: index, body: Vec::new(), parallel });
        } else if let Some(holder) = holder {
            found[holder].body.push(index);
        } else {
            loose.push(index);
            if is_notation && *format != Format::Task {
                warnings.add(&block.place(), "this line is under no task, so it is ignored");
            }
        }
        holders[index] = holder;
    }
    (found, loose)
}

/// In a checklist, a bare number with no box under it may only be a chapter.
fn takes(layout: &Layout, section: usize) -> bool {
    let heading = &layout.headings.all[section];
    if !layout.takes_sections || layout.format == Format::Headings || heading.word() != Some("") {
        return layout.takes_sections;
    }
    let is_inside = |index: &usize| layout.headings.above(*index).any(|outer| outer == section);
    let mut inside = (heading.block + 1..layout.blocks.len()).take_while(is_inside);
    inside.any(|index| layout.is_task(index)) || layout.mirrored.contains_key(&section)
}

fn section_task(layout: &Layout, section: usize) -> Task {
    let heading = &layout.headings.all[section];
    Task::titled(layout.blocks[heading.block].place(), heading.title)
}

fn checkbox(block: &Block, format: Format, warnings: &mut Warnings) -> Option<Task> {
    let syntax::Checkbox { mut mark, optional, text } = block.checkbox()?;
    let (id, mut title) = match format {
        Format::Checklist => (None, text.to_owned()),
        _ => syntax::id(text).map(|(id, title)| (Some(id.to_owned()), title))?,
    };
    // A ticked box has said it all, and its title stays as it is written.
    if !mark.is_done()
        && let (bare, Some(beside)) = status::in_title(&title, false)
        && beside.is_done()
        && !title.starts_with(beside.written)
    {
        if !title.contains("~~") {
            warnings.doubt(
                &block.place(),
                "this box is open, but its text is marked as done, so it was left out",
            );
        }
        mark.status = beside.status;
        title = bare.to_owned();
    }
    Some(Task { id, optional, ..marked(block, &title, Some(mark)) })
}

fn row_task(block: &Block, row: &Row) -> Task {
    let id = row.id.map(str::to_owned);
    Task { id, body: row.details.clone(), ..marked(block, row.title, Some(row.mark)) }
}

fn line(layout: &Layout, index: usize) -> Task {
    let block = &layout.blocks[index];
    let (title, mark) = status::in_title(block.text, false);
    let mut task = marked(block, title, mark);
    task.done |= mark.is_none() && layout.headings.is_finished(index);
    task
}

fn marked(block: &Block, title: &str, mark: Option<Mark>) -> Task {
    let open = mark.filter(|mark| !mark.is_done());
    Task {
        done: mark.is_some_and(|mark| mark.is_done()),
        ticks: Vec::from_iter(open.map(|mark| block.tick(&mark))),
        ..Task::titled(block.place(), title)
    }
}

fn hash(title: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(title.get(..200).unwrap_or(title))
}

/// Removes a Spec Kit title's tags, and says whether `[P]` was one.
fn take_tags(task: &mut Task) -> bool {
    let (parallel, title) = syntax::tags(&task.title);
    task.title = title.to_owned();
    parallel
}
