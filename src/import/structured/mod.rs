//! Lists of tasks in JSON and YAML. One reader serves them all, by the names in [`fields`].

mod dependencies;
mod entries;
mod fields;
mod json;
mod node;
mod task;
mod yaml;

use std::ops::Range;

use self::{
    fields::{DETAILS, DONE_FLAG, ID, LIST, PLAN_TITLE, STATUS, TITLE},
    node::{Node, Value},
};
use super::{
    outline::{Outline, Reading},
    report::{Location, Warnings},
    source::{front_matter, is_field},
};
use crate::plan::{
    error::{Error, Result},
    format::Format,
};

const DEFAULT_TAG: &str = "master";

/// A parsed file.
struct Document<'a> {
    format: Format,
    root: Node,
    /// The Markdown below Cursor's front matter.
    prose: &'a str,
}

/// The tasks of `text`, or `None` if it is no structured list.
pub(super) fn read(
    text: &str,
    tag: Option<&str>,
    format: Option<Format>,
    warnings: &mut Warnings,
) -> Result<Option<Reading>> {
    let document = match format {
        None => detect(text)?,
        Some(format) => parse_as(text, format)?,
    };
    let Some(Document { format, root, prose }) = document else { return Ok(None) };
    let list = if format == Format::TaskMaster { tagged(&root, tag)? } else { main_list(&root)? };
    let entries = entries::flatten(list, format)?;
    let tasks = task::read_all(text, &entries, format, warnings);
    let mut outline = Outline::new(tasks, warnings)?;
    dependencies::link(&mut outline, &entries, format, warnings)?;
    doubt_the_choice(text, &root, list, warnings);

    let Outline { mut strategy, ticks, .. } = outline;
    let mut title = None;
    if format != Format::TaskMaster {
        title = root.text_of(PLAN_TITLE).map(|title| title.replace('\n', " "));
        strategy.context = context(&root, list, prose);
    }
    Ok(Some(Reading { format, title, strategy, ticks }))
}

/// What the file says apart from its `list` of tasks.
fn context(root: &Node, list: &[Node], prose: &str) -> String {
    let mut parts = Vec::new();
    for (name, value) in root.fields() {
        let is_the_list = value.items().is_some_and(|items| std::ptr::eq(items, list));
        let is_for_actors = fields::is_extra(name) || DETAILS.contains(&name.as_str());
        if is_for_actors && !is_the_list {
            parts.extend(value.labelled(name));
        }
    }
    parts.push(prose.trim().to_owned());
    parts.join("\n\n").trim().to_owned()
}

/// The `title` in the front matter that lies at `range`, if that can be read.
pub(super) fn title_in(text: &str, range: Range<usize>) -> Option<String> {
    Some(yaml::parse(text, range).ok()?.text_of(&["title"])?.replace('\n', " "))
}

fn parse_as(text: &str, format: Format) -> Result<Option<Document<'_>>> {
    let (root, prose) = match format {
        Format::TaskMaster | Format::Ralph | Format::Beads | Format::Json => (json_root(text)?, ""),
        Format::Yaml => (yaml::parse(text, 0..text.len())?, ""),
        Format::Cursor => {
            let (range, end) = front_matter(text).unwrap_or_default();
            (yaml::parse(text, range)?, &text[end..])
        }
        _ => return Ok(None),
    };
    Ok(Some(Document { format, root, prose }))
}

fn detect(text: &str) -> Result<Option<Document<'_>>> {
    let start = text.trim_start();
    let is_json = start.strip_prefix('[').unwrap_or(start).trim_start().starts_with('{');
    if is_json {
        let root = json_root(text)?;
        let format = json_format(&root, start.starts_with('['));
        return Ok(Some(Document { format, root, prose: "" }));
    }
    match front_matter(text) {
        Some((range, _)) if has_yaml_list(&text[range.clone()], &["todos", "tasks", "phases"]) => {
            parse_as(text, Format::Cursor)
        }
        None if has_yaml_list(text, LIST) => parse_as(text, Format::Yaml),
        _ => Ok(None),
    }
}

/// The file's one value. JSON Lines, even of one line, gives the list of its values.
fn json_root(text: &str) -> Result<Node> {
    let mut values = json::parse(text)?;
    let is_task = |node: &Node| {
        node.text_of(ID).is_some() && node.field(STATUS).is_some() && node.field(LIST).is_none()
    };
    if values.len() == 1 && !is_task(&values[0]) {
        return Ok(values.remove(0));
    }
    Ok(Node { start: 0, value: Value::List(values) })
}

