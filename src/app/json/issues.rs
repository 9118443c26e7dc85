//! The answers of `issues sync` and `issues restart`.

use serde::Serialize;

use super::common::ErrorJson;
use crate::{PlanId, RepoName, app::issues::use_cases::IssueResults};

#[derive(Serialize)]
pub(crate) struct IssuesJson<'a, T> {
    sessions: Vec<IssueJson<'a, T>>,
    error: Option<ErrorJson>,
}

#[derive(Serialize)]
struct IssueJson<'a, T> {
    #[serde(flatten)]
    outcome: &'a T,
    repo: &'a RepoName,
    issue: u64,
    plan: PlanId,
}

impl<'a, T> From<&'a IssueResults<T>> for IssuesJson<'a, T> {
    fn from(results: &'a IssueResults<T>) -> Self {
        let rows = results.rows.iter().map(|row| IssueJson {
            outcome: &row.outcome,
            repo: &row.issue.repo,
            issue: row.issue.number,
            plan: row.plan,
        });
        Self { sessions: rows.collect(), error: results.errors.first().map(ErrorJson::from) }
    }
}
