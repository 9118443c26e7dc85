//! Settings from flags and files. A file's keys are the flags' names.

use std::{
    io::ErrorKind::NotFound,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use etcetera::BaseStrategy;
use serde::Deserialize;

use crate::{
    domain::{
        decision::Invariant,
        error::{Error, ErrorKind, Result},
        record::{Goal, Settings},
        retry::RetryPolicy,
    },
    rules::import::decode,
};

/// One layer of settings. What it leaves unset falls to the layer below.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Options {
    /// Run CMD, with the prompt on stdin, for each step that has no `shell:` line
    #[arg(long, value_name = "CMD")]
    pub agent_cmd: Option<String>,
    /// How many steps may run side by side [default: 1]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<usize>,
    /// How many attempts may follow a step's first [default: 3]
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// The wait before the first retry, which doubles for each later one [default: 1s]
    #[arg(long, value_name = "DUR")]
    pub retry_delay: Option<Span>,
    /// How long one attempt may take [default: 30m]
    #[arg(long, value_name = "DUR")]
    pub timeout: Option<Span>,
    /// A rule that every step is told to keep (repeatable)
    #[arg(long, value_name = "TEXT")]
    pub invariant: Vec<String>,
    /// Land the plan once it has passed
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub apply: Option<bool>,
    /// Start from BRANCH and land on it, creating it if need be [default: the current branch]
    #[arg(long, value_name = "BRANCH")]
    pub into: Option<String>,
    /// Land one commit for the plan, not one for each step
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub squash: Option<bool>,
    /// Accept a plan that changed nothing
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub allow_empty: Option<bool>,
    /// Keep the steps' output and discard their changes
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub read_only: Option<bool>,
    /// Judge the finished tree with these tests
    #[arg(long, value_name = "CMD")]
    pub test: Option<String>,
    /// How long one run of the tests may take [default: 1h]
    #[arg(long, value_name = "DUR")]
    pub test_timeout: Option<Span>,
}

/// A duration, written as `30s`, `10m` or `2h`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Span(Duration);

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        humantime::parse_duration(text)
            .map(Self)
            .map_err(|_| "write a duration as 30s, 10m or 2h".to_owned())
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Layers of settings. Each overrides those before it.
pub(super) struct Layers(Vec<Options>);

impl From<Options> for Layers {
    fn from(flags: Options) -> Self {
        Self(vec![flags])
    }
}

impl Layers {
    /// The user's config, the project's `planloom.toml`, and then the flags.
    pub(super) fn load(project: &Path, flags: Options) -> Result<Self> {
        let user = etcetera::choose_base_strategy()
            .ok()
            .map(|base| base.config_dir().join("planloom/config.toml"));
        let files = user.into_iter().chain([project.join("planloom.toml")]);
        files.map(|path| read(&path)).chain([Ok(flags)]).collect::<Result<_>>().map(Self)
    }

    /// Sets what the layers set, and leaves the rest.
    pub(super) fn apply(self, goal: &mut Goal, settings: &mut Settings) {
        let is_tested = settings.test.is_some() || self.0.iter().any(|layer| layer.test.is_some());
        let mut test = settings.test.take().unwrap_or_default();
        for layer in self.0 {
            set(goal, layer.apply.map(|apply| if apply { Goal::Apply } else { Goal::Execute }));
            set(&mut settings.agent_cmd, layer.agent_cmd.map(Some));
            set(&mut settings.jobs, layer.jobs);
            set(&mut settings.retry.retries, layer.retries);
            let retries = settings.retry.retries;
            set(
                &mut settings.retry,
                layer.retry_delay.map(|Span(first)| RetryPolicy::new(retries, first)),
            );
            set(&mut settings.timeout, layer.timeout.map(|span| span.0));
            set(&mut settings.target, layer.into.map(Some));
            set(&mut settings.squash, layer.squash);
            set(&mut settings.allow_empty, layer.allow_empty);
            set(&mut settings.read_only, layer.read_only);
            set(&mut test.command, layer.test);
            set(&mut test.timeout, layer.test_timeout.map(|span| span.0));
            for rule in layer.invariant.into_iter().map(Invariant::new) {
                if !settings.invariants.contains(&rule) {
                    settings.invariants.push(rule);
                }
            }
        }
        settings.test = is_tested.then_some(test);
    }
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

fn read(path: &Path) -> Result<Options> {
    let fault =
        |cause: &dyn std::fmt::Display| Error::validation(format!("{}: {cause}", path.display()));
    let text = match std::fs::read(path) {
        Err(cause) if cause.kind() == NotFound => return Ok(Options::default()),
        read => decode(&read.map_err(|cause| fault(&cause))?)
            .map_err(|cause| fault(&cause).with_hint(cause.hint()))?,
    };
    toml::from_str(&text).map_err(|cause| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        fault(&format_args!(
            "line {}: {}",
            before.matches('\n').count() + 1,
            cause.message().replace("usize", "a number").replace("u32", "a number")
        ))
        .with_hint(
            "each setting has the name and the values of its flag: see `planloom run --help`",
        )
    })
}

/// Where worktrees, prompts and logs live.
pub(super) fn home() -> Result<PathBuf> {
    let given =
        std::env::var_os("PLANLOOM_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let usual = || Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("planloom"));
    let home = given.or_else(usual).ok_or_else(|| {
        Error::new(ErrorKind::Environment, "there is no home folder to keep worktrees in")
            .with_hint("set PLANLOOM_HOME")
    })?;
    std::path::absolute(&home).map_err(Error::io("find", &home))
}
