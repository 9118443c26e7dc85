//! Issues on a stand-in for GitHub.

use std::fs;

use axum::Router;
use cucumber::{gherkin::Step, given, then, when};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{developer::Developer, github_api::answer};
use crate::support::{doc_string, list};

#[given("a stand-in for GitHub")]
fn a_stand_in(me: &mut Developer) {
    let socket = me.scratch.path().join("gh.sock");
    let config = me.scratch.path().join("config/gh");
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
    let document = me.document();
    let rows = &step.table.as_ref().unwrap().rows;
    let sessions = document["sessions"].as_array().unwrap();
    assert_eq!(sessions.len(), rows.len(), "{document:#}");
    for (session, row) in sessions.iter().zip(rows) {
        let (repo, number) = key(&row[0]);
        let found = json!([session["repo"], session["issue"], session["action"]]);
        assert_eq!(found, json!([repo, number, row[1]]), "{document:#}");
        assert!(session["reason"].as_str().unwrap().contains(&row[2]), "{document:#}");
    }
}

#[when("GitHub cannot be reached")]
fn github_is_down(me: &mut Developer) {
    fs::remove_file(me.scratch.path().join("gh.sock")).unwrap();
}

#[when("the cache of issues is lost")]
async fn the_cache_is_lost(me: &mut Developer) {
    me.ask("rm .git/planloom/notebook.db*").await;
}

#[when(regex = r"^I have piped the plan's report into `(gh .*)`$")]
async fn pipe_the_report(me: &mut Developer, command: String) {
    me.ask(&format!("planloom report last | {command}")).await;
}
