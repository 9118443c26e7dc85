//! planloom's own lines, such as `after:` and `check:`.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use super::{
    blocks::{self, Block, Kind},
    syntax,
};
use crate::{
    import::{
        outline::Outline,
        report::{Location, Warnings},
    },
    plan::error::Result,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    After,
    WaitFor,
    Shell,
    Check,
    Agent,
    Model,
    Timeout,
    Retries,
    Protect,
}

pub(super) const OF_STEPS: [Keyword; 8] = [
    Keyword::After,
    Keyword::WaitFor,
    Keyword::Shell,
    Keyword::Check,
    Keyword::Agent,
    Keyword::Model,
    Keyword::Timeout,
    Keyword::Retries,
];
pub(super) const OF_INVARIANTS: [Keyword; 2] = [Keyword::Check, Keyword::Protect];

impl Keyword {
    fn label(self) -> &'static str {
        match self {
            Self::After => "after:",
            Self::WaitFor => "wait-for:",
            Self::Shell => "shell:",
            Self::Check => "check:",
            Self::Agent => "agent:",
            Self::Model => "model:",
            Self::Timeout => "timeout:",
            Self::Retries => "retries:",
            Self::Protect => "protect:",
        }
    }

    /// Whether its value is a number or a duration, which needs no backticks.
    fn is_limit(self) -> bool {
        matches!(self, Self::Timeout | Self::Retries)
    }
}

/// The one of `words` that `block` starts with, and the rest of its line.
pub(super) fn split<'a>(block: &Block<'a>, words: &[Keyword]) -> Option<(Keyword, &'a str)> {
    if !block.is_item() && block.kind != Kind::Text {
        return None;
    }
    let after = |word: &Keyword| Some((*word, block.text.strip_prefix(word.label())?.trim_start()));
    let (word, rest) = words.iter().find_map(after)?;
    // "timeout: handle it" is a sentence.
    let is_sentence =
        word.is_limit() && rest.trim_start_matches('`').starts_with(char::is_alphabetic);
    if is_sentence { None } else { Some((word, rest)) }
}

/// The one of `words` that `block` would be, but for capitals. "Check: it works" is a sentence.
fn miscased(block: &Block, words: &[Keyword]) -> Option<Keyword> {
    let (label, rest) = block.text.split_at(block.text.find(':')? + 1);
    let word = *words.iter().find(|word| word.label().eq_ignore_ascii_case(label))?;
    let rest = rest.trim_start();
    let has_value = match word {
        Keyword::After => rest == "none" || rest.starts_with(|it: char| it.is_ascii_digit()),
        Keyword::WaitFor => !rest.is_empty(),
        Keyword::Timeout => duration(rest.trim_matches('`')).is_some(),
        Keyword::Retries => rest.trim_matches('`').parse::<u32>().is_ok(),
        _ => syntax::code_span(rest).is_some(),
    };
    (has_value && block.kind != Kind::Code).then_some(word)
}

struct Entry {
    word: Keyword,
    value: String,
    line: usize,
}

/// The notation under one task or invariant, in file order.
pub(super) struct Notation(Vec<Entry>);

impl Notation {
    /// Sorts the blocks of a `body` into notation and prose.
    pub fn extract<'b, 'a>(
        blocks: &'b [Block<'a>],
        body: &[usize],
        words: &[Keyword],
        warnings: &mut Warnings,
    ) -> (Self, Vec<&'b Block<'a>>) {
        let mut entries = Vec::new();
        let mut prose = Vec::new();
        // The code block that the last `shell:` or `check:` took as its value.
        let mut taken = None;
        for &index in body {
            let block = &blocks[index];
            let Some((word, rest)) = split(block, words) else {
                if let Some(word) = miscased(block, words) {
                    let fault = "must be in lower case, so the line is read as prose";
                    warnings.add(&block.location(), format!("`{}` {fault}", word.label()));
                }
                if taken != Some(index) {
                    prose.push(block);
                }
                continue;
            };
            let code = blocks.get(index + 1).filter(|next| next.kind == Kind::Code);
            let value = match (word, code) {
                (Keyword::After | Keyword::WaitFor, _) => Some(rest.to_owned()),
                (Keyword::Timeout | Keyword::Retries, _) => Some(rest.trim_matches('`').to_owned()),
                (Keyword::Shell | Keyword::Check, Some(code)) if rest.is_empty() => {
                    taken = Some(index + 1);
                    Some(blocks::dedent(code.text, code.indent))
                }
                _ => syntax::code_span(rest).map(str::to_owned),
            };
            if let Some(value) = value
                && (matches!(word, Keyword::After | Keyword::WaitFor) || !value.trim().is_empty())
            {
                entries.push(Entry { word, value, line: block.line });
            } else {
                let fault = "is not followed by just one code span, so the line is read as prose";
                warnings.add(&block.location(), format!("`{}` {fault}", word.label()));
                prose.push(block);
            }
        }
        (Self(entries), prose)
    }

    pub fn values(&self, word: Keyword) -> Vec<String> {
        self.0.iter().filter(|entry| entry.word == word).map(|entry| entry.value.clone()).collect()
    }

    /// Removes the lines that start with `word`, and gives the number and the value of each.
    pub fn take(&mut self, word: Keyword) -> Vec<(usize, String)> {
        let taken = self.0.extract_if(.., |entry| entry.word == word);
        taken.map(|entry| (entry.line, entry.value)).collect()
    }
}

