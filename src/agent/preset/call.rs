//! From a preset and a plan's settings to a command line.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::LazyLock,
};

use super::dialect::Dialect;
use crate::plan::{
    decision::StrategyDecision,
    error::{Error, Result},
    record::{AgentPreset, Settings},
    text::listed,
};

static BUILT_IN: LazyLock<BTreeMap<String, AgentPreset>> =
    LazyLock::new(|| toml::from_str(include_str!("presets.toml")).unwrap_or_default());

/// The plan's own preset of this name, or else the built-in one.
pub(crate) fn preset<'a>(settings: &'a Settings, name: &str) -> Result<&'a AgentPreset> {
    settings.agents.get(name).or_else(|| BUILT_IN.get(name)).ok_or_else(|| {
        let known: BTreeSet<_> = BUILT_IN.keys().chain(settings.agents.keys()).collect();
        Error::validation(format!("there is no agent named {name:?}")).with_hint(format!(
            "choose from {}, or describe it under [agents.NAME] in planloom.toml",
            listed(&Vec::from_iter(known))
        ))
    })
}

/// One agent, as one step calls it.
pub(crate) struct Call<'a> {
    pub(crate) name: &'a str,
    pub(crate) preset: &'a AgentPreset,
    pub(super) dialect: Dialect,
    model: Option<&'a String>,
    /// The prefixes of the commands that it may run. An empty prefix allows them all.
    pub(crate) allowed: BTreeSet<&'a str>,
    /// Whether it runs in the plan's sandbox.
    pub(crate) is_confined: bool,
}

impl<'a> Call<'a> {
    /// The agent that `step` or else `settings` names, if either does.
    pub(crate) fn of(settings: &'a Settings, step: &'a StrategyDecision) -> Result<Option<Self>> {
        let Some(name) = step.agent.as_ref().or(settings.agent.as_ref()) else { return Ok(None) };
        let preset = preset(settings, name)?;
        let model = step.model.as_ref().or(settings.model_of(name));
        let invalid = |fault: &str| Error::validation(format!("the agent {name} {fault}"));
        if preset.headless.is_empty() {
            return Err(invalid("has no `headless` command"));
        }
        if let Some(model) = model {
            if preset.model.is_empty() {
                return Err(invalid("has no `model` arguments"));
            }
            // The program would read it as an option.
            if model.starts_with('-') {
                return Err(invalid(&format!("has no model {model:?}")));
            }
        }
        let dialect = Dialect::of(preset)
            .map_err(|cause| invalid(&format!("has a `stream` that cannot be read: {cause}")))?;
        let is_confined = settings.sandbox.is_on();
        let allowed = allowed_prefixes(settings, step);
        Ok(Some(Self { name, preset, dialect, model, allowed, is_confined }))
    }

    /// Whether the agent's events say what it has cost.
    #[cfg(feature = "cli")]
    pub(crate) fn reports_cost(&self) -> bool {
        self.dialect == Dialect::Claude
    }

    /// The shell command that runs `program`, which is the preset's `headless` or `interactive` list.
    ///
    /// `file` holds the prompt, and `folder` the documents that the prompt names.
    pub(crate) fn command(
        &self,
        program: &[String],
        prompt: &str,
        file: &Path,
        folder: Option<&Path>,
    ) -> Result<String> {
        let preset = self.preset;
        let file = file.to_string_lossy();
        let mut words = vec!["env".to_owned()];
        words.extend(preset.unset.iter().flat_map(|name| ["-u".to_owned(), name.clone()]));
        for word in program {
            // The prompt goes in last, so that a placeholder within it is left alone.
            let parts = word.split("{prompt}").map(|part| part.replace("{prompt_file}", &file));
            words.push(parts.collect::<Vec<_>>().join(prompt));
        }
        if let Some(folder) = folder.map(Path::to_string_lossy) {
            words.extend(preset.read.iter().map(|word| word.replace("{folder}", &folder)));
        }
        if let Some(model) = self.model {
            words.extend(preset.model.iter().map(|word| word.replace("{model}", model)));
        }
        for prefix in &self.allowed {
            let rule = if prefix.is_empty() { &preset.allow_all } else { &preset.allow };
            words.extend(rule.iter().map(|word| word.replace("{command}", prefix)));
        }
        if self.is_confined {
            words.extend(preset.sandboxed.iter().cloned());
        }
        let line = shlex::try_join(words.iter().map(String::as_str))
            .map_err(|cause| Error::validation(format!("cannot call {}: {cause}", self.name)))?;
        Ok(format!("exec {line}"))
    }
}

