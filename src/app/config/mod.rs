//! Settings from flags and files. A file's entry is read as the flag of its name, so the two cannot differ.

mod agents;
mod options;
mod prompts;
mod review;
mod sandbox;
mod sessions;
mod values;

use std::{
    collections::BTreeMap,
    io::ErrorKind::NotFound,
    path::{Path, PathBuf},
};

use clap::{Args, FromArgMatches};
use etcetera::BaseStrategy;
use toml::{Spanned, Value};

use crate::{
    Error, ErrorKind, Goal, Result, Settings, TestCheck, TestSettings, app::remedy::hint_of,
    decode_plan,
};

pub(crate) use self::{
    options::{GateOptions, Options},
    review::ReviewOptions,
    sandbox::SandboxOptions,
    values::{duration, named},
};

/// The project's settings, at the top of its checkout or in a folder of their own.
pub(crate) const PROJECT_FILE: &str = "planloom.toml";

/// Which `planloom.toml` counts. By default it is the one at the top, which need not exist.
#[derive(Default)]
pub(crate) struct ProjectFile {
    /// Its folder, by its path from the top. Commands run there.
    folder: Option<String>,
}

impl ProjectFile {
    /// The first on the way from `dir` up to `root`, the top of the checkout.
    pub(crate) fn nearest(root: &Path, dir: &Path) -> Self {
        let dir = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
        let folders = dir.strip_prefix(root).into_iter().flat_map(Path::ancestors);
        let mut below_top = folders.filter(|folder| !folder.as_os_str().is_empty());
        let found = below_top.find(|folder| root.join(folder).join(PROJECT_FILE).is_file());
        Self { folder: found.map(|folder| folder.to_string_lossy().into_owned()) }
    }

    /// Its path from the top.
    pub(crate) fn path(&self) -> String {
        self.folder.as_ref().map_or(PROJECT_FILE.to_owned(), |it| format!("{it}/{PROJECT_FILE}"))
    }
}

/// Layers of settings. Each overrides those before it.
#[derive(Clone)]
pub(crate) struct Layers(Vec<Options>);

impl From<Options> for Layers {
    fn from(flags: Options) -> Self {
        Self(vec![flags])
    }
}

impl Layers {
    /// The command's own defaults, the user's config, the project's `planloom.toml`, and then the flags.
    pub(crate) fn load(root: &Path, file: &ProjectFile, flags: Options) -> Result<Self> {
        Self::with_project(file, read(&root.join(file.path()))?, flags)
    }

    /// As [`Self::load`], with `content` as the project's file, which errors call `name`.
    pub(crate) fn load_from(
        name: &str,
        file: &ProjectFile,
        content: &[u8],
        flags: Options,
    ) -> Result<Self> {
        Self::with_project(file, parse(name, content)?, flags)
    }

    fn with_project(file: &ProjectFile, project: Vec<Options>, flags: Options) -> Result<Self> {
        let folder = file.folder.clone();
        let mut layers =
            vec![Options { repairs: Some(3), apply: Some(false), folder, ..Options::default() }];
        let user = etcetera::choose_base_strategy()
            .ok()
            .map(|base| base.config_dir().join("planloom/config.toml"));
        if let Some(path) = user {
            layers.extend(read(&path)?);
        }
        layers.extend(project);
        layers.push(flags);
        Ok(Self(layers))
    }

    /// Whether the plan is to be driven in the background.
    pub(crate) fn detach(&self) -> bool {
        self.0.iter().rev().find_map(|layer| layer.detach).unwrap_or(false)
    }

    /// Whether the agent or model is to decide the steps.
    pub(crate) fn strategist(&self) -> bool {
        self.0.iter().rev().find_map(|layer| layer.strategist).unwrap_or(false)
    }

    /// The `[sessions]` tables. Each overrides those before it.
    pub(crate) fn sessions(&self) -> impl DoubleEndedIterator<Item = &sessions::SessionsTable> {
        self.0.iter().map(|layer| &layer.sessions)
    }

    /// The agent for sessions of this type, if one is set.
    pub(crate) fn agent_type(&self, name: &str) -> Option<Options> {
        self.sessions().rev().find_map(|table| table.types.get(name)).cloned().map(Into::into)
    }

    /// The files and folders to keep with the plan.
    pub(crate) fn context(&self) -> Vec<PathBuf> {
        self.0.iter().flat_map(|layer| layer.context.clone()).collect()
    }

