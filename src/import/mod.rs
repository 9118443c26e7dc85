//! Reads a plan file into a strategy. The result depends on the file's contents alone.
//!
//! Each reader finds the file's tasks, [`outline`] makes steps and groups of them, and the reader
//! then adds the dependencies that its format implies. A reader that has to guess says so, as a doubt.

mod markdown;
mod outline;
#[cfg(feature = "cli")]
mod refusal;
mod report;
mod revision;
mod source;
mod status;
mod structured;
mod tick;

#[cfg(feature = "cli")]
pub(crate) use self::refusal::refuse_empty;
pub use self::source::{MAX_PLAN_BYTES, decode};
pub(crate) use self::tick::Ticks;
use self::{outline::Tick, report::Warnings};
use crate::plan::{
    decision::Strategy,
    error::{Error, Result},
    format::Format,
    record::PlanSpec,
};

/// A plan file, as it was understood.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// The format that it was read as.
    pub format: Format,
    /// The file's own title, or else the first step's.
    pub title: String,
    /// The steps, invariants and context, which [`DecisionTree::new`](crate::DecisionTree::new) accepts.
    pub strategy: Strategy,
    /// What was guessed, left out or mended. Each names its line, or its task in a structured file.
    pub warnings: Vec<String>,
    /// Those of the warnings that mean the steps may be wrong. Ask a person before you run them.
    ///
    /// It is empty if the format was given.
    pub doubts: Vec<String>,
    /// One for each step.
    ticks: Vec<Tick>,
}

impl Imported {
    fn new(reading: outline::Reading, warnings: Warnings) -> Self {
        let outline::Reading { format, title, strategy, ticks } = reading;
        let first_step = || Some(strategy.decisions.first()?.title.clone());
        let title = title.or_else(first_step).unwrap_or_default();
        let (warnings, doubts) = warnings.into_messages();
        Self { format, title, strategy, warnings, doubts, ticks }
    }

    pub(crate) fn can_be_ticked(&self) -> bool {
        self.ticks.iter().any(|tick| !tick.edits.is_empty())
    }

    /// Steps that were not read from a file, and so have no boxes to tick.
    #[cfg(feature = "cli")]
    pub(crate) fn of_steps(strategy: Strategy) -> Self {
        let reading =
            outline::Reading { format: Format::Task, title: None, strategy, ticks: Vec::new() };
        Self::new(reading, Warnings::default())
    }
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
///
/// let notes = import_plan("# Notes\n## Errors\n- 402 means unpaid", None)?;
/// assert!(!notes.doubts.is_empty());
/// # Ok::<(), planloom::Error>(())
/// ```
pub fn import(text: &str, tag: Option<&str>) -> Result<Imported> {
    import_as(text, tag, None)
}

/// Reads `text` as [`import_plan`](crate::import_plan) does, but in `format` if one is given.
pub fn import_as(text: &str, tag: Option<&str>, format: Option<Format>) -> Result<Imported> {
    let text = source::normalised(text)?;
    let mut warnings = Warnings::default();
    let reading = match structured::read(&text, tag, format, &mut warnings)? {
        Some(reading) => reading,
        None => markdown::read(&text, format, &mut warnings)?,
    };
    if let Some(tag) = tag
        && reading.format != Format::TaskMaster
    {
        return Err(Error::validation(format!("there is no tag {tag:?}: the plan has no tags"))
            .with_hint("leave the tag out; only Task Master files have tags"));
    }
    let mut imported = Imported::new(reading, warnings);
    if format.is_some() {
        imported.doubts.clear();
    }
    Ok(imported)
}

/// Reads the text of `spec`, with its tag and its format.
pub(crate) fn import_spec(spec: &PlanSpec) -> Result<Imported> {
    import_as(&spec.definition, spec.tag.as_deref(), spec.format)
}

/// Reads only the checkboxes of `text` as tasks, whatever else it looks like, if it has any.
#[cfg(feature = "cli")]
pub(crate) fn import_checklist(text: &str) -> Result<Option<Imported>> {
    let text = source::normalised(text)?;
    let mut warnings = Warnings::default();
    let Some(reading) = markdown::read_drawn_boxes(&text, &mut warnings)? else { return Ok(None) };
    reading.strategy.check_inputs()?;
    Ok(Some(Imported::new(reading, warnings)))
}
