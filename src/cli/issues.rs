//! `issues sync` and `issues restart`.

use std::{collections::HashMap, fs::File};

use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::place::Place;
use crate::{
    app::{
        config::{Layers, Options},
        console::note,
        issues::{
            Issues,
            rules::{
                Issue, IssueCache, IssueId, RepoName, RestartAction, RestartChoice, RestartRules,
                read_issue,
            },
            tracker::GitHub,
        },
        notebook::Notebook,
        site::{Draft, appended},
        wire,
    },
    plan::{
        error::{Error, ErrorKind, Result},
        format::Format,
        id::PlanId,
        text::excerpt,
    },
};

#[derive(Debug, clap::Subcommand)]
pub(super) enum IssuesCommand {
    /// Create a plan for each open issue with a label, and run nothing yet
    Sync(Box<SyncArgs>),
    /// Start or carry on, in the background, the issues' plans that nobody is driving
    Restart(RestartArgs),
}

#[derive(Debug, clap::Args)]
pub(super) struct SyncArgs {
    /// A repository on GitHub (repeatable)
    #[arg(long = "repo", value_name = "OWNER/NAME", required = true)]
    repos: Vec<RepoName>,
    /// The label that asks for a plan
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    label: String,
    /// List every open issue again, not only what has changed
    #[arg(long)]
    refresh: bool,
    /// Read each new issue in this format, even if that is doubtful; `task` makes it one step
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, clap::Args)]
pub(super) struct RestartArgs {
    /// Show what would be done and why, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// List every open issue again, not only what has changed
    #[arg(long)]
    refresh: bool,
    /// How many issues' plans may run at once, counting those that already do
    #[arg(long, value_name = "N", default_value_t = RestartRules::default().cap)]
    cap: usize,
    /// Try errored plans again too
    #[arg(long)]
    errored: bool,
}

/// One row for each session, and the failures, none of which stops the rest.
#[derive(Default)]
struct Answer {
    sessions: Vec<Value>,
    lines: Vec<String>,
    faults: Vec<Error>,
}

impl Answer {
    fn add(&mut self, id: &IssueId, plan: PlanId, mut fields: Value, words: &str) {
        (fields["repo"], fields["issue"]) = (json!(id.repo), json!(id.number));
        fields["plan"] = json!(plan);
        self.sessions.push(fields);
        self.lines.push(format!("{id}  {}  {words}", plan.short()));
    }

    fn fail(&mut self, id: &IssueId, fault: &Error) {
        self.faults
            .push(Error::new(fault.kind(), format!("{id}: {fault}")).with_hint(fault.hint()));
    }
}

impl Place<'_> {
    pub(super) async fn issues(&self, command: IssuesCommand) -> Result<()> {
        let _turn = self.wait_for_turn()?;
        let issues = Issues::new(self.engine.clone(), GitHub);
        let Answer { sessions, lines, faults } = match command {
            IssuesCommand::Sync(args) => self.sync(&issues, *args).await?,
            IssuesCommand::Restart(args) => self.restart(&issues, args).await?,
        };
        let mut faults = faults.into_iter();
        let first = faults.next();
        let document = wire::with_error(json!({ "sessions": sessions }), first.as_ref());
        self.console.answer(|| document, || lines);
        faults.for_each(|fault| note(format!("error: {fault}")));
        first.map_or(Ok(()), Err)
    }

    /// These commands run one at a time, or two restarts would each fill the cap.
    fn wait_for_turn(&self) -> Result<File> {
        let path = self.repository()?.common_dir().join("planloom/issues.lock");
        let file = appended(&path)?;
        file.lock().map_err(Error::io("lock", &path))?;
        Ok(file)
    }

    async fn refreshed(
        &self,
        issues: &Issues,
        repos: Option<&[RepoName]>,
        force: bool,
    ) -> Result<IssueCache> {
        let notebook = Notebook::of(self.repository()?)?;
        let mut cache = notebook.issue_cache().await?;
        issues.refresh(&mut cache, repos, force).await?;
        notebook.keep_issue_cache(&cache).await?;
        Ok(cache)
    }

    async fn sync(&self, issues: &Issues, args: SyncArgs) -> Result<Answer> {
        let SyncArgs { repos, label, refresh, format, options } = args;
        let layers = self.layers(options)?;
        let cache = self.refreshed(issues, Some(&repos), refresh).await?;
        let planned: HashMap<_, _> =
            issues.sessions().await?.into_iter().map(|it| (it.issue, it.plan)).collect();
        let mut answer = Answer::default();
        for (repo, cache) in cache.0.iter().filter(|(repo, _)| repos.contains(repo)) {
            if let Some(why) = cache.staleness(Timestamp::now()) {
                let error = Error::new(ErrorKind::Environment, format!("{repo}: {why}"));
                let hint = format!("sync again once `gh api repos/{repo}/issues` answers");
                answer.faults.push(error.with_hint(hint));
                continue;
            }
            for (number, issue) in cache.open_with(&label) {
                let id = IssueId::new(repo.clone(), number);
                let found = match planned.get(&id) {
                    Some(plan) => Ok((*plan, false)),
                    None => {
                        self.plan_for(&id, issue, format, layers.clone()).await.map(|it| (it, true))
                    }
                };
                match found {
                    Ok((plan, created)) => {
                        let age = if created { "created" } else { "exists " };
                        let fields = json!({ "title": issue.title, "created": created });
                        answer.add(&id, plan, fields, &format!("{age}  {}", excerpt(&issue.title)));
                    }
                    Err(fault) => answer.fail(&id, &fault),
                }
            }
        }
        if answer.faults.is_empty() {
            answer.lines.push(if answer.sessions.is_empty() {
                format!("No open issue has the label {label:?}")
            } else {
                format!("Next: {}", self.command("issues restart"))
            });
        }
        Ok(answer)
    }

    async fn plan_for(
        &self,
        id: &IssueId,
        issue: &Issue,
        format: Option<Format>,
        layers: Layers,
    ) -> Result<PlanId> {
        let (mut spec, read) = read_issue(id, issue, format)?;
        if !layers.strategist() {
            read.refuse_doubts().map_err(|error| {
                error.with_hint(format!(
                    "mend the issue, pass --format {} to take it as shown, or --strategist to have the agent turn it into steps",
                    read.format
                ))
            })?;
        }
        read.warnings.iter().for_each(|warning| note(format!("warning: {id}: {warning}")));
        spec.steps.take_if(|_| layers.strategist());
        Ok(self.create(Draft { spec, read, file: None, reserved: false }, layers).await?.id())
    }

    async fn restart(&self, issues: &Issues, args: RestartArgs) -> Result<Answer> {
        let RestartArgs { dry_run, refresh, cap, errored } = args;
        let cache = self.refreshed(issues, None, refresh).await?;
        let choices = issues.choose(Some(&cache), RestartRules { cap, errored }).await?;
        let mut answer = Answer::default();
        for RestartChoice { session, mut action, mut reason } in choices {
            if action == RestartAction::Restart
                && !dry_run
                && let Err(fault) = self.hand_over(session.plan).await
            {
                (action, reason) = (RestartAction::Keep, format!("it did not start: {fault}"));
                answer.fail(&session.issue, &fault);
            }
            let (fields, words) =
                (json!({ "action": action, "reason": reason }), format!("{action:7}  {reason}"));
            answer.add(&session.issue, session.plan, fields, &words);
        }
        if answer.sessions.is_empty() {
            let sync = self.command("issues sync --repo OWNER/NAME --label LABEL");
            answer.lines.push(format!("No issue has a plan yet. Next: {sync}"));
        }
        Ok(answer)
    }
}
