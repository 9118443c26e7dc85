//! The commands and their arguments.

use std::{ffi::OsString, path::PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{issues::IssuesCommand, sessions::SessionCommand};
use crate::{
    State,
    app::{
        STORE_VARIABLE,
        config::{GateOptions, Options, named},
        plans::{PlanFile, WorkerOptions},
        pull_request::PullRequestOptions,
    },
};

const STATES: [&str; 9] = [
    "queued",
    "processing",
    "waiting",
    "sleeping",
    "errored",
    "complete",
    "applied",
    "cancelled",
    "undone",
];

/// Takes a written plan through Strategize, Execute and Apply, on a durable record.
#[derive(Debug, clap::Parser)]
#[command(name = "planloom", version, args_override_self = true)]
pub(super) struct Cli {
    /// Act as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Everywhere")]
    pub dirs: Vec<OsString>,
    /// Print one JSON document on stdout
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
    /// Where plans are kept: a file, or a postgres:// URL [default: planloom/state.db in the git directory]
    #[arg(
        long,
        global = true,
        env = STORE_VARIABLE,
        hide_env_values = true,
        value_name = "PATH|URL",
        help_heading = "Everywhere"
    )]
    pub store: Option<OsString>,
    #[command(subcommand)]
    pub command: Command,
}

