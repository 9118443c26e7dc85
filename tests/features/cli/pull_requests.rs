//! A remote, the people who push to it, and pull requests on the stand-in for GitHub.

use std::fs;

use cucumber::{given, then, when};
use serde_json::json;

use super::{developer::Developer, helpers::write_script};

/// `gh` reads the repository's name from the fetch address. Nothing is ever sent there.
#[given("the remote \"origin\"")]
async fn the_remote(me: &mut Developer) {
    me.set_up(
        "git clone --quiet --bare . ../remote.git
        git remote add origin https://github.com/acme/shop.git
        git remote set-url --push origin \"$PWD/../remote.git\"
        git update-ref refs/remotes/origin/main main",
    )
    .await;
}

fn their_push(file: &str, branch: &str, subject: &str) -> String {
    format!(
        "cd \"$NOTES/..\"; git clone --quiet --branch {branch} remote.git theirs; cd theirs
        echo {subject} > {file}; git add {file}
        git -c user.name=Reviewer -c user.email=reviewer@localhost commit --quiet -m {subject}
        git push --quiet"
    )
}

#[given(expr = "someone else has pushed {string} to {word} as {string}")]
async fn someone_has_pushed(me: &mut Developer, file: String, branch: String, subject: String) {
    me.set_up(&their_push(&file, &branch, &subject)).await;
}

#[given(expr = "someone else pushes {string} to {word} as {string}, just before I push")]
async fn someone_pushes(me: &mut Developer, file: String, branch: String, subject: String) {
    let git = me.ask("command -v git").await;
    let push = their_push(&file, &branch, &subject);
    let body =
        format!("case $* in *force-with-lease*) ({push}) ;; esac\nexec {} \"$@\"", git.trim());
    write_script(&me.note("bin/git"), &body);
}

#[when(regex = r#"^I run `(.*)`, and it is killed once (git|gh) has done "(.*)"$"#)]
async fn i_run_until_killed(me: &mut Developer, command: String, program: String, words: String) {
    let real = me.ask(&format!("command -v {program}")).await;
    let real = real.trim();
    let stand_in = me.note(&format!("bin/{program}"));
    let body = format!(
        "case $* in *'{words}'*) {real} \"$@\"; exec kill -9 $PPID ;; esac\nexec {real} \"$@\""
    );
    write_script(&stand_in, &body);
    me.last = me.run(&format!("{command}; exit $?")).await;
    assert_eq!(me.last.code, Some(137), "{:#?}", me.last);
    fs::remove_file(stand_in).unwrap();
}

/// They are the hint's indented lines.
#[given(expr = "someone else has reworded the last commit of {word} as {string}")]
async fn someone_has_reworded(me: &mut Developer, branch: String, subject: String) {
    me.set_up(&format!(
        "cd \"$NOTES/..\"; git clone --quiet --branch {branch} remote.git theirs; cd theirs
        git -c user.name=Reviewer -c user.email=reviewer@localhost commit --quiet --amend -m {subject}
        git push --quiet --force"
    ))
    .await;
}

fn commands_in_hint(me: &Developer) -> Vec<&str> {
    let (_, hint) = me.last.stderr.split_once("hint: ").unwrap();
    let commands = Vec::from_iter(hint.lines().filter(|line| line.starts_with("  ")));
    assert!(!commands.is_empty(), "{hint}");
    commands
}

#[when("I have typed the commands in its hint")]
async fn i_have_typed_the_hint(me: &mut Developer) {
    me.set_up(&commands_in_hint(me).join("\n")).await;
}

#[when("I type only the first command in its hint")]
async fn i_type_the_first_command(me: &mut Developer) {
    let first = commands_in_hint(me)[0].to_owned();
    me.last = me.run(&first).await;
}

#[when("the pull request is closed")]
fn it_is_closed(me: &mut Developer) {
    me.github.lock().unwrap().pull_requests[0]["state"] = json!("CLOSED");
}

#[then(regex = r"^GitHub has (\d+) pull requests?$")]
fn has_pull_requests(me: &mut Developer, count: usize) {
    assert_eq!(me.github.lock().unwrap().pull_requests.len(), count, "{:#?}", me.last);
}

#[then(expr = "GitHub has 1 pull request, a draft into {word} that is titled {string}")]
fn has_a_draft(me: &mut Developer, base: String, title: String) {
    has_pull_requests(me, 1);
    let request = me.github.lock().unwrap().pull_requests[0].clone();
    let found = json!([request["draft"], request["baseRefName"], request["title"]]);
    assert_eq!(found, json!([true, base, title]));
}

#[then(expr = "GitHub has a pull request from {string} whose body holds {string}")]
fn has_a_pull_request(me: &mut Developer, branch: String, words: String) {
    let request = me.github.lock().unwrap().pull_requests[0].clone();
    assert_eq!(request["headRefName"], branch);
    assert!(request["body"].as_str().unwrap().contains(&words), "{request:#}");
}
