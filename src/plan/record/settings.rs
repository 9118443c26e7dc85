//! The rules that a plan runs by.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Component, Path, PathBuf},
    time::Duration,
};

use globset::Glob;
use serde::{Deserialize, Serialize};

use super::{
    AgentChoice, AgentPreset, ApprovalPoint, Prompts, ReviewSettings, SandboxSettings,
    TestSettings, commit_subject, test_settings::validate_globs,
};
use crate::plan::{
    decision::Invariant,
    error::{Error, Result},
    retry::RetryPolicy,
};

/// The rules that a plan runs by. They are frozen into it, so no step can change how it is judged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// How many steps may run side by side.
    pub jobs: usize,
    /// How failed attempts are retried.
    pub retry: RetryPolicy,
    /// What an agent's next attempt starts from.
    #[serde(skip_serializing_if = "RetryFrom::is_files")]
    pub retry_from: RetryFrom,
    /// What happens when a step has failed for good.
    #[serde(skip_serializing_if = "OnFailure::is_stop")]
    pub on_failure: OnFailure,
    /// How long one attempt may take.
    pub timeout: Duration,
    /// Where the plan waits for a person's approval. Points can be added later, and never removed.
    pub approve: BTreeSet<ApprovalPoint>,
    /// A command for the host to run when the plan ends, errors or starts to wait. The library does not run it.
    pub notify: Option<String>,
    /// Whether changes are discarded and only outputs kept.
    pub read_only: bool,
    /// Whether a plan that changed no file may go on to Apply.
    pub allow_empty: bool,
    /// Whether Apply lands one commit for the plan, not one for each step.
    pub squash: bool,
    /// A template for each commit's subject, with `{title}`, `{step}` and `{plan}`. Unset, it is the title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_subject: Option<String>,
    /// The branch that the plan starts from and lands on. Unset, it becomes the current one.
    pub target: Option<String>,
    /// Whether Apply creates that branch if it is missing. It never does if `target` was left unset.
    pub create_target: bool,
    /// The command that carries out each step that has no `shell:` line.
    pub agent_cmd: Option<String>,
    /// The preset of the agent program that carries out such steps, in place of a command.
    pub agent: Option<String>,
    /// Presets by name. Each stands in place of any built-in one.
    pub agents: BTreeMap<String, AgentPreset>,
    /// The agents that take a step over, in order: when its own is rate-limited or out of credit, and for its last retry.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<AgentChoice>,
    /// The project's own text for the prompts.
    #[serde(skip_serializing_if = "Prompts::is_empty")]
    pub prompts: Prompts,
    /// How long an agent that streams its events may print nothing.
    pub silence: Duration,
    /// How long in all a step may be postponed, as by a rate limit, before it waits for a person.
    pub max_wait: Duration,
    /// The cost in US dollars at which the plan waits, before it starts another step that has no `shell:` line.
    pub budget: Option<f64>,
    /// US dollars for a million tokens read and a million written, for a model or agent that reports no cost.
    pub price: Option<[f64; 2]>,
    /// The agent's model. With no agent, the model that planloom itself gives the step and its tools.
    pub model: Option<String>,
    /// The server that planloom calls that model on, in place of its provider's.
    pub base_url: Option<String>,
    /// Patterns of the commands that an agent or a model may run, beside the test, setup and check commands.
    pub allow_commands: Vec<String>,
    /// Whether commands are confined, and how.
    #[serde(skip_serializing_if = "SandboxSettings::is_unset")]
    pub sandbox: SandboxSettings,
    /// A command that readies a workspace before each use, for a step or for the gate.
    pub setup: Option<String>,
    /// Globs of ignored caches that stay in a workspace between uses, as cargo's `target` does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<String>,
    /// The folder that commands run in, by its path from the top of the files. Unset, it is the top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Globs of the files that may land though they hold a known secret, or are over 50 MB.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_files: Vec<String>,
    /// Whether the repository's pre-commit hook is skipped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_verify: bool,
    /// A command that must succeed after every step.
    pub step_check: Option<String>,
    /// Rules that bind every step, beside those in the plan's text. Adding one runs every step again.
    pub invariants: Vec<Invariant>,
    /// How many times the actor is given a step to mend what the gate found.
    pub repairs: u32,
    /// Who reviews the agents' changes, if anybody does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<ReviewSettings>,
    /// Whether the gate tries the base before the first step that has no `shell:` line.
    pub preflight: bool,
    /// The tests that judge the finished tree.
    pub test: Option<TestSettings>,
}

/// What a plan does when one of its steps has failed for good.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnFailure {
    /// The steps that do not need it carry on. Then the plan is errored, and can be run again.
    #[default]
    Stop,
    /// The running steps are stopped, and the plan is [undone](crate::Engine::undo).
    Undo,
}

impl OnFailure {
    fn is_stop(&self) -> bool {
        *self == Self::Stop
    }
}

/// What an agent's next attempt at a step starts from. Any other step always starts clean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RetryFrom {
    /// The files that it left, unless the agent itself failed, or this is the last of several retries.
    #[default]
    Files,
    /// The step's input.
    Clean,
}