// `--help` lists these in order, under the headings in `help.rs`.
#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Make a small git project and run a real plan on it
    #[command(after_help = "Example: planloom demo tally")]
    Demo {
        /// A new or empty folder [default: a temporary one]
        dir: Option<PathBuf>,
    },
    /// Write a planloom.toml, with the project's test command
    Init,
    /// Check git, the store, the settings, the agent and the tests
    Doctor {
        #[command(flatten)]
        options: Options,
    },
    /// Show how a plan file is read
    #[command(after_help = "Example: planloom parse plan.md")]
    Parse(PlanFile),
    /// Create a plan, carry out its steps and judge them
    #[command(
        after_help = "Example: planloom run plan.md --agent claude --test 'cargo test' --jobs 2"
    )]
    Run {
        #[command(flatten)]
        file: PlanFile,
        #[command(flatten)]
        options: Options,
    },
    /// Carry an unfinished plan on, with any settings changed
    #[command(after_help = "Example: planloom resume last --timeout 1h")]
    Resume {
        plan: String,
        #[arg(long, hide = true)]
        tag: Option<String>,
        /// First move the plan to its target's tip, and run again only the steps that conflict there
        #[arg(long)]
        rebase: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Land a plan on its branch
    #[command(after_help = "Example: planloom apply last --into review")]
    Apply {
        plan: String,
        /// Land it on BRANCH instead, creating that if need be
        #[arg(long, value_name = "BRANCH")]
        into: Option<String>,
    },
    /// Push a plan to a branch, and open or update its pull request
    #[command(after_help = "Example: planloom pr last --draft")]
    Pr {
        plan: String,
        #[command(flatten)]
        options: PullRequestOptions,
    },
    /// Judge the working tree, uncommitted changes too, with no plan
    #[command(after_help = "Example: planloom gate --test pytest --base main")]
    Gate {
        /// What to compare it with
        #[arg(long, value_name = "REF", default_value = "HEAD")]
        base: String,
        #[command(flatten)]
        options: GateOptions,
    },
    /// Create a plan, and run nothing yet
    New {
        #[command(flatten)]
        file: PlanFile,
        #[command(flatten)]
        options: Options,
    },
    /// Decide a new plan's steps
    Strategize { plan: String },
    /// Carry out a plan's steps and judge them
    Execute { plan: String },
    /// List the plans, newest first
    #[command(after_help = "Example: planloom list --state waiting")]
    List {
        /// Only those in this state
        #[arg(long, value_parser = PossibleValuesParser::new(STATES).try_map(|it| named::<State>(&it)))]
        state: Option<State>,
        /// At most this many
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<usize>,
        /// Only those older than this one: the last of the previous page
        #[arg(long, value_name = "PLAN")]
        before: Option<String>,
    },
    /// Show where a plan and its steps stand
    #[command(after_help = "Example: planloom status last --json")]
    Status { plan: String },
    /// Show the live progress of a plan that another process runs
    Watch { plan: String },
    /// Write the page to read in the morning, in Markdown
    #[command(after_help = "Example: planloom report last > report.md")]
    Report { plan: String },
    /// Draw a plan's decisions
    Tree {
        plan: String,
        /// How to draw them
        #[arg(long, value_enum, default_value = "text")]
        format: TreeFormat,
    },
    /// Tell why a step exists, how it went, and what depends on it
    Explain { plan: String, step: String },
    /// Print the prompt that a step would get now, and run nothing
    #[command(after_help = "Example: planloom prompt last 3")]
    Prompt { plan: String, step: String },
    /// Show what happened to a plan, or what one step printed
    #[command(after_help = "Example: planloom log last 3 --follow")]
    Log {
        plan: String,
        step: Option<String>,
        /// Go on showing it for as long as the plan runs
        #[arg(long, short)]
        follow: bool,
        /// Show an agent's events as it printed them, in JSON
        #[arg(long)]
        raw: bool,
    },
    /// Print the changes of a plan, or of one step, as a patch
    #[command(after_help = "Example: planloom diff last 3")]
    Diff {
        plan: String,
        step: Option<String>,
        /// That of this attempt, which may have been superseded
        #[arg(long, value_name = "N", requires = "step")]
        attempt: Option<u32>,
        /// Only the changes to tests and test settings
        #[arg(long)]
        tests: bool,
        /// Only each file's name, and how many lines it gains and loses
        #[arg(long)]
        stat: bool,
    },
    /// Watch and steer plans in a browser
    #[command(after_help = "Example: planloom serve --port 8080")]
    Serve {
        /// The port on 127.0.0.1; 0 picks a free one
        #[arg(long, value_name = "N", default_value_t = 0)]
        port: u16,
    },
    /// Approve what a plan waits with
    #[command(after_help = "Example: planloom approve last")]
    Approve {
        plan: String,
        /// Only if it is still this, from `approval.subject` in the plan's JSON
        #[arg(long, value_name = "DIGEST")]
        subject: Option<String>,
    },
    /// Turn down what a plan waits with
    Reject {
        plan: String,
        /// The reason, which a rejected step is told
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
        /// Only if it is still this, from `approval.subject` in the plan's JSON
        #[arg(long, value_name = "DIGEST")]
        subject: Option<String>,
    },
    /// Send a plan the signal that a step waits for
    #[command(
        after_help = "Example: planloom signal last deployed '{\"version\": 7}' --key run-81"
    )]
    Signal {
        plan: String,
        /// The signal's name, as in the step's `wait-for:` line
        #[arg(value_name = "NAME")]
        signal: String,
        /// Its value, which the step finds in $PLANLOOM_SIGNAL [default: null]
        #[arg(value_name = "JSON", allow_negative_numbers = true)]
        value: Option<String>,
        /// Names this delivery, so that sending it again changes nothing
        #[arg(long, value_name = "KEY")]
        key: Option<String>,
    },
    /// Run one step again another way, and keep the rest
    #[command(after_help = "Example: planloom correct last 3 --with 'use argon2, not bcrypt'")]
    Correct {
        plan: String,
        step: String,
        /// What its agent is told
        #[arg(
            long,
            value_name = "TEXT",
            allow_hyphen_values = true,
            required_unless_present = "shell"
        )]
        with: Option<String>,
        /// Its command from now on
        #[arg(long, value_name = "CMD")]
        shell: Option<String>,
        #[command(flatten)]
        flags: CorrectionFlags,
    },
    /// Take an edited plan file, and keep the steps that are unchanged
    #[command(after_help = "Example: planloom revise last plan.md --dry-run")]
    Revise {
        plan: String,
        #[command(flatten)]
        file: PlanFile,
        #[command(flatten)]
        flags: CorrectionFlags,
    },
    /// Drop a step from a plan
    Skip { plan: String, step: String },
    /// Print the path of a worktree with a plan's or a step's result
    Checkout { plan: String, step: Option<String> },
    /// Record the edits made in that worktree, and judge the plan again
    Amend { plan: String, step: Option<String> },
    /// Let a plan's running attempts finish, and start no more
    Pause {
        plan: String,
        /// Stop those attempts too; an agent goes on from its files later
        #[arg(long)]
        now: bool,
    },
    /// Stop a plan for good
    Cancel { plan: String },
    /// Undo an applied plan, with a new commit on its branch
    #[command(after_help = "Example: planloom rollback last")]
    Rollback { plan: String },
    /// Agents in tmux, which can delegate to others
    #[command(after_help = "Example: planloom sessions new lead --agent claude")]
    #[command(subcommand)]
    Sessions(SessionCommand),
    /// Be an MCP server, on stdio
    Mcp,
    /// Make plans of GitHub issues, and keep them going
    #[command(
        after_help = "Example: planloom issues sync --repo acme/shop --label agent --agent claude"
    )]
    #[command(subcommand)]
    Issues(IssuesCommand),
    /// Drive this repository's queued and orphaned plans
    #[command(after_help = "Example: planloom worker --drain")]
    Worker(WorkerOptions),
    /// Remove what finished plans left, and idle worktrees
    Gc,
    /// Delete a plan that has ended, with its record
    Purge { plan: String },
    /// Print the completion script for a shell
    #[command(
        after_help = "Example: planloom completions fish > ~/.config/fish/completions/planloom.fish"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example: planloom man | man -l -")]
    Man,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(super) enum TreeFormat {
    Text,
    Mermaid,
}

#[derive(Debug, clap::Args)]
pub(super) struct CorrectionFlags {
    /// Show what would run and what that cost last time, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Run each step whose input changes again, and replay none
    #[arg(long)]
    pub rerun_all: bool,
    /// Only record it, so that one `resume` can carry out several corrections
    #[arg(long, conflicts_with_all = ["dry_run", "detach"])]
    pub no_run: bool,
    /// Run what it affects in the background
    #[arg(long, conflicts_with = "dry_run")]
    pub detach: bool,
}
