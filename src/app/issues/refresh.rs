//! Bringing one repository's cache up to date.

use jiff::Timestamp;

use super::{
    rules::{IssueId, IssuePlan, IssueState, RepoCache, RepoName},
    tracker::Tracker,
};

/// Lists what has changed `since`, or else all that is open, and fetches what that omits of the `plans`' issues.
pub(super) async fn refresh(
    tracker: &dyn Tracker,
    repo: &RepoName,
    cache: &mut RepoCache,
    plans: &[IssuePlan],
    since: Option<Timestamp>,
    now: Timestamp,
) {
    let listed = match tracker.list(repo, since).await {
        Ok(listed) => listed,
        Err(fault) => {
            cache.fault = Some(fault.to_string());
            return;
        }
    };
    // No listing shows that an issue was deleted, so one whose plan could start is fetched again.
    let cache_will_do = |issue_plan: &IssuePlan| {
        let could_start = issue_plan.is_due && !issue_plan.is_driven;
        let cached = cache.issues.get(&issue_plan.issue.number);
        since.is_some()
            && cached.is_some_and(|issue| !could_start || issue.state == IssueState::Closed)
    };
    let omitted = plans.iter().filter(|it| !cache_will_do(it)).map(|it| it.issue.number);
    let omitted: Vec<_> = omitted.filter(|number| !listed.contains_key(number)).collect();
    if since.is_none() {
        cache.issues.retain(|number, _| plans.iter().any(|it| it.issue.number == *number));
        cache.fully_listed_at = Some(now);
    }
    cache.issues.extend(listed);
    cache.listed_at = Some(now);
    cache.fault = None;
    cache.unfetched.clear();
    let mut omitted = omitted.into_iter();
    while let Some(number) = omitted.next() {
        match tracker.get(&IssueId::new(repo.clone(), number)).await {
            Ok(issue) => _ = cache.issues.insert(number, issue),
            Err(fault) => {
                cache.unfetched.insert(number, fault.to_string());
                if fault.is_transient() {
                    cache.unfetched.extend(omitted.by_ref().map(|it| (it, fault.to_string())));
                }
            }
        }
    }
}
