//! Reading a plan file, and `parse`.

use std::{fs::File, io::Read};

use super::args::PlanFile;
use crate::{
    app::{
        console::{Console, note},
        wire,
    },
    import::{Imported, MAX_PLAN_BYTES, decode, import_as, refuse_empty},
    plan::{
        decision::{DecisionTree, Strategy},
        error::{Error, Result},
        text::{counted, listed},
    },
};

const WARNINGS_SHOWN: usize = 20;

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
        decode(&bytes).map_err(|error| self.named(&error))
    }

    /// How `text` reads, if work may start from it. `with_strategist` is how to hand it to one instead.
    pub(super) fn steps(&self, text: &str, with_strategist: &str) -> Result<Imported> {
        refuse_empty(text).map_err(|error| self.named(&error))?;
        let read = self.import(text)?;
        let ways_on = format!(
            "pass --format {} to run it as shown, or {with_strategist} to have the agent turn the document into steps",
            read.format
        );
        read.refuse_doubts().map_err(|error| self.named(&error).with_hint(ways_on))?;
        self.warn(&read);
        Ok(read)
    }

    /// What is known of `text` as a strategist's goal, which need not be readable as steps.
    pub(super) fn goal(&self, text: &str) -> Result<Imported> {
        refuse_empty(text).map_err(|error| self.named(&error))?;
        Ok(self.import(text).unwrap_or_else(|_| Imported::of_steps(Strategy::default())))
    }

    fn import(&self, text: &str) -> Result<Imported> {
        import_as(text, self.tag.as_deref(), self.format).map_err(|error| self.named(&error))
    }

    fn warn(&self, read: &Imported) {
        let name = self.name();
        for warning in read.warnings.iter().take(WARNINGS_SHOWN) {
            note(format!("warning: {name}: {warning}"));
        }
        if let Some(more @ 1..) = read.warnings.len().checked_sub(WARNINGS_SHOWN) {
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
        Error::validation(format!("{}: {error}", self.name())).with_hint(error.hint())
    }
}

pub(super) fn parse(console: &Console, file: &PlanFile) -> Result<()> {
    let mut read = file.import(&file.text()?)?;
    file.warn(&read);
    let tree = DecisionTree::new(std::mem::take(&mut read.strategy))?;
    console.answer(|| wire::parsed(&read, &tree), || outline(&read, &tree));
    if !read.doubts.is_empty() {
        note(format!(
            "note: this reading is doubtful, so `run` needs --format {} or --strategist",
            read.format
        ));
    }
    Ok(())
}

fn outline(read: &Imported, tree: &DecisionTree) -> Vec<String> {
    let mut lines = vec![format!(
        "{} ({}, {})",
        read.title,
        read.format,
        counted(tree.decisions().len(), "step")
    )];
    lines.extend(tree.strategy().invariants.iter().map(|rule| format!("invariant: {}", rule.text)));
    for step in tree.decisions() {
        lines.push(format!(
            "[{}] {} {}",
            if step.skipped { 'x' } else { ' ' },
            step.key,
            step.title
        ));
        let after: Vec<_> =
            tree.dependencies(step.key.as_str()).iter().map(|step| &step.key).collect();
        lines.extend((!after.is_empty()).then(|| format!("      after: {}", listed(&after))));
        let timeout = step.timeout.map(humantime::format_duration);
        lines.extend(timeout.map(|timeout| format!("      timeout: {timeout}")));
        lines.extend(step.retries.map(|retries| format!("      retries: {retries}")));
        for (name, commands) in [("shell", &step.shell), ("check", &step.checks)] {
            lines.extend(
                commands.iter().map(|command| {
                    format!("      {name}: {}", command.replace('\n', "\n        "))
                }),
            );
        }
    }
    lines
}
