//! The text that belongs to no task: the commands that check every step, and the plan's context.

use super::{
    blocks::{self, Block, Kind},
    layout::Layout,
    syntax,
    topic::Topic,
};
use crate::{
    import::{
        MAX_PLAN_BYTES,
        report::{Location, Warnings},
    },
    plan::{decision::Strategy, error::Result},
};

/// Gives `strategy` what the `loose` blocks hold.
pub(super) fn apply(
    layout: &Layout,
    loose: &[usize],
    strategy: &mut Strategy,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut commands = Vec::new();
    let mut prose: Vec<&Block> = Vec::new();
    for &index in loose {
        let block = &layout.blocks[index];
        let found = match layout.headings.topics(index).next() {
            Some(Topic::Commands) => commands_in(block, warnings),
            _ => Vec::new(),
        };
        // A heading with nothing left under it says nothing.
        if let Some(level) = block.level() {
            while prose.pop_if(|above| above.level().is_some_and(|above| above >= level)).is_some()
            {
            }
        }
        if found.is_empty() {
            prose.push(block);
        }
        commands.extend(found);
    }
    while prose.pop_if(|last| last.level().is_some()).is_some() {}
    strategy.context = blocks::render(&prose);

    let bytes: usize = commands.iter().map(|command| size_of::<String>() + command.len()).sum();
    if bytes.saturating_mul(strategy.decisions.len()) > 4 * MAX_PLAN_BYTES {
        let cause = "the validation commands are too long to repeat for so many steps";
        return Err(Location::Line(1).error(cause, "put them in one script"));
    }
    for step in &mut strategy.decisions {
        step.checks.extend(commands.iter().cloned());
    }
    Ok(())
}

/// The commands in a block under "Validation Commands".
fn commands_in(block: &Block, warnings: &mut Warnings) -> Vec<String> {
    if block.kind == Kind::Code {
        return commands_in_script(&blocks::dedent(block.text, block.indent));
    }
    let text = block.checkbox().map_or(block.text, |checkbox| checkbox.text);
    let span = text.find('`').zip(text.rfind('`')).map(|(start, end)| &text[start..=end]);
    let is_only_code = span == Some(text);
    if let Some(command) = span.and_then(syntax::code_span)
        && !command.is_empty()
        && (block.is_item() || is_only_code)
    {
        return vec![command.to_owned()];
    }
    let is_caption = text.ends_with(':');
    if block.is_item() && !is_caption {
        let message = "this item does not have just one code span, so it is not run";
        warnings.doubt(&block.location(), message);
    }
    Vec::new()
}

/// One command for each line, unless the lines depend on each other.
fn commands_in_script(script: &str) -> Vec<String> {
    let lines = script.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let stands_alone = |line: &str| {
        let first = line.split(' ').next().unwrap_or_default();
        let keeps_state =
            matches!(first, "" | "cd" | "export" | "source" | "." | "set" | "if" | "for");
        let sets_variable = first.contains('=');
        let continues = line.ends_with(['\\', '|', '&']) || line.contains("<<");
        !keeps_state && !sets_variable && !continues
    };
    if lines.clone().all(stands_alone) {
        lines.map(|line| line.trim_end().to_owned()).collect()
    } else {
        vec![format!("set -e\n{script}")]
    }
}
