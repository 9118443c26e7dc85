//! Reads a plan file into a strategy. The result depends on the file's contents alone.
//!
//! Each reader finds the file's tasks, [`outline`] makes steps and groups of them, and the reader
//! then adds the dependencies that its format implies.

mod markdown;
mod outline;
mod report;
mod taskmaster;
mod tick;

use std::{borrow::Cow, fmt};

use serde::Serialize;

use self::report::{Place, Warnings};
pub(crate) use self::tick::tick;
use crate::domain::{
    decision::Strategy,
    error::{Error, Result},
};

/// The size of the largest plan file that is read.
pub const MAX_PLAN_BYTES: usize = 32 << 20;

const MAX_LINES: usize = 4_000_000;
const SAVE_AS_TEXT: &str = "save it as UTF-8 text";

/// The way in which a plan file lists its tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Task Master's `tasks.json`.
    TaskMaster,
    /// Checkboxes with ids like `T012`.
    SpecKit,
    /// Sections with headings like `Task 4`.
    Headings,
    /// Checkboxes with ids like `3.` and `3.1`.
    Kiro,
    /// Checkboxes with ids like `3.1` only.
    OpenSpec,
    /// Any other checkboxes.
    Checklist,
    /// One task on each line.
    Lines,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A plan file, as it was understood.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// The format that was detected.
    pub format: Format,
    /// The first heading, or else the first step's title.
    pub title: String,
    /// The steps and invariants, which [`DecisionTree::new`](crate::DecisionTree::new) accepts.
    pub strategy: Strategy,
    /// What was skipped or mended. Each names its line, or its task in a JSON file.
    pub warnings: Vec<String>,
    boxes: Boxes,
}

/// For each step, which of the file's boxes would mark it as done: lines from 0, or in JSON, numbered fields.
type Boxes = Vec<Vec<usize>>;

impl Imported {
    pub(crate) fn can_be_ticked(&self) -> bool {
        self.format == Format::TaskMaster || self.boxes.iter().any(|boxes| !boxes.is_empty())
    }

    /// Steps that were not read from a file, and so have no boxes to tick.
    #[cfg(feature = "cli")]
    pub(crate) fn of_steps(strategy: Strategy) -> Self {
        let title = strategy.decisions.first().map(|step| step.title.clone()).unwrap_or_default();
        Self { format: Format::Lines, title, strategy, warnings: Vec::new(), boxes: Vec::new() }
    }
}

/// The text of a plan file: UTF-8, or UTF-16 with a byte order mark.
///
/// Refuses anything else, and more than [`MAX_PLAN_BYTES`].
pub fn decode(bytes: &[u8]) -> Result<String> {
    check_size(bytes.len())?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    check_not_binary(&text)?;
    if malformed {
        let place = Place::of(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
        return Err(
            place.error(format!("the plan is not valid text; {SAVE_AS_TEXT}"), SAVE_AS_TEXT)
        );
    }
    Ok(text.into_owned())
}

/// Detects the format of `text` and reads its steps. `tag` picks a list from a Task Master file.
///
/// A cycle, an unknown dependency or a plan past the limits is a validation error that says where.
///
/// ```
/// use planloom::{Format, import_plan};
///
/// let plan = import_plan("- [x] Cook\n- [ ] Eat\n  check: `test -s plate`", None)?;
/// assert_eq!(plan.format, Format::Checklist);
/// assert!(plan.strategy.decisions[0].skipped);
/// assert_eq!(plan.strategy.decisions[1].checks, ["test -s plate"]);
/// # Ok::<(), planloom::Error>(())
/// ```
pub fn import(text: &str, tag: Option<&str>) -> Result<Imported> {
    check_size(text.len())?;
    check_not_binary(text)?;
    let text = with_line_feeds(text.trim_start_matches('\u{feff}'));
    if text.lines().nth(MAX_LINES).is_some() {
        let cause = format!("a plan has at most {MAX_LINES} lines");
        return Err(Place::Line(MAX_LINES + 1).error(cause, "split it into several plans"));
    }
    let mut warnings = Warnings::default();
    let (format, heading, (strategy, boxes)) = if text.trim_start().starts_with('{') {
        (Format::TaskMaster, None, taskmaster::read(&text, tag, &mut warnings)?)
    } else if let Some(tag) = tag {
        return Err(Error::validation(format!("there is no tag {tag:?}: the plan has no tags"))
            .with_hint("leave the tag out; only Task Master files have tags"));
    } else {
        markdown::read(&text, false, &mut warnings)?
    };
    let title = heading.or_else(|| Some(&strategy.decisions.first()?.title)).unwrap_or_default();
    Ok(Imported {
        format,
        title: title.to_owned(),
        strategy,
        boxes,
        warnings: warnings.into_messages(),
    })
}

/// Reads only the checkboxes of `text` as tasks, whatever else it looks like, if it has any.
#[cfg(feature = "cli")]
pub(crate) fn import_checklist(text: &str) -> Result<Option<Imported>> {
    check_size(text.len())?;
    let (text, mut warnings) = (with_line_feeds(text), Warnings::default());
    let (format, _, (strategy, boxes)) = markdown::read(&text, true, &mut warnings)?;
    strategy.check_inputs()?;
    let read = Imported {
        format,
        boxes,
        warnings: warnings.into_messages(),
        ..Imported::of_steps(strategy)
    };
    Ok((format != Format::Lines).then_some(read))
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_PLAN_BYTES {
        let cause = format!("the plan is larger than the limit of {} MiB", MAX_PLAN_BYTES >> 20);
        return Err(Error::validation(cause).with_hint("split it into several plans"));
    }
    Ok(())
}

fn check_not_binary(text: &str) -> Result<()> {
    text.find('\0').map_or(Ok(()), |at| {
        let cause = format!("the plan is binary (it holds a NUL byte); {SAVE_AS_TEXT}");
        Err(Place::of(text, at).error(cause, SAVE_AS_TEXT))
    })
}

fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