/// Gives each task's notation to its steps. Returns the line of each step's first `after:`.
pub(super) fn apply(
    outline: &mut Outline,
    notations: Vec<Notation>,
    warnings: &mut Warnings,
) -> Result<HashMap<usize, usize>> {
    let mut declared: HashMap<usize, Declared> = HashMap::new();
    let mut checks = Vec::new();
    for (task, Notation(entries)) in outline.tasks.iter().zip(notations) {
        let mut own_checks = Vec::new();
        let mut limits = Limits::default();
        for Entry { word, value, line } in entries {
            if word == Keyword::After {
                let needs = resolve(outline, &value, line)?;
                let first = Declared { line, needs: BTreeSet::new() };
                declared.entry(task.first).or_insert(first).needs.extend(needs);
                continue;
            }
            if word.is_limit() {
                limits.read(word, &value, line, warnings);
                continue;
            }
            let step = &mut outline.strategy.decisions[task.first];
            match word {
                Keyword::Check => own_checks.push(value),
                Keyword::Shell if task.is_step => step.shell.push(value),
                Keyword::Agent if task.is_step => step.agent = Some(value),
                Keyword::Model if task.is_step => step.model = Some(value),
                _ => {
                    let fault = "is ignored on a task with subtasks; move it to one of them";
                    warnings.add(&Location::Line(line), format!("`{}` {fault}", word.label()));
                }
            }
        }
        checks.push((task.last, own_checks));
        // A parent comes before its subtasks, so their own limits override its.
        for step in &mut outline.strategy.decisions[task.first..=task.last] {
            step.timeout = limits.timeout.or(step.timeout);
            step.retries = limits.retries.or(step.retries);
        }
    }
    // Backwards, so that a step's own checks come before those of the tasks around it.
    for (step, checks) in checks.into_iter().rev() {
        outline.strategy.decisions[step].checks.extend(checks);
    }
    let mut after_lines = HashMap::new();
    for (position, Declared { line, needs }) in declared {
        let step = &mut outline.strategy.decisions[position];
        step.after = needs.into_iter().map(|task| outline.tasks[task].key.clone()).collect();
        after_lines.insert(position, line);
    }
    Ok(after_lines)
}

/// What a step's `after:` lines say.
struct Declared {
    /// Where the first of them is.
    line: usize,
    /// The tasks that they name.
    needs: BTreeSet<usize>,
}

#[derive(Default)]
struct Limits {
    timeout: Option<Duration>,
    retries: Option<u32>,
}

impl Limits {
    fn read(&mut self, word: Keyword, value: &str, line: usize, warnings: &mut Warnings) {
        let mut doubt = |fault: &str| {
            let message = format!("`{} {value:.40}` {fault}, so it is ignored", word.label());
            warnings.doubt(&Location::Line(line), message);
        };
        if word == Keyword::Timeout {
            self.timeout = duration(value);
            if self.timeout.is_none() {
                doubt("is not a duration like 30s, 10m or 2h");
            }
        } else {
            self.retries = value.parse().ok();
            if self.retries.is_none() {
                doubt("is not a whole number from 0 up");
            }
        }
    }
}

fn duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero())
}

/// The tasks that an `after:` line names.
fn resolve(outline: &Outline, list: &str, line: usize) -> Result<Vec<usize>> {
    if list == "none" {
        return Ok(Vec::new());
    }
    let find = |key: &str| {
        outline.find(key).ok_or_else(|| {
            let shown: String = key.chars().take(60).collect();
            Location::Line(line).error(
                format!("`after:` names {shown:?}, which is not a key in the plan"),
                "list steps' keys with commas between them, or write `after: none`",
            )
        })
    };
    list.split(',').map(|key| find(key.trim().trim_matches('`'))).collect()
}
