//! Making plans of issues, and keeping those plans going.

use std::{collections::HashMap, fs::File};

use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    Issues,
    rules::{
        Issue, IssueCache, IssueId, RepoName, RestartAction, RestartChoice, RestartRules,
        read_issue,
    },
    tracker::GitHub,
};
use crate::{
    Error, ErrorKind, Format, PlanId, Result,
    app::{
        App,
        config::{Layers, Options},
        database::LocalDatabase,
        notes::note,
        plans::Until,
        plans::{PlanDraft, appended},
        remedy::hint_of,
    },
};

#[derive(Debug, clap::Args)]
pub(crate) struct SyncOptions {
    /// A repository on GitHub (repeatable)
    #[arg(long = "repo", value_name = "OWNER/NAME", required = true)]
    repos: Vec<RepoName>,
    /// The label that asks for a plan
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub label: String,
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
pub(crate) struct RestartOptions {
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

/// What happened to each issue, and the failures, none of which stops the rest.
pub(crate) struct IssueResults<T> {
    pub rows: Vec<IssueRow<T>>,
    pub errors: Vec<Error>,
}

pub(crate) struct IssueRow<T> {
    pub issue: IssueId,
    pub plan: PlanId,
    pub outcome: T,
}

#[derive(Serialize)]
pub(crate) struct Synced {
    pub title: String,
    /// Whether the plan is new.
    pub created: bool,
}

#[derive(Serialize)]
pub(crate) struct Restarted {
    pub action: RestartAction,
    pub reason: String,
}

impl App {
    /// Creates a plan for each open issue that has the label and no plan yet.
    pub(crate) async fn sync_issues(&self, options: SyncOptions) -> Result<IssueResults<Synced>> {
        let SyncOptions { repos, label, refresh, format, options } = options;
        let _lock = self.lock_issues()?;
        let issues = Issues::new(self.engine.clone(), GitHub);
        let layers = self.layers(options)?;
        let cache = self.refresh_cache(&issues, Some(&repos), refresh).await?;
        let planned: HashMap<_, _> =
            issues.plans().await?.into_iter().map(|it| (it.issue, it.plan)).collect();
        let mut rows = Vec::new();
        let mut errors = Vec::new();
        for (repo, cache) in cache.0.iter().filter(|(repo, _)| repos.contains(repo)) {
            if let Some(why) = cache.staleness(Timestamp::now()) {
                let error = Error::new(ErrorKind::Environment, format!("{repo}: {why}"));
                let hint = format!("sync again once `gh api repos/{repo}/issues` answers");
                errors.push(error.with_hint(hint));
                continue;
            }
            for (number, issue) in cache.open_with(&label) {
                let id = IssueId::new(repo.clone(), number);
                let existing = planned.get(&id).copied();
                let plan = match existing {
                    Some(plan) => Ok(plan),
                    None => self.plan_for(&id, issue, format, layers.clone()).await,
                };
                let outcome = Synced { title: issue.title.clone(), created: existing.is_none() };
                match plan {
                    Ok(plan) => rows.push(IssueRow { issue: id, plan, outcome }),
                    Err(error) => errors.push(about_issue(&id, &error)),
                }
            }
        }
        Ok(IssueResults { rows, errors })
    }

    /// Starts or carries on, in the background, the issues' plans that nobody is driving.
    pub(crate) async fn restart_issues(
        &self,
        options: RestartOptions,
    ) -> Result<IssueResults<Restarted>> {
        let RestartOptions { dry_run, refresh, cap, errored } = options;
        let _lock = self.lock_issues()?;
        let issues = Issues::new(self.engine.clone(), GitHub);
        let cache = self.refresh_cache(&issues, None, refresh).await?;
        let choices = issues.choose(Some(&cache), RestartRules { cap, errored }).await?;
        let mut rows = Vec::new();
        let mut errors = Vec::new();
        for RestartChoice { issue_plan, action, reason } in choices {
            let mut outcome = Restarted { action, reason };
            if action == RestartAction::Restart
                && !dry_run
                && let Err(error) = self.resume_detached(issue_plan.plan, Until::Goal).await
            {
                outcome.action = RestartAction::Keep;
                outcome.reason = format!("it did not start: {error}");
                errors.push(about_issue(&issue_plan.issue, &error));
            }
            rows.push(IssueRow { issue: issue_plan.issue, plan: issue_plan.plan, outcome });
        }
        Ok(IssueResults { rows, errors })
    }

    /// These use cases run one at a time, or two restarts would each fill the cap.
    fn lock_issues(&self) -> Result<File> {
        let path = self.repository()?.common_dir().join("planloom/issues.lock");
        let file = appended(&path)?;
        file.lock().map_err(Error::io("lock", &path))?;
        Ok(file)
    }

    async fn refresh_cache(
        &self,
        issues: &Issues,
        repos: Option<&[RepoName]>,
        force: bool,
    ) -> Result<IssueCache> {
        let database = LocalDatabase::of(self.repository()?)?;
        let mut cache = database.issue_cache().await?;
        issues.refresh(&mut cache, repos, force).await?;
        database.keep_issue_cache(&cache).await?;
        Ok(cache)
    }

    async fn plan_for(
        &self,
        id: &IssueId,
        issue: &Issue,
        format: Option<Format>,
        layers: Layers,
    ) -> Result<PlanId> {
        let (mut spec, imported) = read_issue(id, issue, format)?;
        if !layers.strategist() {
            imported.refuse_doubts().map_err(|error| {
                error.with_hint(format!(
                    "mend the issue, pass --format {} to take it as shown, or --strategist to have the agent turn it into steps",
                    imported.format
                ))
            })?;
        }
        imported.warnings.iter().for_each(|warning| note(format!("warning: {id}: {warning}")));
        if layers.strategist() {
            spec.steps = None;
        }
        let draft = PlanDraft { spec, imported, file: None, reserved: false };
        Ok(self.record_plan(draft, layers).await?.id())
    }
}

fn about_issue(id: &IssueId, error: &Error) -> Error {
    Error::new(error.kind(), format!("{id}: {error}")).with_hint(hint_of(error))
}
