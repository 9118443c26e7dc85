//! Picks out the blocks that are tasks, and hands every other block to the task that holds it.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use super::{
    blocks::{Block, Kind},
    layout::Layout,
    lines::TaskLines,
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
pub(super) struct FoundTask {
    pub task: Task,
    /// The block that it is written in.
    pub block: usize,
    /// The blocks under it, less its children's.
    pub body: Vec<usize>,
    /// For a task tagged `[P]`, how many headings lie above it.
    pub parallel: Option<usize>,
}

/// The tasks, and the blocks that belong to none.
pub(super) fn find(layout: &Layout, warnings: &mut Warnings) -> (Vec<FoundTask>, Vec<usize>) {
    let task_lines =
        if layout.format == Format::Lines { Some(TaskLines::of(layout)) } else { None };
    let mut finder = Finder {
        layout,
        task_lines,
        section_ids: sections::ids(&layout.headings),
        holders: vec![None; layout.blocks.len()],
        latest_with_id: HashMap::new(),
        found: Vec::new(),
        loose: Vec::new(),
    };
    for index in 0..layout.blocks.len() {
        if layout.invariant_items[index].is_none() {
            finder.visit(index, warnings);
        }
    }
    (finder.found, finder.loose)
}

struct Finder<'l> {
    layout: &'l Layout<'l, 'l>,
    /// Which lines are tasks, in the `lines` format.
    task_lines: Option<TaskLines>,
    section_ids: HashMap<usize, String>,
    /// For each block so far, the task that it is or lies in.
    holders: Vec<Option<usize>>,
    latest_with_id: HashMap<String, usize>,
    found: Vec<FoundTask>,
    loose: Vec<usize>,
}

impl Finder<'_> {
    /// Files a block as a task, as a part of one, or as loose.
    fn visit(&mut self, index: usize, warnings: &mut Warnings) {
        let block = &self.layout.blocks[index];
        let is_notation = notation::split(block, &OF_STEPS).is_some();
        // Plain lines do not nest, but code and indented notation belong to the line above.
        let belongs_to_last_line = self.task_lines == Some(TaskLines::EveryLine)
            && !self.found.is_empty()
            && (block.kind == Kind::Code || (is_notation && block.indent > 0));
        if belongs_to_last_line {
            self.add_to_body(self.found.len() - 1, index);
        } else if let Some(task) = self.task_at(index, warnings) {
            self.add_task(task, index);
        } else if let Some(holder) = self.enclosing_task(index) {
            self.add_to_body(holder, index);
        } else {
            self.loose.push(index);
            if is_notation && self.layout.format != Format::Task {
                warnings.add(&block.location(), "this line is under no task, so it is ignored");
            }
        }
    }

    /// The task of the list item or the section around a block, whichever starts later.
    fn enclosing_task(&self, index: usize) -> Option<usize> {
        let Layout { blocks, headings, .. } = self.layout;
        let section = headings.section_of(index).map(|section| headings.all[section].block);
        let outer = blocks[index].owner.max(section)?;
        self.holders[outer]
    }

    /// The task that a block is, if it is one.
    fn task_at(&mut self, index: usize, warnings: &mut Warnings) -> Option<Task> {
        let layout = self.layout;
        let block = &layout.blocks[index];
        if let Some(task_lines) = self.task_lines {
            return if task_lines.includes(layout, index) {
                Some(line_task(layout, index))
            } else {
                None
            };
        }
        if let Some(heading) = layout.headings.at(index)
            && is_task_section(layout, heading)
        {
            let mut task = Task::titled(block.location(), layout.headings.all[heading].title);
            if layout.format == Format::Headings {
                task.id = self.section_ids.remove(&heading);
            }
            return Some(task);
        }
        if !layout.is_task(index) {
            return None;
        }
        match layout.rows.get(&index) {
            Some(row) => Some(row_task(block, row)),
            None => checkbox_task(block, layout.format, warnings),
        }
    }

    fn add_task(&mut self, mut task: Task, index: usize) {
        let Layout { format, blocks, headings, .. } = self.layout;
        let block = &blocks[index];
        let position = self.found.len();
        let nearest = headings.nearest(index);
        task.parent = self.enclosing_task(index);
        task.heading = nearest.map(|heading| hash(headings.all[heading].title));
        if let Some(id) = &task.id
            && block.is_item()
        {
            // `3.1` is a subtask of `3` even if it is not indented.
            if let Some((outer, _)) = id.rsplit_once('.')
                && block.indent == 0
            {
                task.parent = self.latest_with_id.get(outer).copied();
            }
            self.latest_with_id.insert(id.clone(), position);
        }
        let mut parallel = None;
        if *format == Format::SpecKit {
            let (is_parallel, title) = syntax::tags(&task.title);
            task.title = title.to_owned();
            if is_parallel {
                parallel = Some(nearest.map_or(0, |heading| heading + 1));
            }
        }
        if task.title.is_empty() {
            task.title = task.id.clone().unwrap_or_default();
        }
        self.holders[index] = Some(position);
        self.found.push(FoundTask { task, block: index, body: Vec::new(), parallel });
    }

    fn add_to_body(&mut self, task: usize, index: usize) {
        self.holders[index] = Some(task);
        self.found[task].body.push(index);
    }
}