    /// Sets what the layers set, and leaves the rest.
    pub(crate) fn apply(self, goal: &mut Goal, settings: &mut Settings) {
        let is_tested =
            settings.test.is_some() || self.0.iter().any(|layer| layer.gate.test.is_some());
        let mut test = settings.test.take().unwrap_or_default();
        let checks =
            self.0.iter().map(|layer| &layer.gate.checks).rfind(|checks| !checks.is_empty());
        // `--checks all` does not mean that each change must cover more lines.
        if checks.is_some_and(|checks| checks.contains(&TestCheck::ALL))
            && test.min_coverage_delta == TestSettings::default().min_coverage_delta
        {
            test.min_coverage_delta = 0;
        }
        let mut is_reviewed = settings.review.is_some();
        let mut review = settings.review.take().unwrap_or_default();
        for layer in self.0 {
            layer.review.apply(&mut is_reviewed, &mut review);
            layer.apply(goal, settings, &mut test);
        }
        if is_reviewed {
            settings.review = Some(review);
        }
        if is_tested {
            settings.test = Some(test);
        }
    }
}

/// A layer for each entry of the file at `path`, if there is one.
fn read(path: &Path) -> Result<Vec<Options>> {
    let name = path.display().to_string();
    match std::fs::read(path) {
        Ok(content) => parse(&name, &content),
        Err(cause) if cause.kind() == NotFound => Ok(Vec::new()),
        Err(cause) => Err(Error::validation(format!("{name}: {cause}"))),
    }
}

fn parse(name: &str, content: &[u8]) -> Result<Vec<Options>> {
    let fault = |cause: &dyn std::fmt::Display| Error::validation(format!("{name}: {cause}"));
    let text = decode_plan(content).map_err(|cause| fault(&cause).with_hint(hint_of(&cause)))?;
    let fault_at = |offset: usize, cause: &str| {
        let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        fault(&format_args!("line {line}: {cause}")).with_hint(
            "each setting has the name and the values of its flag: see `planloom run --help`",
        )
    };
    let entries: BTreeMap<Spanned<String>, Value> = toml::from_str(&text)
        .map_err(|cause| fault_at(cause.span().map_or(0, |span| span.start), cause.message()))?;
    let layer = |(key, value): (Spanned<String>, Value)| {
        as_flag(key.get_ref(), value).map_err(|cause| fault_at(key.span().start, &cause))
    };
    let mut entries = Vec::from_iter(entries);
    // A switch that is off must override what implies it in the same file, such as a `reviewer`.
    entries.sort_by_key(|(key, _)| ["review", "sandbox"].contains(&key.get_ref().as_str()));
    entries.into_iter().map(layer).collect()
}

fn as_flag(key: &str, value: Value) -> Result<Options, String> {
    if key == "agents" {
        return Ok(Options { agents: agents::AgentTables::read(value)?, ..Options::default() });
    }
    if key == "prompts" {
        return Ok(Options { prompts: prompts::PromptsTable::read(value)?, ..Options::default() });
    }
    if key == "sessions" {
        return Ok(Options {
            sessions: sessions::SessionsTable::read(value)?,
            ..Options::default()
        });
    }
    let parser = Options::augment_args(clap::Command::new("planloom"));
    let name = key.replace('_', "-");
    if !parser.get_arguments().any(|flag| flag.get_long() == Some(&name)) {
        return Err(format!("there is no setting {key:?}"));
    }
    let values = match value {
        // `price = [3, 15]`, as an agent's table writes it, is one flag and not two.
        Value::Array(pair) if name == "price" => {
            vec![Vec::from_iter(pair.iter().map(Value::to_string)).join(",").into()]
        }
        Value::Array(values) => values,
        value => vec![value],
    };
    let flags = values.iter().map(|value| match value {
        Value::String(text) => Ok(format!("--{name}={text}")),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Ok(format!("--{name}={value}")),
        _ => Err(format!("{key} cannot be a {}", value.type_str())),
    });
    let matches =
        parser.no_binary_name(true).try_get_matches_from(flags.collect::<Result<Vec<_>, _>>()?);
    matches
        .and_then(|matches| Options::from_arg_matches(&matches))
        .map_err(|usage| cause_of(&usage))
}

/// Reads `names` as the value of `--checks`.
pub(crate) fn read_checks(names: String) -> Result<Vec<&'static [TestCheck]>> {
    match as_flag("checks", Value::String(names)) {
        Ok(options) => Ok(options.gate.checks),
        Err(cause) => Err(Error::validation(cause).with_hint("planloom --help")),
    }
}

/// What clap found wrong, without its advice on usage.
pub(crate) fn cause_of(usage: &clap::Error) -> String {
    usage
        .to_string()
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_owned()
}

/// Where worktrees, prompts and logs live.
pub(crate) fn home() -> Result<PathBuf> {
    let given =
        std::env::var_os("PLANLOOM_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let usual = || Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("planloom"));
    let home = given.or_else(usual).ok_or_else(|| {
        Error::new(ErrorKind::Environment, "there is no home folder to keep worktrees in")
            .with_hint("set PLANLOOM_HOME")
    })?;
    std::path::absolute(&home).map_err(Error::io("find", &home))
}
