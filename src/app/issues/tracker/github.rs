//! GitHub's REST API.

use std::collections::{BTreeMap, HashSet};

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;

use super::Tracker;
use crate::{
    Error, ErrorKind, Result,
    app::issues::rules::{Issue, IssueId, IssueState, RepoName},
    plan::text::excerpt,
    process::gh::{self, Response},
};

/// GitHub, as the `gh` command reaches it: with its login, its host and its settings.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct GitHub;

#[async_trait]
impl Tracker for GitHub {
    async fn list(
        &self,
        repo: &RepoName,
        since: Option<Timestamp>,
    ) -> Result<BTreeMap<u64, Issue>> {
        // Without `state=all`, an issue that has just been closed would not be among the changes.
        let which = since.map_or("state=open".to_owned(), |since| {
            format!("state=all&since={}", since.strftime("%Y-%m-%dT%H:%M:%SZ"))
        });
        let mut issues = BTreeMap::new();
        let mut asked = HashSet::new();
        let mut next = Some(format!("{which}&per_page=100"));
        while let Some(query) = next {
            // Links that go round in a circle must not keep this going.
            if !asked.insert(query.clone()) {
                break;
            }
            let page = gh::get(&format!("repos/{repo}/issues?{query}")).await?;
            let entries = read::<Vec<Entry>>(&page)?.into_iter();
            let entries = entries.filter(|entry| entry.pull_request.is_none());
            issues.extend(entries.map(|entry| (entry.number, entry.into())));
            next = next_query(&page).map(str::to_owned);
        }
        Ok(issues)
    }

    async fn get(&self, IssueId { repo, number }: &IssueId) -> Result<Issue> {
        let response = gh::get(&format!("repos/{repo}/issues/{number}")).await?;
        match response.status {
            // gh follows a 301 that says where to.
            301 | 404 | 410 => Ok(Issue::new(IssueState::Gone)),
            _ => read::<Entry>(&response).map(Issue::from),
        }
    }
}

/// An issue or a pull request, as GitHub writes it.
#[derive(Deserialize)]
struct Entry {
    number: u64,
    state: IssueState,
    title: String,
    body: Option<String>,
    #[serde(default)]
    labels: Vec<Label>,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Bare(String),
    Described { name: String },
}

impl From<Entry> for Issue {
    fn from(Entry { state, title, body, labels, .. }: Entry) -> Self {
        let labels = labels.into_iter().map(|(Label::Bare(name) | Label::Described { name })| name);
        Self { state, title, body: body.unwrap_or_default(), labels: labels.collect() }
    }
}

/// Only the query is taken from the link, so that the login never goes to an address from an answer.
fn next_query(page: &Response) -> Option<&str> {
    let mut links = page.header("link")?.split('<').filter_map(|link| link.split_once('>'));
    let (url, _) = links.find(|(_, role)| role.contains(r#"rel="next""#))?;
    Some(url.split_once('?')?.1)
}

fn read<T: DeserializeOwned>(response: &Response) -> Result<T> {
    if response.status != 200 {
        return Err(refusal(response));
    }
    serde_json::from_str(&response.body).map_err(|cause| {
        Error::caused(ErrorKind::Environment, "GitHub's answer cannot be read", cause)
    })
}

fn refusal(response: &Response) -> Error {
    let status = response.status;
    let body = serde_json::from_str::<Value>(&response.body);
    let said = excerpt(body.unwrap_or_default()["message"].as_str().unwrap_or("no reason given"));
    let is_spent = response.header("x-ratelimit-remaining") == Some("0");
    let is_limited = status == 429 || (status == 403 && (is_spent || said.contains("rate limit")));
    if !is_limited {
        return Error::new(ErrorKind::Environment, format!("GitHub answered {status}: {said}"));
    }
    let reset = if is_spent { response.header("x-ratelimit-reset") } else { None };
    let reset = reset.and_then(|second| Timestamp::from_second(second.parse().ok()?).ok());
    let until = reset.map(|at| format!(" until {at}")).unwrap_or_default();
    Error::new(ErrorKind::Environment, format!("GitHub's rate limit is reached{until}")).transient()
}
