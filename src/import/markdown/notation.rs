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
        report::{Place, Warnings},
    },
    plan::error::Result,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    After,
    Shell,
    Check,
    Agent,
    Model,
    Timeout,
    Retries,
    Protect,
}

pub(super) const OF_STEPS: [Word; 7] =
    [Word::After, Word::Shell, Word::Check, Word::Agent, Word::Model, Word::Timeout, Word::Retries];
pub(super) const OF_INVARIANTS: [Word; 2] = [Word::Check, Word::Protect];

impl Word {
    fn label(self) -> &'static str {
        match self {
            Self::After => "after:",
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
pub(super) fn split<'a>(block: &Block<'a>, words: &[Word]) -> Option<(Word, &'a str)> {
    let text = Some(block.text).filter(|_| block.is_item() || block.kind == Kind::Text)?;
    let after = |word: &Word| Some((*word, text.strip_prefix(word.label())?.trim_start()));
    let (word, rest) = words.iter().find_map(after)?;
    // "timeout: handle it" is a sentence.
    let is_sentence =
        word.is_limit() && rest.trim_start_matches('`').starts_with(char::is_alphabetic);
    (!is_sentence).then_some((word, rest))
}

/// The one of `words` that `block` would be, but for capitals. "Check: it works" is a sentence.
fn miscased(block: &Block, words: &[Word]) -> Option<Word> {
    let (label, rest) = block.text.split_at(block.text.find(':')? + 1);
    let word = *words.iter().find(|word| word.label().eq_ignore_ascii_case(label))?;
    let rest = rest.trim_start();
    let has_value = match word {
        Word::After => rest == "none" || rest.starts_with(|it: char| it.is_ascii_digit()),
        Word::Timeout => duration(rest.trim_matches('`')).is_some(),
        Word::Retries => rest.trim_matches('`').parse::<u32>().is_ok(),
        _ => syntax::code_span(rest).is_some(),
    };
    (has_value && block.kind != Kind::Code).then_some(word)
}

struct Entry {
    word: Word,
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
        words: &[Word],
        warnings: &mut Warnings,
    ) -> (Self, Vec<&'b Block<'a>>) {
        let (mut entries, mut prose, mut taken) = (Vec::new(), Vec::new(), None);
        for &index in body {
            let block = &blocks[index];
            let Some((word, rest)) = split(block, words) else {
                if let Some(word) = miscased(block, words) {
                    let fault = "must be in lower case, so the line is read as prose";
                    warnings.add(&block.place(), format!("`{}` {fault}", word.label()));
                }
                prose.extend((taken != Some(index)).then_some(block));
                continue;
            };
            let code = blocks.get(index + 1).filter(|next| next.kind == Kind::Code);
            let value = match (word, code) {
                (Word::After, _) => Some(rest.to_owned()),
                (Word::Timeout | Word::Retries, _) => Some(rest.trim_matches('`').to_owned()),
                (Word::Shell | Word::Check, Some(code)) if rest.is_empty() => {
                    taken = Some(index + 1);
                    Some(blocks::dedent(code.text, code.indent))
                }
                _ => syntax::code_span(rest).map(str::to_owned),
            };
            if let Some(value) =
                value.filter(|value| word == Word::After || !value.trim().is_empty())
            {
                entries.push(Entry { word, value, line: block.line });
            } else {
                let fault = "is not followed by just one code span, so the line is read as prose";
                warnings.add(&block.place(), format!("`{}` {fault}", word.label()));
                prose.push(block);
            }
        }
        (Self(entries), prose)
    }

    pub fn values(&self, word: Word) -> Vec<String> {
        self.0.iter().filter(|entry| entry.word == word).map(|entry| entry.value.clone()).collect()
    }
}

/// Gives each task's notation to its steps. Returns the line of each step's first `after:`.
pub(super) fn apply(
    outline: &mut Outline,
    notations: Vec<Notation>,
    warnings: &mut Warnings,
) -> Result<HashMap<usize, usize>> {
    let mut declared: HashMap<usize, (usize, BTreeSet<usize>)> = HashMap::new();
    let mut checks = Vec::new();
    for (task, Notation(entries)) in outline.tasks.iter().zip(notations) {
        let mut own_checks = Vec::new();
        let mut limits = Limits::default();
        for Entry { word, value, line } in entries {
            if word == Word::After {
                let needs = resolve(outline, &value, line)?;
                declared.entry(task.first).or_insert((line, BTreeSet::new())).1.extend(needs);
                continue;
            }
            if word.is_limit() {
                limits.read(word, &value, line, warnings);
                continue;
            }
            let step = &mut outline.strategy.decisions[task.first];
            match word {
                Word::Check => own_checks.push(value),
                Word::Shell if task.is_step => step.shell.push(value),
                Word::Agent if task.is_step => step.agent = Some(value),
                Word::Model if task.is_step => step.model = Some(value),
                _ => {
                    let fault = "is ignored on a task with subtasks; move it to one of them";
                    warnings.add(&Place::Line(line), format!("`{}` {fault}", word.label()));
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
    let lines = declared.into_iter().map(|(position, (line, needs))| {
        let step = &mut outline.strategy.decisions[position];
        step.after = needs.into_iter().map(|task| outline.tasks[task].key.clone()).collect();
        (position, line)
    });
    Ok(lines.collect())
}

#[derive(Default)]
struct Limits {
    timeout: Option<Duration>,
    retries: Option<u32>,
}

impl Limits {
    fn read(&mut self, word: Word, value: &str, line: usize, warnings: &mut Warnings) {
        let fault = if word == Word::Timeout {
            self.timeout = duration(value);
            self.timeout.is_none().then_some("is not a duration like 30s, 10m or 2h")
        } else {
            self.retries = value.parse().ok();
            self.retries.is_none().then_some("is not a whole number from 0 up")
        };
        if let Some(fault) = fault {
            warnings.doubt(
                &Place::Line(line),
                format!("`{} {value:.40}` {fault}, so it is ignored", word.label()),
            );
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
            Place::Line(line).error(
                format!("`after:` names {shown:?}, which is not a key in the plan"),
                "list steps' keys with commas between them, or write `after: none`",
            )
        })
    };
    list.split(',').map(|key| find(key.trim().trim_matches('`'))).collect()
}
