//! What one entry of a structured list says: its title, its details, and whether it is done.

use super::{
    entries::{Entry, subtasks_of},
    fields::{self, DETAILS, DONE_FLAG, STATUS, TITLE},
    node::{Node, Value},
};
use crate::{
    import::{
        outline::Task,
        report::Warnings,
        source::Edit,
        status::{self, Status},
    },
    plan::format::Format,
};

pub(super) fn read_all(
    text: &str,
    entries: &[Entry],
    format: Format,
    warnings: &mut Warnings,
) -> Vec<Task> {
    let style = DoneStyle::of(entries, format);
    let mut tasks: Vec<Task> = Vec::new();
    for entry in entries {
        let (title, body) = wording(entry);
        if title.is_none() && entry.id.is_none() {
            warnings.doubt(&entry.location, "it has neither a title nor an id");
        }
        let title = title.or(entry.id.as_deref()).unwrap_or("Untitled").replace(['\r', '\n'], " ");
        let is_marked = is_done(entry, warnings);
        let is_inherited = entry.is_nested && entry.parent.is_some_and(|outer| tasks[outer].done);
        if is_inherited && !is_marked {
            warnings.add(&entry.location, "it is open, but counts as done because its parent is");
        }
        tasks.push(Task {
            id: entry.id.clone(),
            body,
            done: is_marked || is_inherited,
            ticks: if is_marked { Vec::new() } else { style.edits(text, entry.node) },
            parent: entry.parent,
            ..Task::titled(entry.location.clone(), title)
        });
    }
    tasks
}

/// The title, and all else that the entry has for its actor.
fn wording<'a>(entry: &Entry<'a>) -> (Option<&'a str>, String) {
    let node = entry.node;
    let whole_title = node.text().or_else(|| node.text_of(TITLE));
    let title = whole_title.or_else(|| node.text_of(DETAILS)?.lines().next());
    let details = DETAILS.iter().filter_map(|name| Some(node.field(&[name])?.1.rendered()));
    let subtasks = subtasks_of(node).map(|(name, _)| name);
    let extras = node.fields().iter().filter(|(name, value)| {
        let is_title = TITLE.contains(&name.as_str()) && value.text() == whole_title;
        fields::is_extra(name) && !is_title && Some(name.as_str()) != subtasks
    });
    let extras = extras.filter_map(|(name, value)| value.labelled(name));
    let is_used_as_title = |part: &str| whole_title.is_none() && Some(part) == title;
    let is_new = |part: &String| !part.is_empty() && !is_used_as_title(part);
    (title, Vec::from_iter(details.filter(is_new).chain(extras)).join("\n\n"))
}

fn is_done(entry: &Entry, warnings: &mut Warnings) -> bool {
    let values = [entry.node.text_of(DONE_FLAG), entry.node.text_of(STATUS)];
    let mut is_done = false;
    let mut unknown = None;
    for value in values.into_iter().flatten() {
        match status::in_field(value).status {
            Status::Done => is_done = true,
            Status::Open => {}
            Status::Unknown => unknown = Some(value),
        }
    }
    if let Some(value) = unknown
        && !is_done
    {
        warnings
            .doubt(&entry.location, format!("its status `{value:.60}` is unknown, so it is open"));
    }
    is_done
}

/// How a file marks a task as done.
struct DoneStyle<'a> {
    is_yaml: bool,
    /// The value of a status field.
    word: &'a str,
    /// The field that a task gains if it has none for this.
    field: Option<&'static str>,
}

impl<'a> DoneStyle<'a> {
    fn of(entries: &[Entry<'a>], format: Format) -> Self {
        let mut words = entries.iter().filter_map(|entry| entry.node.text_of(STATUS));
        let word = match format {
            Format::TaskMaster => "done",
            Format::Beads => "closed",
            Format::Cursor => "completed",
            _ => {
                words.find(|it| matches!(*it, "completed" | "complete" | "Done")).unwrap_or("done")
            }
        };
        let used = entries.iter().find_map(|it| it.node.field(DONE_FLAG).or(it.node.field(STATUS)));
        let field = match format {
            Format::TaskMaster | Format::Cursor => Some("status"),
            _ => used.map(|(name, _)| name),
        };
        Self { is_yaml: matches!(format, Format::Yaml | Format::Cursor), word, field }
    }

    fn edits(&self, text: &str, task: &Node) -> Vec<Edit> {
        let own: Vec<_> =
            [DONE_FLAG, STATUS].iter().filter_map(|names| task.field(names)).collect();
        if own.is_empty() {
            return Vec::from_iter(self.new_field(text, task));
        }
        own.into_iter().filter_map(|(name, old)| self.new_value(text, name, old)).collect()
    }

    /// The value of the field `name` in a finished task.
    fn value(&self, name: &str, is_quoted: bool) -> String {
        if DONE_FLAG.contains(&name) {
            "true".to_owned()
        } else if is_quoted || self.is_yaml {
            self.word.to_owned()
        } else {
            format!("\"{}\"", self.word)
        }
    }

    fn new_value(&self, text: &str, name: &str, old: &Node) -> Option<Edit> {
        let written = match &old.value {
            Value::Text(written) => written.as_str(),
            _ => "null",
        };
        let is_quoted = text[old.start..].starts_with(['"', '\'']);
        let start = old.start + usize::from(is_quoted);
        // A value that is folded or escaped is not written as it reads, and is left alone.
        if !text[start..].starts_with(written) {
            return None;
        }
        Some(Edit { range: start..start + written.len(), text: self.value(name, is_quoted) })
    }

    /// Adds the field ahead of the task's first, laid out as that is.
    fn new_field(&self, text: &str, task: &Node) -> Option<Edit> {
        let name = self.field?;
        let (first, _) = task.fields().first()?;
        let value = self.value(name, false);
        if let Some(inside) = text[task.start..].strip_prefix('{') {
            let gap = &inside[..inside.len() - inside.trim_start().len()];
            let at = task.start + 1;
            return Some(Edit { range: at..at, text: format!("{gap}\"{name}\": {value},") });
        }
        let line_start = text[..task.start].rfind('\n').map_or(0, |at| at + 1);
        let lead = &text[line_start..task.start];
        let is_block = lead.chars().all(|c| c == ' ' || c == '-');
        if !is_block || !text[task.start..].starts_with(first.as_str()) {
            return None;
        }
        let indent = " ".repeat(lead.len());
        Some(Edit { range: task.start..task.start, text: format!("{name}: {value}\n{indent}") })
    }
}
