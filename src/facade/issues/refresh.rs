//! Bringing one repository's cache up to date.

use jiff::Timestamp;

use crate::{
    parts::tracker::Tracker,
    rules::issue::{IssueId, IssueState, RepoCache, RepoName},
};

/// Lists what has changed `since`, or else all that is open, and fetches what that omits of `additional`.
pub(super) async fn refresh(
    tracker: &dyn Tracker,
    repo: &RepoName,
    cache: &mut RepoCache,
    additional: &[u64],
    since: Option<Timestamp>,
    now: Timestamp,
) {
    let listed = match tracker.list(repo, since).await {
        Ok(listed) => listed,
        Err(fault) => return cache.fault = Some(fault.to_string()),
    };
    // Being reopened is a change that is listed. Being deleted is not, so an open issue is asked for.
    let stays_ended = |number: &u64| {
        since.is_some()
            && cache.issues.get(number).is_some_and(|issue| issue.state != IssueState::Open)
    };
    let omitted =
        additional.iter().copied().filter(|it| !listed.contains_key(it) && !stays_ended(it));
    let omitted: Vec<_> = omitted.collect();
    if since.is_none() {
        cache.issues.retain(|number, _| additional.contains(number));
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
