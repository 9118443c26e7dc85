//! Puts a list's tasks in outline order: each is followed by its subtasks.

use std::collections::HashMap;

use super::{
    fields::{DEPENDENCIES, DEPENDENCY_ID, DEPENDENCY_KIND, ID, PARENT, PRIORITY, SUBTASKS},
    node::{Node, Value},
};
use crate::{
    import::{outline::MAX_DEPTH, report::Location},
    plan::{
        error::{Error, Result},
        format::Format,
    },
};

/// A task's id is repeated in each subtask's key, so it may not be huge.
const MAX_ID_BYTES: usize = 200;

pub(super) struct Entry<'a> {
    pub node: &'a Node,
    pub location: Location,
    /// Its id as it is written, and as a key, which may start with its parent's.
    pub own_id: Option<&'a str>,
    pub id: Option<String>,
    pub parent: Option<usize>,
    /// Whether it is written inside its parent, as against only naming it.
    pub is_nested: bool,
}

pub(super) fn flatten(list: &[Node], format: Format) -> Result<Vec<Entry<'_>>> {
    let mut tasks: Vec<&Node> = list.iter().collect();
    if format == Format::Ralph {
        let priority = |task: &Node| task.text_of(PRIORITY)?.parse::<i64>().ok();
        tasks.sort_by_key(|task| priority(task).unwrap_or(i64::MAX));
    }
    let by_id: HashMap<&str, &Node> =
        tasks.iter().filter_map(|task| Some((task.text_of(ID)?, *task))).collect();
    let mut flattener = Flattener { format, entries: Vec::new(), children: HashMap::new() };
    let mut roots = Vec::new();
    for task in tasks {
        // beads also gives the subtasks of `a` the ids `a.1` and `a.2`.
        let dotted = task.text_of(ID).and_then(|id| id.rsplit_once('.'));
        let implied = if format == Format::Beads { dotted.map(|(outer, _)| outer) } else { None };
        match named_parent(task).or(implied).and_then(|id| by_id.get(id)) {
            Some(parent) => flattener.children.entry(parent.start).or_default().push(task),
            None => roots.push(task),
        }
    }
    for task in roots {
        flattener.add(task, None, false, 0)?;
    }
    // Whatever is left was reached from no root.
    if let Some(task) = flattener.children.values().flatten().min_by_key(|task| task.start) {
        let location = Location::Task(task.text_of(ID).unwrap_or_default().to_owned());
        return Err(location.error("its parents form a cycle", "take the parent from one of them"));
    }
    Ok(flattener.entries)
}

/// The parent that a task names: in a field, or as beads does, in a dependency.
fn named_parent(task: &Node) -> Option<&str> {
    let dependencies = task.field(DEPENDENCIES).and_then(|(_, list)| list.items());
    let mut dependencies = dependencies.unwrap_or_default().iter();
    let link = dependencies.find(|link| link.text_of(DEPENDENCY_KIND) == Some("parent-child"));
    task.text_of(PARENT).or_else(|| link?.text_of(DEPENDENCY_ID))
}

struct Flattener<'a> {
    format: Format,
    entries: Vec<Entry<'a>>,
    /// The tasks that name a parent, by where that parent starts.
    children: HashMap<usize, Vec<&'a Node>>,
}

impl<'a> Flattener<'a> {
    fn add(
        &mut self,
        node: &'a Node,
        parent: Option<usize>,
        is_nested: bool,
        depth: usize,
    ) -> Result<()> {
        let index = self.entries.len();
        let own_id = node.text_of(ID);
        let is_missing = own_id.is_none() && self.format == Format::TaskMaster;
        if is_missing || own_id.is_some_and(|id| id.len() > MAX_ID_BYTES) {
            return Err(self.unusable_id());
        }
        let outer = parent.and_then(|parent| self.entries[parent].id.as_deref());
        let id = own_id.map(|own| {
            let is_local = self.format == Format::TaskMaster || own.parse::<u64>().is_ok();
            match outer {
                Some(outer) if is_nested && is_local && !own.starts_with(&format!("{outer}.")) => {
                    format!("{outer}.{own}")
                }
                _ => own.to_owned(),
            }
        });
        let location = Location::Task(id.clone().unwrap_or_else(|| (index + 1).to_string()));
        if depth >= MAX_DEPTH {
            let cause = format!("tasks nest at most {MAX_DEPTH} deep");
            return Err(location.error(cause, "move the deepest tasks outwards"));
        }
        let subtasks = match subtasks_of(node) {
            Some((_, Node { value: Value::List(items), .. })) => items.as_slice(),
            Some((name @ "subtasks", Node { value: Value::Text(_) | Value::Map(_), .. })) => {
                return Err(location.error(format!("`{name}` is not a list"), "make it one"));
            }
            _ => &[],
        };
        self.entries.push(Entry { node, location, own_id, id, parent, is_nested });
        for subtask in subtasks {
            self.add(subtask, Some(index), true, depth + 1)?;
        }
        for child in self.children.remove(&node.start).unwrap_or_default() {
            self.add(child, Some(index), false, depth + 1)?;
        }
        Ok(())
    }

    fn unusable_id(&self) -> Error {
        let task = match self.entries.last() {
            Some(last) => format!("the entry after {}", last.location),
            None => "the first task".to_owned(),
        };
        Error::validation(format!("{task} has no usable id")).with_hint(format!(
            "give it an `id`: a number, or text of at most {MAX_ID_BYTES} bytes"
        ))
    }
}

/// The field that holds a task's subtasks. A list of mere texts is a part of its details.
pub(super) fn subtasks_of(task: &Node) -> Option<(&'static str, &Node)> {
    let (name, value) = task.field(SUBTASKS)?;
    let are_texts = value.items().is_some_and(|items| items.iter().all(|it| it.text().is_some()));
    (!are_texts).then_some((name, value))
}
