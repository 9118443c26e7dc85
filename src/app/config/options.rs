//! Every setting, as a flag, and what it sets.

use std::{path::PathBuf, time::Duration};

use super::{
    agents::AgentTables,
    prompts::PromptsTable,
    review::ReviewOptions,
    sandbox::SandboxOptions,
    sessions::{AgentType, SessionsTable},
    values::{Switch, add_new, checks, duration, invariant, named, price},
};
use crate::{
    AgentChoice, ApprovalPoint, Goal, Invariant, RetryFrom, RetryPolicy, Settings, TestCheck,
    TestSettings,
};

/// One layer of settings. What it leaves unset falls to the layer below.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct Options {
    /// Give each step that has no `shell:` line to this agent: claude, codex, gemini, or a preset of your own
    #[arg(long, value_name = "NAME", conflicts_with = "agent_cmd")]
    pub agent: Option<String>,
    /// The agent's model; with no agent, the model that planloom calls itself
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// This agent takes a step over on a rate limit or a lack of credit, and for its last retry (repeatable)
    #[arg(long, value_name = "NAME[:MODEL]")]
    pub fallback: Vec<AgentChoice>,
    /// Call the model on this OpenAI-compatible server
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Let the agent run commands like this, beside the test, setup and check commands (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub allow_command: Vec<String>,
    /// Run CMD, with the prompt on stdin, for each step that has no `shell:` line
    #[arg(long, value_name = "CMD")]
    pub agent_cmd: Option<String>,
    /// Have the agent or model decide the steps, taking the file as its goal
    #[arg(long, switch())]
    pub strategist: Option<bool>,
    /// Keep this file or folder with the plan, and name it in every prompt (repeatable)
    #[arg(long, value_name = "PATH")]
    pub context: Vec<PathBuf>,
    #[arg(skip)]
    pub agents: AgentTables,
    #[arg(skip)]
    pub prompts: PromptsTable,
    #[arg(skip)]
    pub sessions: SessionsTable,
    /// Wait, once agents have cost this many US dollars, before starting another
    #[arg(long, value_name = "USD")]
    pub budget: Option<f64>,
    /// US dollars for a million tokens read and written, for a model or agent that reports no cost
    #[arg(long, value_name = "IN,OUT", value_parser = price)]
    pub price: Option<[f64; 2]>,
    /// Stop an agent that has printed nothing for this long [default: 15m]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    pub silence: Option<Duration>,
    /// How long in all a step may wait for rate limits to reset [default: 6h]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    pub max_wait: Option<Duration>,
    /// How many steps may run side by side [default: 1]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<usize>,
    /// How many attempts may follow a step's first [default: 3]
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// The wait before the first retry, which doubles for each later one [default: 1s]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    pub retry_delay: Option<Duration>,
    /// What an agent's next attempt starts from: the `files` that it left, or `clean` [default: files]
    #[arg(long, value_name = "WHERE", value_parser = named::<RetryFrom>)]
    pub retry_from: Option<RetryFrom>,
    /// How long one attempt may take [default: 30m]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// A rule for every step, with any `check:` and `protect:` lines below it (repeatable)
    #[arg(long, value_name = "TEXT", value_parser = invariant)]
    pub invariant: Vec<Invariant>,
    /// A command that must succeed after every step
    #[arg(long, value_name = "CMD")]
    pub step_check: Option<String>,
    /// Do not run the repository's pre-commit hook on each step
    #[arg(long, switch())]
    pub no_verify: Option<bool>,
    /// Let files that match GLOB land, though they hold a known secret or are over 50 MB (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub allow_file: Vec<String>,
    /// The folder of the project's file, by its path from the top of the checkout.
    #[arg(skip)]
    pub folder: Option<String>,
    /// Wait for a person at some of: strategy, steps, apply
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = named::<ApprovalPoint>)]
    pub approve: Vec<ApprovalPoint>,
    /// Run CMD when the plan ends, errors or starts to wait
    #[arg(long, value_name = "CMD")]
    pub notify: Option<String>,
    /// Drive the plan in the background, past the end of this terminal
    #[arg(long, switch())]
    pub detach: Option<bool>,
    /// How many times the agent is asked to mend failing tests [default: 3]
    #[arg(long, value_name = "N")]
    pub repairs: Option<u32>,
    /// Do not try the tests on the base before the first agent call
    #[arg(long, switch())]
    pub no_preflight: Option<bool>,
    /// Land the plan once it has passed
    #[arg(long, switch())]
    pub apply: Option<bool>,
    /// Start from BRANCH and land on it, creating it if need be [default: the current branch]
    #[arg(long, value_name = "BRANCH")]
    pub into: Option<String>,
    /// Land one commit for the plan, not one for each step
    #[arg(long, switch())]
    pub squash: Option<bool>,
    /// Each commit's subject, with {title}, {step} and {plan}, as in 'feat: {title}' [default: the step's title]
    #[arg(long, value_name = "TEMPLATE")]
    pub commit_subject: Option<String>,
    /// Accept a plan that changed nothing
    #[arg(long, switch())]
    pub allow_empty: Option<bool>,
    /// Keep the steps' output and discard their changes
    #[arg(long, switch())]
    pub read_only: Option<bool>,
    #[command(flatten)]
    pub review: ReviewOptions,
    #[command(flatten)]
    pub gate: GateOptions,
}

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "The gate")]
pub(crate) struct GateOptions {
    /// Judge the finished tree with these tests
    #[arg(long, value_name = "CMD")]
    pub test: Option<String>,
    /// Ready each worktree with CMD before a step or the tests use it
    #[arg(long, value_name = "CMD")]
    pub setup: Option<String>,
    /// Keep the ignored caches that match GLOB between uses of a worktree (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub keep: Vec<String>,
    /// How long one run of the tests may take [default: 1h]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    pub test_timeout: Option<Duration>,
    /// `all`, or some of collect, tests, baseline, original_tests, reliability, coverage_delta, hollow_tests [default: the first four]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = checks)]
    pub checks: Vec<&'static [TestCheck]>,
    /// Read the JUnit reports that the command writes here
    #[arg(long, value_name = "GLOB")]
    pub junit: Option<String>,
    /// Take the exit code of a command that shows no tests as its result
    #[arg(long, switch())]
    pub trust_exit_code: Option<bool>,
    /// Excuse tests that fail at the base too
    #[arg(long, switch())]
    pub allow_known_failures: Option<bool>,
    /// Excuse tests that were deleted or skipped
    #[arg(long, switch())]
    pub allow_removed_tests: Option<bool>,
    /// Accept changes to the tests whose names match GLOB, with no approval (repeatable; '*' for all)
    #[arg(long, value_name = "GLOB")]
    pub allow_changed_tests: Vec<String>,
    /// How many times new and changed tests must pass [default: 5]
    #[arg(long, value_name = "N")]
    pub repeat: Option<u32>,
    /// A file or folder whose covered lines count (repeatable) [default: all but the tests]
    #[arg(long, value_name = "PATH")]
    pub source: Vec<String>,
    /// How many more lines must be covered [default: 1, or 0 with `--checks all`]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub min_coverage_delta: Option<i64>,
    /// Read the LCOV or Cobertura reports that the command writes here
    #[arg(long, value_name = "GLOB")]
    pub coverage_report: Option<String>,
    #[command(flatten)]
    pub sandbox: SandboxOptions,
}

