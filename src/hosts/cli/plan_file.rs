//! Reading a plan file, and `parse`.

use std::{fs::File, io::Read};

use super::args::PlanFile;
use crate::{
    domain::{
        decision::DecisionTree,
        error::{Error, Result},
    },
    hosts::{
        console::{Console, note},
        wire,
    },
    rules::{
        import::{Imported, MAX_PLAN_BYTES, decode, import},
        view::{counted, listed},
    },
};

const WARNINGS_SHOWN: usize = 20;

/// The file's text, and how it reads. Its warnings are shown.
pub(super) fn read(PlanFile { file, tag }: &PlanFile) -> Result<(String, Imported)> {
    let is_stdin = file.as_os_str() == "-";
    let name = if is_stdin { "stdin".to_owned() } else { file.display().to_string() };
    let mut bytes = Vec::new();
    // One byte past the limit is enough to refuse it, however long it goes on.
    let mut take =
        |source: &mut dyn Read| source.take(MAX_PLAN_BYTES as u64 + 1).read_to_end(&mut bytes);
    let taken = if is_stdin {
        take(&mut std::io::stdin())
    } else {
        File::open(file).and_then(|mut file| take(&mut file))
    };
    taken.map_err(|cause| {
        Error::validation(format!("cannot read {name}: {cause}"))
            .with_hint("name a plan file, or - for stdin")
    })?;
    let in_file =
        |error: Error| Error::validation(format!("{name}: {error}")).with_hint(error.hint());
    let text = decode(&bytes).map_err(in_file)?;
    let imported = import(&text, tag.as_deref()).map_err(in_file)?;
    imported
        .warnings
        .iter()
        .take(WARNINGS_SHOWN)
        .for_each(|warning| note(format!("warning: {name}: {warning}")));
    if let Some(more @ 1..) = imported.warnings.len().checked_sub(WARNINGS_SHOWN) {
        note(format!("warning: {name}: and {more} more"));
    }
    Ok((text, imported))
}

pub(super) fn parse(console: &Console, file: &PlanFile) -> Result<()> {
    let (_, mut read) = read(file)?;
    let tree = DecisionTree::new(std::mem::take(&mut read.strategy))?;
    console.answer(|| wire::parsed(&read, &tree), || outline(&read, &tree));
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
