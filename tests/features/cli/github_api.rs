//! A stand-in for GitHub's API, which the real `gh` reaches on a unix socket.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};

use axum::{
    Json,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use serde_json::{Value, json};

const PAGE: usize = 3;

pub type StandIn = Arc<Mutex<GitHub>>;

#[derive(Debug, Default)]
pub struct GitHub {
    pub issues: BTreeMap<(String, u64), Value>,
    /// The paths that answer with another status than 200, and where a 301 leads.
    pub faults: HashMap<String, (u16, String)>,
    pub asked: Vec<String>,
    pub pull_requests: Vec<Value>,
}

impl GitHub {
    fn listing(&self, repo: &str, query: &HashMap<String, String>) -> Response {
        let since = query.get("since").map(|since| since.parse::<Timestamp>().unwrap());
        let is_listed = |issue: &&Value| {
            let updated: Timestamp = issue["updated_at"].as_str().unwrap().parse().unwrap();
            (issue["state"] == "open" || query["state"] == "all") && Some(updated) >= since
        };
        let all = self.issues.iter().filter(|((name, _), _)| name == repo).map(|(_, issue)| issue);
        let page: usize = query.get("page").map_or(1, |page| page.parse().unwrap());
        let rest: Vec<_> = all.filter(is_listed).skip((page - 1) * PAGE).collect();
        let mut headers = HeaderMap::new();
        if rest.len() > PAGE {
            let since = since.map(|since| format!("&since={since}")).unwrap_or_default();
            let url = format!(
                "https://api.github.com/repositories/1/issues?state={}{since}",
                query["state"]
            );
            let link =
                format!(r#"<{url}&page=1>; rel="first", <{url}&page={}>; rel="next""#, page + 1);
            headers.insert("link", link.parse().unwrap());
        }
        (headers, Json(&rest[..rest.len().min(PAGE)])).into_response()
    }
}

pub async fn answer(
    State(github): State<StandIn>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    body: String,
) -> Response {
    let mut github = github.lock().unwrap();
    let path = uri.path().to_lowercase();
    if let Some((_, number)) = path.split_once("/pulls/") {
        let edit: Value = serde_json::from_str(&body).unwrap();
        let request = &mut github.pull_requests[number.parse::<usize>().unwrap() - 1];
        request["body"] = edit["body"].clone();
        return Json(json!({})).into_response();
    }
    let Some((repo, rest)) = path.trim_start_matches("/repos/").split_once("/issues") else {
        return graphql(&mut github, &body);
    };
    let number = rest.strip_prefix('/').map(|number| number.parse::<u64>().unwrap());
    let name = number.map_or(repo.to_owned(), |number| format!("{repo}#{number}"));
    let since = query.get("since").map(|_| "since".to_owned());
    let page = query.get("page").map(|page| format!("page {page}"));
    let words = [Some(name.clone()), query.get("state").cloned(), since, page];
    github.asked.push(words.into_iter().flatten().collect::<Vec<_>>().join(" "));
    match (github.faults.get(&name), number) {
        (Some((status, to)), _) => {
            let headers = [
                (
                    "location",
                    format!("https://api.github.com/repos/{}", to.replace('#', "/issues/")),
                ),
                ("x-ratelimit-remaining", if *status == 403 { "0" } else { "9" }.to_owned()),
                ("x-ratelimit-reset", "2000000000".to_owned()),
            ];
            (StatusCode::from_u16(*status).unwrap(), headers, Json(json!({ "message": "No" })))
                .into_response()
        }
        (None, Some(number)) => Json(&github.issues[&(repo.to_owned(), number)]).into_response(),
        (None, None) => github.listing(repo, &query),
    }
}

/// As much as `gh pr create` and `gh pr list` need. Unlike GitHub, it would open a second pull request from a branch.
fn graphql(github: &mut GitHub, request: &str) -> Response {
    let request: Value = serde_json::from_str(request).unwrap();
    let data = match request["query"].as_str().unwrap() {
        query if query.contains("createPullRequest") => {
            let mut new = request["variables"]["input"].clone();
            let url =
                format!("https://github.com/acme/shop/pull/{}", github.pull_requests.len() + 1);
            new["url"] = json!(url);
            new["state"] = json!("OPEN");
            new["isCrossRepository"] = json!(false);
            new["headRepositoryOwner"] = json!({ "login": "acme" });
            github.pull_requests.push(new);
            json!({ "createPullRequest": { "pullRequest": { "id": "P", "url": url } } })
        }
        query if query.contains("PullRequestList") => {
            let branch = &request["variables"]["headBranch"];
            let listed = github.pull_requests.iter().filter(|it| it["headRefName"] == *branch);
            json!({ "repository": { "pullRequests": { "nodes": Vec::from_iter(listed) } } })
        }
        query if query.contains("pullRequests") => json!({}),
        _ => json!({ "repository": {
            "id": "R", "name": "shop", "owner": { "login": "acme" }, "defaultBranchRef": { "name": "main" },
        } }),
    };
    Json(json!({ "data": data })).into_response()
}