fn is_task_section(layout: &Layout, section: usize) -> bool {
    let heading = &layout.headings.all[section];
    if !heading.is_section || !layout.takes_sections {
        return false;
    }
    if layout.format == Format::Headings || !heading.is_bare_number() {
        return true;
    }
    // In a checklist, a bare number with no box under it may only be a chapter.
    let is_inside = |index: &usize| layout.headings.above(*index).any(|outer| outer == section);
    let mut inside = (heading.block + 1..layout.blocks.len()).take_while(is_inside);
    inside.any(|index| layout.is_task(index)) || layout.mirrored.contains_key(&section)
}

fn checkbox_task(block: &Block, format: Format, warnings: &mut Warnings) -> Option<Task> {
    let syntax::Checkbox { mut mark, optional, text } = block.checkbox()?;
    let (id, mut title) = match format {
        Format::Checklist => (None, text.to_owned()),
        _ => syntax::id(text).map(|(id, title)| (Some(id.to_owned()), title))?,
    };
    // An open box may have a mark of done at the end of its text. A ticked box keeps its text as it is.
    if !mark.is_done()
        && let (bare, Some(beside)) = status::in_title(&title)
        && beside.is_done()
        && !title.starts_with(beside.written)
    {
        if !title.contains("~~") {
            warnings.doubt(
                &block.location(),
                "this box is open, but its text is marked as done, so it was left out",
            );
        }
        mark.status = beside.status;
        title = bare.to_owned();
    }
    Some(Task { id, optional, ..marked_task(block, &title, Some(mark)) })
}

fn row_task(block: &Block, row: &Row) -> Task {
    let id = row.id.map(str::to_owned);
    Task { id, body: row.details.clone(), ..marked_task(block, row.title, Some(row.mark)) }
}

fn line_task(layout: &Layout, index: usize) -> Task {
    let block = &layout.blocks[index];
    let (title, mark) = status::in_title(block.text);
    let mut task = marked_task(block, title, mark);
    task.done |= mark.is_none() && layout.headings.is_finished(index);
    task
}

fn marked_task(block: &Block, title: &str, mark: Option<Mark>) -> Task {
    let open = mark.filter(|mark| !mark.is_done());
    Task {
        done: mark.is_some_and(|mark| mark.is_done()),
        ticks: Vec::from_iter(open.map(|mark| block.tick(&mark))),
        ..Task::titled(block.location(), title)
    }
}

fn hash(title: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(title.get(..200).unwrap_or(title))
}