impl RetryFrom {
    fn is_files(&self) -> bool {
        *self == Self::Files
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            jobs: 1,
            retry: RetryPolicy::default(),
            retry_from: RetryFrom::Files,
            on_failure: OnFailure::Stop,
            timeout: Duration::from_secs(30 * 60),
            approve: BTreeSet::new(),
            notify: None,
            read_only: false,
            allow_empty: false,
            squash: false,
            commit_subject: None,
            target: None,
            create_target: true,
            agent_cmd: None,
            agent: None,
            agents: BTreeMap::new(),
            fallbacks: Vec::new(),
            prompts: Prompts::default(),
            silence: Duration::from_secs(15 * 60),
            max_wait: Duration::from_secs(6 * 60 * 60),
            budget: None,
            price: None,
            model: None,
            base_url: None,
            allow_commands: Vec::new(),
            sandbox: SandboxSettings::default(),
            setup: None,
            keep: Vec::new(),
            folder: None,
            allow_files: Vec::new(),
            no_verify: false,
            step_check: None,
            invariants: Vec::new(),
            repairs: 0,
            review: None,
            preflight: true,
            test: None,
        }
    }
}

impl Settings {
    pub(crate) fn validate(&self) -> Result<()> {
        let mut dollars = self.budget.iter().chain(self.price.iter().flatten());
        let dollars_are_valid = dollars.all(|usd| usd.is_finite() && *usd >= 0.0);
        let agent_cmd_is_blank =
            self.agent_cmd.as_ref().is_some_and(|command| command.trim().is_empty());
        let base_url = self.base_url.as_deref();
        let url_may_hold_secret = base_url.is_some_and(|url| url.contains(['@', '?', '#']));
        let url_is_http =
            base_url.is_none_or(|url| url.starts_with("http://") || url.starts_with("https://"));
        let folder = Path::new(self.folder.as_deref().unwrap_or_default());
        let folder_stays_inside =
            folder.components().all(|part| matches!(part, Component::Normal(_)));
        Error::require_all([
            (self.jobs > 0, "jobs must be at least 1"),
            (!self.timeout.is_zero(), "timeout must be longer than zero"),
            (!self.silence.is_zero(), "silence must be longer than zero"),
            (dollars_are_valid, "a budget or a price must be a number of dollars, from 0 up"),
            (!agent_cmd_is_blank, "the agent command is empty"),
            (
                !url_may_hold_secret,
                "the base URL is stored, so it may hold no user, password or query: give a key as OPENAI_API_KEY",
            ),
            (url_is_http, "the base URL must start with http:// or https://"),
            (folder_stays_inside, "the folder must be a relative path with no `..`"),
        ])?;
        validate_globs("a file to allow", &self.allow_files)?;
        validate_globs("a cache to keep", &self.keep)?;
        self.sandbox.validate()?;
        if let Some(template) = &self.commit_subject {
            commit_subject::validate(template)?;
        }
        for invariant in &self.invariants {
            invariant.validate()?;
        }
        if let Some(test) = &self.test {
            test.validate()?;
        }
        if let Some(review) = &self.review {
            review.validate()?;
        }
        Ok(())
    }

    /// These settings, with the reviewer in the place of the plan's agent. A reviewer has no fallback.
    pub(crate) fn for_reviewer(&self) -> Self {
        let mut settings = self.clone();
        settings.fallbacks.clear();
        let Some(ReviewSettings { agent, model, command, .. }) = self.review.clone() else {
            return settings;
        };
        if agent.is_some() || command.is_some() {
            settings.agent = agent;
            settings.agent_cmd = command;
            settings.model = model;
        } else if model.is_some() {
            settings.model = model;
        }
        settings
    }

    /// The plan's model, if `agent` is the plan's agent. It would mean nothing to another.
    pub(crate) fn model_of(&self, agent: &str) -> Option<&String> {
        if self.agent.as_deref() == Some(agent) { self.model.as_ref() } else { None }
    }

    /// The folder that commands run in, in a workspace at `root`.
    pub(crate) fn folder_in(&self, root: &Path) -> PathBuf {
        self.folder.as_ref().map_or_else(|| root.to_owned(), |folder| root.join(folder))
    }

    /// `path` as it is named from the folder that commands run in, if it is below that.
    pub(crate) fn within_folder<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(self.folder.as_deref()?)?.strip_prefix('/')
    }

    /// Whether a glob allows the file at `path`, by its own name or a folder's.
    pub(crate) fn allows_file(&self, path: &str) -> bool {
        let names = [path].into_iter().chain(self.within_folder(path));
        let names: Vec<_> = names.flat_map(|name| Path::new(name).ancestors()).collect();
        let globs = self.allow_files.iter().map(|it| it.trim_start_matches("./").trim_matches('/'));
        let mut globs = globs.filter_map(|glob| Some(Glob::new(glob).ok()?.compile_matcher()));
        globs.any(|glob| names.iter().any(|name| glob.is_match(name)))
    }

    /// The commands that these settings would run.
    pub(crate) fn commands(&self) -> impl Iterator<Item = &String> {
        [&self.agent_cmd, &self.agent, &self.setup, &self.step_check, &self.sandbox.command]
            .into_iter()
            .flatten()
            .chain(self.review.iter().flat_map(|review| review.agent.iter().chain(&review.command)))
            .chain(self.fallbacks.iter().flat_map(|fallback| &fallback.agent))
            .chain(self.test.as_ref().map(|test| &test.command))
    }
}
