//! Reading a plan file.

use std::{fs::File, io::Read, path::PathBuf};

use crate::{
    DecisionTree, Error, Format, Imported, MAX_PLAN_BYTES, Result, Strategy,
    app::{App, notes::note, remedy::hint_of},
    decode_plan,
    import::refuse_empty,
    import_plan_as,
};

const WARNINGS_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
pub(crate) struct PlanFile {
    /// The plan, or - for stdin
    pub file: PathBuf,
    /// Which list of a Task Master file to read
    #[arg(long, value_name = "NAME")]
    pub tag: Option<String>,
    /// Read it in this format, even if that is doubtful: checklist, headings, lines, task and others
    #[arg(long, value_name = "NAME")]
    pub format: Option<Format>,
}

/// How a plan file is read.
pub(crate) struct ParsedPlan {
    /// Its strategy has been moved into `tree`.
    pub imported: Imported,
    pub tree: DecisionTree,
}

impl App {
    /// Reads a plan file, with no repository and no store.
    pub(crate) fn parse(file: &PlanFile) -> Result<ParsedPlan> {
        let mut imported = file.import(&file.text()?)?;
        file.warn(&imported);
        let tree = DecisionTree::new(std::mem::take(&mut imported.strategy))?;
        Ok(ParsedPlan { imported, tree })
    }
}

impl PlanFile {
    pub(super) fn text(&self) -> Result<String> {
        let mut bytes = Vec::new();
        // One byte past the limit is enough to refuse it, however long it goes on.
        let mut take =
            |source: &mut dyn Read| source.take(MAX_PLAN_BYTES as u64 + 1).read_to_end(&mut bytes);
        let taken = if self.is_stdin() {
            take(&mut std::io::stdin())
        } else {
            File::open(&self.file).and_then(|mut file| take(&mut file))
        };
        taken.map_err(|cause| {
            Error::validation(format!("cannot read {}: {cause}", self.name()))
                .with_hint("name a plan file, or - for stdin")
        })?;
        decode_plan(&bytes).map_err(|error| self.named(&error))
    }

    /// The steps in `text`, unless its reading is doubtful. The hint then offers `with_strategist`.
    pub(super) fn steps(&self, text: &str, with_strategist: &str) -> Result<Imported> {
        refuse_empty(text).map_err(|error| self.named(&error))?;
        let imported = self.import(text)?;
        let hint = format!(
            "pass --format {} to run it as shown, or {with_strategist} to have the agent turn the document into steps",
            imported.format
        );
        imported.refuse_doubts().map_err(|error| self.named(&error).with_hint(hint))?;
        self.warn(&imported);
        Ok(imported)
    }

    /// What is known of `text` as a strategist's goal, which need not be readable as steps.
    pub(super) fn goal(&self, text: &str) -> Result<Imported> {
        refuse_empty(text).map_err(|error| self.named(&error))?;
        Ok(self.import(text).unwrap_or_else(|_| Imported::of_steps(Strategy::default())))
    }

    fn import(&self, text: &str) -> Result<Imported> {
        import_plan_as(text, self.tag.as_deref(), self.format).map_err(|error| self.named(&error))
    }

    fn warn(&self, imported: &Imported) {
        let name = self.name();
        for warning in imported.warnings.iter().take(WARNINGS_SHOWN) {
            note(format!("warning: {name}: {warning}"));
        }
        if let Some(more @ 1..) = imported.warnings.len().checked_sub(WARNINGS_SHOWN) {
            note(format!("warning: {name}: and {more} more"));
        }
    }

    fn is_stdin(&self) -> bool {
        self.file.as_os_str() == "-"
    }

    fn name(&self) -> String {
        if self.is_stdin() { "stdin".to_owned() } else { self.file.display().to_string() }
    }

    fn named(&self, error: &Error) -> Error {
        Error::validation(format!("{}: {error}", self.name())).with_hint(hint_of(error))
    }
}
