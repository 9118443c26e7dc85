//! Picks out the blocks that are tasks, and hands every other block to the task that holds it.

use std::collections::HashMap;

use super::{
    blocks::{Block, Kind},
    detect::Layout,
    notation::{self, OF_STEPS},
    syntax,
};
use crate::rules::import::{Format, outline::Task, report::Warnings};

/// A task whose body has not been read yet.
pub(super) struct Found {
    pub task: Task,
    /// The blocks under it, less its children's.
    pub body: Vec<usize>,
    /// For a task tagged `[P]`, how many headings lie above it.
    pub parallel: Option<usize>,
}

pub(super) fn find(blocks: &[Block], layout: &Layout, warnings: &mut Warnings) -> Vec<Found> {
    let format = layout.format;
    let counted = Counted::among(blocks, layout);
    let every_line = format == Format::Lines && counted == Counted::EveryLine;
    let mut found: Vec<Found> = Vec::new();
    // For each block, the task that it is or lies in.
    let mut holders: Vec<Option<usize>> = vec![None; blocks.len()];
    let (mut latest, mut headings) = (HashMap::new(), 0);
    for (index, block) in blocks.iter().enumerate() {
        headings += usize::from(block.level().is_some());
        if layout.rules[index].is_some() {
            continue;
        }
        let outer = if format == Format::Headings { layout.sections[index] } else { block.owner };
        let mut holder = outer.and_then(|outer| holders[outer]);
        let is_notation = notation::split(block, &OF_STEPS).is_some();
        let trails = block.kind == Kind::Code || (is_notation && block.indent > 0);
        let task = match format {
            _ if every_line && trails && !found.is_empty() => {
                holder = Some(found.len() - 1);
                None
            }
            Format::Lines => counted.line(block),
            Format::Headings => layout.task_headings[index].then(|| heading(block)).flatten(),
            _ => checkbox(block, format),
        };
        if let Some(mut task) = task {
            task.parent = holder;
            if let Some(id) = task.id.as_ref().filter(|_| block.is_item()) {
                if let Some((outer, _)) = id.rsplit_once('.').filter(|_| block.indent == 0) {
                    task.parent = latest.get(outer).copied();
                }
                latest.insert(id.clone(), found.len());
            }
            let parallel = (format == Format::SpecKit && take_tags(&mut task)).then_some(headings);
            if task.title.is_empty() {
                task.title = task.id.clone().unwrap_or_default();
            }
            holder = Some(found.len());
            found.push(Found { task, body: Vec::new(), parallel });
        } else if let Some(holder) = holder {
            found[holder].body.push(index);
        } else if block.checkbox().is_some() {
            let fault =
                if format == Format::Headings { "is in no task's section" } else { "has no id" };
            warnings.add(&block.place(), format!("this checkbox {fault}, so it is skipped"));
        } else if is_notation {
            warnings.add(&block.place(), "this line is under no task, so it is ignored");
        }
        holders[index] = holder;
    }
    if format == Format::Headings {
        for Found { task, body, .. } in &mut found {
            let mut boxes = body.iter().filter_map(|index| blocks[*index].checkbox()).peekable();
            task.done = boxes.peek().is_some() && boxes.all(|checkbox| checkbox.done);
            task.boxes = body.iter().filter_map(|index| open_box(&blocks[*index])).collect();
        }
    }
    found
}

fn checkbox(block: &Block, format: Format) -> Option<Task> {
    let syntax::Checkbox { done, optional, text } = block.checkbox()?;
    let (id, title) = match format {
        Format::Checklist => (None, text.to_owned()),
        _ => syntax::id(text).map(|(id, title)| (Some(id.to_owned()), title))?,
    };
    Some(Task {
        id,
        done,
        optional,
        boxes: Vec::from_iter(open_box(block)),
        ..Task::titled(block.place(), title)
    })
}

fn open_box(block: &Block) -> Option<usize> {
    block.checkbox().filter(|checkbox| !checkbox.done).map(|_| block.line - 1)
}

fn heading(block: &Block) -> Option<Task> {
    let heading = syntax::task_heading(block.text)?;
    Some(Task { id: Some(heading.id.to_owned()), ..Task::titled(block.place(), heading.title) })
}

/// Removes a Spec Kit title's tags, and says whether `[P]` was one.
fn take_tags(task: &mut Task) -> bool {
    let (parallel, title) = syntax::tags(&task.title);
    task.title = title.to_owned();
    parallel
}

/// Which lines are tasks in the `lines` format.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counted {
    EveryLine,
    /// A text with headings is a document, whose prose is not work.
    TopItems {
        numbered: bool,
    },
}

impl Counted {
    fn among(blocks: &[Block], layout: &Layout) -> Self {
        if blocks.iter().all(|block| block.level().is_none()) {
            return Self::EveryLine;
        }
        let mut free = blocks.iter().zip(&layout.rules).filter(|(_, rule)| rule.is_none());
        Self::TopItems {
            numbered: free.any(|(block, _)| Self::TopItems { numbered: true }.counts(block)),
        }
    }

    fn counts(self, block: &Block) -> bool {
        let eligible = match self {
            Self::EveryLine => block.kind != Kind::Code,
            Self::TopItems { numbered } => {
                block.indent == 0 && block.kind == Kind::Item { numbered }
            }
        };
        eligible && !block.text.is_empty() && block.raw.contains(char::is_alphanumeric)
    }

    fn line(self, block: &Block) -> Option<Task> {
        self.counts(block).then(|| Task::titled(block.place(), block.text))
    }
}