/// An agent may run the plan's own commands, and whatever `allow_commands` adds. In a sandbox it may run any.
fn allowed_prefixes<'a>(settings: &'a Settings, step: &'a StrategyDecision) -> BTreeSet<&'a str> {
    if settings.sandbox.is_on() {
        return BTreeSet::from([""]);
    }
    let test = settings.test.iter().map(|test| &test.command);
    let lines = test.chain(&settings.setup).chain(&settings.step_check).chain(&step.checks);
    let commands = lines.flat_map(|line| simple_commands(line));

    let patterns = settings.allow_commands.iter().filter(|pattern| !pattern.trim().is_empty());
    let prefixes = patterns.map(|pattern| pattern.trim().trim_end_matches(['*', ' ', ':']));
    commands.chain(prefixes).filter_map(as_rule).collect()
}

/// As many of the command's first words as a rule can hold: a comma or a parenthesis would end it.
fn as_rule(command: &str) -> Option<&str> {
    let Some(end) = command.find(['(', ')', ',']) else { return Some(command) };
    let unquoted = command[..end].split(['"', '\'']).next()?;
    Some(unquoted.rsplit_once(' ')?.0.trim_end())
}

/// The commands that `line` chains or pipes, since an agent asks permission for each separately.
fn simple_commands(line: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let mut last = ' ';
    let is_separator = move |c: char| {
        let before = std::mem::replace(&mut last, c);
        match (quote, c) {
            _ if before == '\\' && quote != Some('\'') => last = ' ',
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, ';' | '|' | '&' | '\n') => return !matches!(before, '<' | '>'),
            _ => {}
        }
        false
    };
    let commands = line.split(is_separator).map(|it| it.trim().trim_matches(['(', ')', ' ']));
    commands.filter(|command| !command.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_splits_only_outside_quotes_and_redirections() {
        let parts: Vec<_> = simple_commands(r#"a 2>&1 && b "c;d" | e \; f; g '\' || h"#).collect();
        assert_eq!(parts, ["a 2>&1", r#"b "c;d""#, r"e \; f", r"g '\'", "h"]);
    }

    #[test]
    fn a_command_that_no_rule_can_hold_is_allowed_by_its_first_words() {
        let line = r#"(cd web && npm test); pytest -q -k "not (slow)"; cov --of=a,b; a,b"#;
        let rules: Vec<_> = simple_commands(line).filter_map(as_rule).collect();
        assert_eq!(rules, ["cd web", "npm test", "pytest -q -k", "cov"]);
    }

    #[test]
    fn arguments_stay_arguments() {
        let settings = Settings {
            agent: Some("claude".into()),
            model: Some("big $(id)".into()),
            allow_commands: vec!["cargo *".into(), "x),Bash(rm".into()],
            ..Settings::default()
        };
        let step = StrategyDecision::new("1", "One");
        let prompt = "it's {prompt_file}; `id`";
        let call = Call::of(&settings, &step).unwrap().unwrap();
        let program = ["claude", "{prompt}", "--permission-mode", "acceptEdits"].map(String::from);
        let line = call.command(&program, prompt, Path::new("p"), Some(Path::new("a b"))).unwrap();
        assert_eq!(
            shlex::split(&line).unwrap().join("|"),
            format!(
                "exec|env|-u|CLAUDECODE|claude|{prompt}|--permission-mode|acceptEdits\
                 |--add-dir|a b|--model|big $(id)|--allowedTools|Bash(cargo:*)"
            )
        );
    }
}
