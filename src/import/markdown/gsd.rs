//! GSD's `<task>` elements.
//!
//! They stand in Markdown, and hold code in which nothing is escaped. So the XML parser reads each
//! start tag, and an element's content is the raw text up to its end tag.

use quick_xml::{Reader, escape::unescape, events::Event};

use super::{
    blocks::{self, Block, Kind},
    label::label,
};
use crate::{
    import::{
        outline::{Outline, Reading, Task},
        report::{Location, Warnings, nothing_in},
        source::{Edit, offset_in},
        status,
    },
    plan::{error::Result, format::Format},
};

/// The elements that may hold a task's title, likeliest first. A checkpoint has no `name`.
const TITLES: [&str; 4] = ["name", "what-built", "decision", "action"];
const CHECKPOINT: &str = "This is a checkpoint for a person. Unless a correction gives their answer, \
    change nothing, and report that you are blocked, with what they must do.";

struct Element<'a> {
    name: String,
    attributes: Vec<(String, String)>,
    content: &'a str,
    /// The length of all of it, with both tags.
    length: usize,
}

impl<'a> Element<'a> {
    /// The element at the start of `text`.
    fn read(text: &'a str) -> Option<Self> {
        let mut reader = Reader::from_str(text);
        let Ok(Event::Start(tag)) = reader.read_event() else { return None };
        let start = usize::try_from(reader.buffer_position()).ok()?;
        let name = tag.name().as_ref().to_owned();
        let attributes = tag.attributes().flatten();
        let attributes = attributes.map(|it| (it.key.as_ref().to_owned(), it.value.into_owned()));
        let end_tag = format!("</{name}>");
        let (content, _) = text.get(start..)?.split_once(&end_tag)?;
        let length = start + content.len() + end_tag.len();
        Some(Self { attributes: attributes.collect(), name, content, length })
    }

    fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// Its inner elements, up to the first text that is none.
    fn children(&self) -> Vec<Self> {
        let mut rest = self.content;
        let next = || {
            rest = rest.trim_start();
            let child = Self::read(rest)?;
            rest = &rest[child.length..];
            Some(child)
        };
        std::iter::from_fn(next).collect()
    }
}

/// Whether a block opens a task as GSD writes it, and not as a prompt's `<task>` does.
pub(super) fn is_detected(text: &str, blocks: &[Block]) -> bool {
    starts(text, blocks).any(|(_, start)| {
        let after = &text[start + "<task".len()..];
        after.starts_with(" type=")
            || after.trim_start_matches('>').trim_start().starts_with("<name>")
    })
}

pub(super) fn read(text: &str, blocks: &[Block], warnings: &mut Warnings) -> Result<Reading> {
    let (tasks, context) = split_tasks(text, blocks)?;
    if tasks.is_empty() {
        return Err(nothing_in(Format::Gsd));
    }
    let parallel = vec![None; tasks.len()];
    let mut outline = Outline::new(tasks, warnings)?;
    outline.follow(&parallel, |_| false);
    let Outline { mut strategy, ticks, .. } = outline;
    let kept = context.lines().filter(|line| !matches!(line.trim(), "" | "<tasks>" | "</tasks>"));
    strategy.context = Vec::from_iter(kept).join("\n");
    let objective = text.find("<objective>").and_then(|at| Element::read(&text[at..]));
    let title = objective.and_then(|objective| first_line(objective.content));
    Ok(Reading { format: Format::Gsd, title, strategy, ticks })
}

/// The tasks, and the text that lies outside them.
fn split_tasks(text: &str, blocks: &[Block]) -> Result<(Vec<Task>, String)> {
    let mut tasks = Vec::new();
    let mut outside = String::new();
    let mut last_end = 0;
    for (block, mut start) in starts(text, blocks) {
        let unclosed = || {
            let cause = "this `<task>`, or the one above it, never closes";
            block.location().error(cause, "end each task with `</task>`")
        };
        loop {
            if start < last_end {
                return Err(unclosed());
            }
            let element = Element::read(&text[start..]).ok_or_else(unclosed)?;
            let ticks = Vec::from_iter(tick(text, start, &element));
            tasks.push(Task { ticks, ..task(block.location(), &element) });
            outside.push_str(&text[last_end..start]);
            last_end = start + element.length;
            // The next task may follow on the same line.
            let rest = text[last_end..].trim_start_matches(' ');
            if !opens_task(rest) {
                break;
            }
            start = offset_in(text, rest);
        }
    }
    outside.push_str(&text[last_end..]);
    Ok((tasks, outside))
}

/// Each line outside fenced code that opens a task, and where its tag starts.
fn starts<'b, 'a>(
    text: &str,
    blocks: &'b [Block<'a>],
) -> impl Iterator<Item = (&'b Block<'a>, usize)> {
    blocks.iter().filter(|block| block.kind == Kind::Text).filter_map(move |block| {
        let line = block.text.strip_prefix("<tasks>").unwrap_or(block.text).trim_start();
        if opens_task(line) { Some((block, offset_in(text, line))) } else { None }
    })
}

fn opens_task(text: &str) -> bool {
    text.strip_prefix("<task").is_some_and(|rest| rest.starts_with([' ', '>']))
}

fn task(location: Location, element: &Element) -> Task {
    let children = element.children();
    let titled = TITLES.iter().find_map(|name| children.iter().find(|child| child.name == *name));
    let name = titled
        .and_then(|child| first_line(child.content))
        .or_else(|| element.attribute("name").map(str::to_owned))
        .or_else(|| first_line(element.content))
        .unwrap_or_else(|| "Untitled".to_owned());
    let (name, mark) = status::in_title(&name);
    let label = label(name).filter(|it| it.word == "task" && !it.title.is_empty());

    let mut body = element.content.to_owned();
    if let Some(child) = titled.filter(|child| child.name == "name") {
        let end = offset_in(element.content, child.content) + child.content.len() + "</name>".len();
        body.replace_range(end - child.length..end, "");
    }
    let mut body = blocks::dedent(body.trim(), 2);
    if element.attribute("type").is_some_and(|kind| kind.starts_with("checkpoint")) {
        body = format!("{CHECKPOINT}\n\n{body}");
    }
    let stated = element.attribute("status").map(status::in_field).or(mark);
    let title = label.map_or(name, |label| label.title);
    Task { body, done: stated.is_some_and(|mark| mark.is_done()), ..Task::titled(location, title) }
}

/// The edit of the `status` attribute of the task that starts at `start`, if it has one that is open.
fn tick(text: &str, start: usize, element: &Element) -> Option<Edit> {
    let value = element.attribute("status")?;
    if status::in_field(value).is_done() {
        return None;
    }
    let start_tag = &text[start..offset_in(text, element.content)];
    let value_start = start + start_tag.find(" status=")? + " status='".len();
    let range = value_start..value_start + value.len();
    // A value with unusual spacing is not where it is expected, and is left alone.
    if text.get(range.clone()) != Some(value) {
        return None;
    }
    Some(Edit { range, text: "done".to_owned() })
}

fn first_line(content: &str) -> Option<String> {
    let line = content.lines().map(str::trim).find(|line| !line.is_empty())?;
    Some(unescape(line).map_or_else(|_| line.to_owned(), |text| text.into_owned()))
}
