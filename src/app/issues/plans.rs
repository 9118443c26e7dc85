//! An engine's plans that belong to issues.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{
    refresh::refresh,
    rules::{
        IssueCache, IssueId, IssuePlan, RepoName, RestartChoice, RestartRules, choose_restarts,
    },
    tracker::Tracker,
};
use crate::{Engine, Filter, PlanRow, Result};

/// An engine's plans that belong to issues, and the tracker that those are on.
///
/// ```
/// use planloom::*;
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let engine = Engine::builder(MemoryStore::default()).actor("dry-run", ExecuteStubActor).build();
/// let issue = IssueId::new("acme/shop".parse()?, 7);
/// let mut spec = PlanSpec::from_text("dry-run", "- Mend the till");
/// spec.idempotency_key = Some(issue.key());
/// engine.create(spec).await?;
///
/// let mut cache = IssueCache::default();
/// cache.insert(issue.clone(), Issue::new(IssueState::Closed));
///
/// // The cache is passed in, so GitHub is not asked.
/// let issues = Issues::new(engine, GitHub::default());
/// let choices = issues.choose(Some(&cache), RestartRules::default()).await?;
/// assert_eq!((choices[0].issue(), choices[0].action), (&issue, RestartAction::Skip));
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Issues {
    engine: Engine,
    tracker: Arc<dyn Tracker>,
}

impl Issues {
    /// The plans of `engine` that have an [issue's key](IssueId::key).
    pub fn new(engine: Engine, tracker: impl Tracker + 'static) -> Self {
        Self { engine, tracker: Arc::new(tracker) }
    }

    /// Each issue that has a plan, the oldest plan first.
    pub(crate) async fn plans(&self) -> Result<Vec<IssuePlan>> {
        let rows = self.engine.list(&Filter::default()).await?;
        let now = self.now();
        let issue_plan = |row: &PlanRow| {
            Some(IssuePlan {
                issue: IssueId::from_key(row.key.as_ref()?)?,
                plan: row.id,
                state: row.standing.state,
                is_driven: row.is_driven(now),
                is_interrupted: row.is_interrupted(now),
                is_due: row.standing.due.is_some(),
            })
        };
        Ok(rows.iter().rev().filter_map(issue_plan).collect())
    }

    /// Brings `cache` up to date for `repos`, or else for every repository that has an issue with a plan.
    ///
    /// Each is listed once: in full if `force` is set or a day has passed, and otherwise for what has
    /// changed. The tracker's failures are no error here. They are noted in the cache, as its being stale.
    pub async fn refresh(
        &self,
        cache: &mut IssueCache,
        repos: Option<&[RepoName]>,
        force: bool,
    ) -> Result<()> {
        let named = repos.into_iter().flatten().map(|repo| (repo.clone(), Vec::new()));
        let mut wanted: BTreeMap<_, _> = named.collect();
        for issue_plan in self.plans().await? {
            if repos.is_none_or(|repos| repos.contains(&issue_plan.issue.repo)) {
                wanted.entry(issue_plan.issue.repo.clone()).or_default().push(issue_plan);
            }
        }
        for (repo, plans) in wanted {
            let cache = cache.0.entry(repo.clone()).or_default();
            let now = self.now();
            let since = if force { None } else { cache.since(now) };
            refresh(&*self.tracker, &repo, cache, &plans, since, now).await;
        }
        Ok(())
    }

    /// What to do with each issue's plan, the oldest first. With a `cache`, or with no plans, nothing is fetched.
    ///
    /// Nothing is started either: [`Engine::run`] carries on a plan that is to be restarted.
    pub async fn choose(
        &self,
        cache: Option<&IssueCache>,
        rules: RestartRules,
    ) -> Result<Vec<RestartChoice>> {
        let mut fetched = IssueCache::default();
        if cache.is_none() {
            self.refresh(&mut fetched, None, true).await?;
        }
        let plans = self.plans().await?;
        Ok(choose_restarts(plans, cache.unwrap_or(&fetched), rules, self.now()))
    }

    fn now(&self) -> Timestamp {
        self.engine.components().clock.now()
    }
}