impl Options {
    pub(super) fn apply(self, goal: &mut Goal, settings: &mut Settings, test: &mut TestSettings) {
        let retries = self.retries.unwrap_or(settings.retry.retries);
        settings.retry.retries = retries;
        set(&mut settings.retry, self.retry_delay.map(|first| RetryPolicy::new(retries, first)));
        set(goal, self.apply.map(|apply| if apply { Goal::Apply } else { Goal::Execute }));
        if self.agent.is_some() || self.agent_cmd.is_some() {
            settings.agent = self.agent;
            settings.agent_cmd = self.agent_cmd;
        }
        set(&mut settings.model, self.model.map(Some));
        set(&mut settings.fallbacks, given(self.fallback));
        set(&mut settings.base_url, self.base_url.map(Some));
        settings.allow_commands.retain(|pattern| !self.allow_command.contains(pattern));
        settings.allow_commands.extend(self.allow_command);
        self.agents.apply(settings);
        self.prompts.apply(&mut settings.prompts);
        set(&mut settings.budget, self.budget.map(Some));
        set(&mut settings.price, self.price.map(Some));
        set(&mut settings.silence, self.silence);
        set(&mut settings.max_wait, self.max_wait);
        set(&mut settings.step_check, self.step_check.map(Some));
        set(&mut settings.no_verify, self.no_verify);
        add_new(&mut settings.allow_files, &self.allow_file);
        set(&mut settings.folder, self.folder.map(Some));
        set(&mut settings.setup, self.gate.setup.clone().map(Some));
        add_new(&mut settings.keep, &self.gate.keep);
        self.gate.sandbox.clone().apply(&mut settings.sandbox);
        settings.approve.extend(self.approve);
        set(&mut settings.notify, self.notify.map(Some));
        set(&mut settings.retry_from, self.retry_from);
        set(&mut settings.jobs, self.jobs);
        set(&mut settings.timeout, self.timeout);
        set(&mut settings.repairs, self.repairs);
        set(&mut settings.preflight, self.no_preflight.map(|off| !off));
        settings.create_target |= self.into.is_some();
        set(&mut settings.target, self.into.map(Some));
        set(&mut settings.squash, self.squash);
        set(&mut settings.commit_subject, self.commit_subject.map(Some));
        set(&mut settings.allow_empty, self.allow_empty);
        set(&mut settings.read_only, self.read_only);
        add_new(&mut settings.invariants, &self.invariant);
        self.gate.apply(test, settings.folder.as_deref());
    }
}

impl GateOptions {
    /// Paths are given relative to the `folder` that commands run in, and stored relative to the checkout.
    fn apply(self, test: &mut TestSettings, folder: Option<&str>) {
        let from_top = |path: String| match folder {
            Some(folder) => format!("{folder}/{}", path.trim_start_matches("./")),
            None => path,
        };
        set(&mut test.command, self.test);
        set(&mut test.timeout, self.test_timeout);
        set(&mut test.checks, given(self.checks.concat()));
        set(&mut test.junit, self.junit.map(from_top).map(Some));
        set(&mut test.trust_exit_code, self.trust_exit_code);
        set(&mut test.allow_known_failures, self.allow_known_failures);
        set(&mut test.allow_removed_tests, self.allow_removed_tests);
        add_new(&mut test.allow_changed_tests, &self.allow_changed_tests);
        set(&mut test.repeat, self.repeat);
        set(&mut test.sources, given(self.source.into_iter().map(from_top).collect()));
        set(&mut test.min_coverage_delta, self.min_coverage_delta);
        set(&mut test.coverage_report, self.coverage_report.map(from_top).map(Some));
    }
}

impl From<AgentType> for Options {
    fn from(AgentType { agent, agent_cmd, model }: AgentType) -> Self {
        Self { agent, agent_cmd, model, ..Self::default() }
    }
}

impl From<GateOptions> for Options {
    fn from(gate: GateOptions) -> Self {
        Self { gate, ..Self::default() }
    }
}

fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

fn given<T>(list: Vec<T>) -> Option<Vec<T>> {
    if list.is_empty() { None } else { Some(list) }
}
