//! Bringing one repository's cache up to date.

use jiff::Timestamp;

use super::{
    rules::{IssueId, IssueSession, IssueState, RepoCache, RepoName},
    tracker::Tracker,
};

/// Lists what has changed `since`, or else all that is open, and fetches what that omits of the `sessions`' issues.
pub(super) async fn refresh(
    tracker: &dyn Tracker,
    repo: &RepoName,
    cache: &mut RepoCache,
    sessions: &[IssueSession],
    since: Option<Timestamp>,
    now: Timestamp,
) {
    let listed = match tracker.list(repo, since).await {
        Ok(listed) => listed,
        Err(fault) => return cache.fault = Some(fault.to_string()),
    };
    // Being deleted or hidden is a change that is not listed, which matters for a plan that could be started.
    let cache_will_do = |session: &IssueSession| {
        let could_start = session.is_due && !session.is_driven;
        let cached = cache.issues.get(&session.issue.number).filter(|_| since.is_some());
        cached.is_some_and(|issue| !could_start || issue.state == IssueState::Closed)
    };
    let omitted = sessions.iter().filter(|it| !cache_will_do(it)).map(|it| it.issue.number);
    let omitted: Vec<_> = omitted.filter(|number| !listed.contains_key(number)).collect();
    if since.is_none() {
        cache.issues.retain(|number, _| sessions.iter().any(|it| it.issue.number == *number));
        cache.fully_listed_at = Some(now);
    }
    cache.issues.extend(listed);
    (cache.listed_at, cache.fault) = (Some(now), None);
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
