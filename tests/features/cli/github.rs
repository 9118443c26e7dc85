//! A stand-in for GitHub's API, which the real `gh` reaches on a unix socket.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use cucumber::{gherkin::Step, given, then, when};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Developer;
use crate::support::{doc_string, list};

const PAGE: usize = 3;

pub type StandIn = Arc<Mutex<GitHub>>;

#[derive(Debug, Default)]
pub struct GitHub {
    issues: BTreeMap<(String, u64), Value>,
    /// The paths that answer with another status than 200, and where a 301 leads.
    faults: HashMap<String, (u16, String)>,
    asked: Vec<String>,
    pull_request: Option<Value>,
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

async fn answer(
    State(github): State<StandIn>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    body: String,
) -> Response {
    let mut github = github.lock().unwrap();
    let path = uri.path().to_lowercase();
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

/// As much as `gh pr create` needs.
fn graphql(github: &mut GitHub, request: &str) -> Response {
    let request: Value = serde_json::from_str(request).unwrap();
    let data = match request["query"].as_str().unwrap() {
        query if query.contains("createPullRequest") => {
            github.pull_request = Some(request["variables"]["input"].clone());
            json!({ "createPullRequest": { "pullRequest": { "id": "P", "url": "pull/9" } } })
        }
        query if query.contains("pullRequests") => json!({}),
        _ => json!({ "repository": {
            "id": "R", "name": "shop", "owner": { "login": "acme" }, "defaultBranchRef": { "name": "main" },
        } }),
    };
    Json(json!({ "data": data })).into_response()
}

#[given("a stand-in for GitHub")]
fn a_stand_in(me: &mut Developer) {
    let (socket, config) = (me.scratch.path().join("gh.sock"), me.scratch.path().join("config/gh"));
    fs::create_dir_all(&config).unwrap();
    fs::write(config.join("config.yml"), format!("http_unix_socket: {}\n", socket.display()))
        .unwrap();
    let listener = tokio::net::UnixListener::bind(socket).unwrap();
    let api = Router::new().fallback(answer).with_state(me.github.clone());
    tokio::spawn(axum::serve(listener, api).into_future());
}

/// Each row is `REPO#NUMBER`, a title, and traits: `closed`, `pull`, `unlabelled`, or `N minutes ago`.
#[given("these issues:")]
#[when("these issues change:")]
fn these_issues(me: &mut Developer, step: &Step) {
    for row in &step.table.as_ref().unwrap().rows {
        let (repo, number) = key(&row[0]);
        let mut issue = json!({
            "number": number, "title": row[1], "state": "open", "body": null,
            "labels": [{ "name": "bug" }, { "name": "Agent" }], "updated_at": Timestamp::now(),
        });
        for word in list(&row[2]) {
            match word {
                "closed" => issue["state"] = json!("closed"),
                "pull" => issue["pull_request"] = json!({}),
                "unlabelled" => issue["labels"] = json!([]),
                age => issue["updated_at"] = json!(ago(age.trim_end_matches(" ago"))),
            }
        }
        me.github.lock().unwrap().issues.insert((repo, number), issue);
    }
}

fn key(name: &str) -> (String, u64) {
    let (repo, number) = name.split_once('#').unwrap();
    (repo.to_owned(), number.parse().unwrap())
}

fn ago(time: &str) -> Timestamp {
    Timestamp::now() - time.parse::<SignedDuration>().unwrap()
}

/// `␛` stands for the escape character.
#[given(regex = r"^(\S+#\d+) says:$")]
fn says(me: &mut Developer, name: String, step: &Step) {
    let body = doc_string(step).replace('␛', "\u{1b}").replace('\n', "\r\n");
    me.github.lock().unwrap().issues.get_mut(&key(&name)).unwrap()["body"] = json!(body);
}

#[given(regex = r"^(\S+) answers (\d+)(?: with (\S+))?$")]
#[when(regex = r"^(\S+) answers (\d+)(?: with (\S+))?$")]
fn answers(me: &mut Developer, name: String, status: u16, to: String) {
    me.github.lock().unwrap().faults.insert(name, (status, to));
}

#[when(regex = r"^the cache was (listed|fully listed) (.*) ago$")]
fn the_cache_was(me: &mut Developer, how: String, age: String) {
    let db = rusqlite::Connection::open(me.project().join(".git/planloom/notebook.db")).unwrap();
    let set = [format!("$.{}_at", how.replace(' ', "_")), ago(&age).to_string()];
    assert!(db.execute("UPDATE issue_caches SET cache = json_set(cache, ?, ?)", set).unwrap() > 0);
}

/// Since this was last said.
#[then(regex = r#"^GitHub was asked for "(.*)"$"#)]
fn was_asked(me: &mut Developer, expected: String) {
    let asked = std::mem::take(&mut me.github.lock().unwrap().asked);
    assert_eq!(asked, list(&expected), "{:#?}", me.last);
}

/// Each row is an issue, its action, and a part of the reason.
#[then("the choices are:")]
fn the_choices_are(me: &mut Developer, step: &Step) {
    let (document, rows) = (me.document(), &step.table.as_ref().unwrap().rows);
    let sessions = document["sessions"].as_array().unwrap();
    assert_eq!(sessions.len(), rows.len(), "{document:#}");
    for (session, row) in sessions.iter().zip(rows) {
        let (repo, number) = key(&row[0]);
        let found = json!([session["repo"], session["issue"], session["action"]]);
        assert_eq!(found, json!([repo, number, row[1]]), "{document:#}");
        assert!(session["reason"].as_str().unwrap().contains(&row[2]), "{document:#}");
    }
}

#[then(expr = "GitHub has a pull request from {string} whose body holds {string}")]
fn has_a_pull_request(me: &mut Developer, branch: String, words: String) {
    let request = me.github.lock().unwrap().pull_request.clone().unwrap();
    assert_eq!(request["headRefName"], branch);
    assert!(request["body"].as_str().unwrap().contains(&words), "{request:#}");
}