fn json_format(root: &Node, is_array: bool) -> Format {
    let Ok(list) = main_list(root) else { return Format::TaskMaster };
    let has = |names| list.iter().any(|task| task.field(names).is_some());
    if root.field(&["userStories"]).is_some() || has(&["passes"]) {
        Format::Ralph
    } else if root.items().is_some() && !is_array {
        Format::Beads
    } else if root.field(&["tasks"]).is_some() && has(&["id"]) && !has(DONE_FLAG) {
        Format::TaskMaster
    } else {
        Format::Json
    }
}

/// Whether `text` starts as YAML does, and has a list of tasks at its top or under one of `names`.
fn has_yaml_list(text: &str, names: &[&str]) -> bool {
    let mut lines = text.lines().filter(|line| {
        let line = line.trim();
        !line.is_empty() && !line.starts_with('#') && line != "---"
    });
    let Some(first) = lines.next() else { return false };
    if let Some(item) = first.strip_prefix("- ") {
        let name = item.split(':').next().unwrap_or_default();
        return is_field(item) && (ID.contains(&name) || TITLE.contains(&name));
    }
    if !is_field(first) {
        return false;
    }
    let mut previous = first;
    lines.any(|line| {
        let heading = std::mem::replace(&mut previous, line);
        let name = heading.split('#').next().unwrap_or_default().trim_end().strip_suffix(':');
        let item = line.trim_start().strip_prefix('-').map(str::trim_start);
        name.is_some_and(|name| names.contains(&name))
            && item.is_some_and(|item| !item.starts_with('['))
    })
}

fn main_list(root: &Node) -> Result<&[Node]> {
    let named = LIST.iter().filter_map(|name| root.field(&[name])?.1.items());
    root.items().into_iter().chain(named).find(|list| !list.is_empty()).ok_or_else(no_tasks)
}

/// The tasks of the Task Master tag that is asked for, or of the likeliest one.
fn tagged<'a>(root: &'a Node, wanted: Option<&str>) -> Result<&'a [Node]> {
    let tasks_of = |node: &'a Node| node.field(&["tasks"])?.1.items();
    let tags: Vec<(&str, &[Node])> = match tasks_of(root) {
        Some(tasks) => vec![(DEFAULT_TAG, tasks)],
        None => {
            let fields = root.fields().iter();
            fields.filter_map(|(name, value)| Some((name.as_str(), tasks_of(value)?))).collect()
        }
    };
    let mut filled = tags.iter().filter(|(_, tasks)| !tasks.is_empty());
    let named = |tag: &str| filled.clone().find(|(name, _)| *name == tag);
    if tags.is_empty() {
        return Err(no_tasks());
    }
    let Some(wanted) = wanted else {
        let (_, tasks) = named(DEFAULT_TAG).or_else(|| filled.next()).ok_or_else(no_tasks)?;
        return Ok(tasks);
    };
    named(wanted).map(|(_, tasks)| *tasks).ok_or_else(|| {
        let names: Vec<_> = tags.iter().map(|(name, _)| *name).collect();
        let fault = if names.contains(&wanted) { "has no tasks" } else { "is unknown" };
        Error::validation(format!("the tag {wanted:?} {fault}; the tags are {}", names.join(", ")))
            .with_hint("choose a tag that has tasks")
    })
}

fn no_tasks() -> Error {
    Error::validation("the file has no tasks")
        .with_hint("put the tasks in a list named `tasks`, at the top level")
}

/// Many files that are no plans have lists too, and some plans have two.
fn doubt_the_choice(text: &str, root: &Node, list: &[Node], warnings: &mut Warnings) {
    let has_status = |node: &Node| node.field(STATUS).or(node.field(DONE_FLAG)).is_some();
    let is_task = |node: &Node| {
        let is_titled = node.field(&["title", "task", "content"]).is_some();
        let has_subtasks = node.field(fields::SUBTASKS).is_some();
        has_status(node)
            || is_titled
            || has_subtasks
            || node.field(ID).is_some()
            || node.text().is_some()
    };
    if let Some(first) = list.first()
        && !list.iter().any(is_task)
    {
        let message =
            "this list was taken as the steps, but no entry has an id, a title or a status";
        warnings.doubt(&Location::of(text, first.start), message);
    }
    let is_more_work = |node: &Node| has_status(node) || node.field(&["title"]).is_some();
    let mut others = root.fields().iter().filter(|(_, value)| {
        value
            .items()
            .is_some_and(|items| !std::ptr::eq(items, list) && items.iter().any(is_more_work))
    });
    if let Some((name, value)) = others.next() {
        let message = format!("`{name:.60}` looks like more tasks, and was left out");
        warnings.doubt(&Location::of(text, value.start), message);
    }
}
