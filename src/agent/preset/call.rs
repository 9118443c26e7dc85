//! From a preset and a plan's settings to a command line.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::LazyLock,
};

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
    model: Option<&'a String>,
    /// How the commands that it may run start. An empty start allows them all.
    pub(crate) allowed: BTreeSet<&'a str>,
}

impl<'a> Call<'a> {
    /// The agent that `step` or else `settings` names, if either does.
    pub(crate) fn of(settings: &'a Settings, step: &'a StrategyDecision) -> Result<Option<Self>> {
        let Some(name) = step.agent.as_ref().or(settings.agent.as_ref()) else { return Ok(None) };
        let preset = preset(settings, name)?;
        // The plan's model belongs to the plan's agent, and would mean nothing to another.
        let usual = settings.model.as_ref().filter(|_| settings.agent.as_ref() == Some(name));
        let model = step.model.as_ref().or(usual);
        let fault = match model {
            _ if preset.headless.is_empty() => Some("has no `headless` command".to_owned()),
            Some(_) if preset.model.is_empty() => Some("has no `model` arguments".to_owned()),
            Some(model) if model.starts_with('-') => Some(format!("has no model {model:?}")),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::validation(format!("the agent {name} {fault}")));
        }
        let test = settings.test.as_ref().map(|test| &test.command);
        let commands = (test.into_iter().chain(&settings.setup).chain(&settings.step_check))
            .chain(&step.checks)
            .flat_map(|line| simple_commands(line));
        let patterns = settings.allow_commands.iter().filter(|pattern| !pattern.trim().is_empty());
        let starts = patterns.map(|pattern| pattern.trim().trim_end_matches(['*', ' ', ':']));
        let allowed = commands.chain(starts).filter_map(as_rule);
        Ok(Some(Self { name, preset, model, allowed: allowed.collect() }))
    }

    /// A shell command that becomes `program`, which is the preset's headless or interactive one.
    ///
    /// `file` holds the prompt, and `folder` the documents that the prompt names.
    pub(crate) fn command(
        &self,
        program: &[String],
        prompt: &str,
        file: &Path,
        folder: Option<&Path>,
    ) -> Result<String> {
        let (preset, file) = (self.preset, file.to_string_lossy());
        let mut words = vec!["env".to_owned()];
        words.extend(preset.unset.iter().flat_map(|name| ["-u".to_owned(), name.clone()]));
        words.extend(program.iter().map(|word| {
            let parts = word.split("{prompt}").map(|part| part.replace("{prompt_file}", &file));
            parts.collect::<Vec<_>>().join(prompt)
        }));
        if let Some(folder) = folder.map(Path::to_string_lossy) {
            words.extend(preset.read.iter().map(|word| word.replace("{folder}", &folder)));
        }
        if let Some(model) = self.model {
            words.extend(preset.model.iter().map(|word| word.replace("{model}", model)));
        }
        for start in &self.allowed {
            let rule = if start.is_empty() { &preset.allow_all } else { &preset.allow };
            words.extend(rule.iter().map(|word| word.replace("{command}", start)));
        }
        let line = shlex::try_join(words.iter().map(String::as_str))
            .map_err(|cause| Error::validation(format!("cannot call {}: {cause}", self.name)))?;
        Ok(format!("exec {line}"))
    }
}

/// As many of the command's first words as a rule can hold: a comma or a parenthesis would end it.
fn as_rule(command: &str) -> Option<&str> {
    let Some(mark) = command.find(['(', ')', ',']) else { return Some(command) };
    let unquoted = command[..mark].split(['"', '\'']).next()?;
    Some(unquoted.rsplit_once(' ')?.0.trim_end())
}

/// The commands that `line` chains or pipes, since an agent asks leave for each on its own.
fn simple_commands(line: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut last) = (None, ' ');
    let is_between = move |c: char| {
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
    let commands = line.split(is_between).map(|it| it.trim().trim_matches(['(', ')', ' ']));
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
        let (step, prompt) = (StrategyDecision::new("1", "One"), "it's {prompt_file}; `id`");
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
