//! The steps of `features/cli`. Text between backticks is a shell command.

use std::{fs, path::PathBuf, process::Stdio, time::Duration};

use cucumber::{gherkin::Step, given, then, when};
use serde_json::Value;

use super::Developer;

fn text(step: &Step) -> String {
    step.docstring.as_deref().unwrap().trim_start_matches('\n').to_owned()
}

fn write(path: PathBuf, step: &Step) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text(step)).unwrap();
}

#[given("a repository")]
async fn a_repository(me: &mut Developer) {
    me.ask(
        "git init -qb main && git config user.name Dev && git config user.email dev@example.com",
    )
    .await;
    me.ask("echo start > log.txt && git add -A && git commit -qm Start").await;
}

#[given("a Postgres database, whose URL is in $NOTES/url")]
fn a_database(me: &mut Developer) {
    let url = &me.database.insert(crate::needs::Database::create()).url;
    fs::write(me.scratch.path().join("notes/url"), url).unwrap();
}

/// It lies outside the checkout, as `../plan.md`.
#[given("the plan:")]
fn the_plan(me: &mut Developer, step: &Step) {
    write(me.scratch.path().join("plan.md"), step);
}

/// It lies outside the checkout, and is the project's agent.
#[given("the agent:")]
fn the_agent(me: &mut Developer, step: &Step) {
    write(me.scratch.path().join("notes/agent.sh"), step);
    let config = me.scratch.path().join("config/planloom");
    fs::create_dir_all(&config).unwrap();
    fs::write(
        config.join("config.toml"),
        "agent-cmd = 'sh \"$NOTES/agent.sh\"'\nretry-delay = '1ms'\n",
    )
    .unwrap();
}

/// Each stand-in replays a real agent's output. Calls are parted by commas; see `replay.sh`.
#[given(regex = "^agents that replay `(.*)`$")]
async fn agents_that_replay(me: &mut Developer, scenes: String) {
    let notes = me.scratch.path().join("notes");
    fs::write(notes.join("scenes"), scenes.replace(", ", "\n") + "\n").unwrap();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/agents");
    std::os::unix::fs::symlink(fixtures, notes.join("fixtures")).unwrap();
    me.ask("cd $NOTES; mkdir -p bin; for it in claude codex gemini; do ln -s ../fixtures/replay.sh bin/$it; done")
        .await;
}

#[given(expr = "the file {string}:")]
fn the_file(me: &mut Developer, name: String, step: &Step) {
    write(me.project().join(name), step);
}

#[given(expr = "the committed file {string}:")]
async fn the_committed_file(me: &mut Developer, name: String, step: &Step) {
    write(me.project().join(&name), step);
    me.ask(&format!("git add '{name}' && git commit -qm 'Add {name}'")).await;
}

#[given(regex = "^I have run `(.*)`$")]
#[when(regex = "^I have run `(.*)`$")]
#[then(regex = "^`(.*)` succeeds$")]
async fn succeeds(me: &mut Developer, script: String) {
    me.ask(&script).await;
}

#[when(regex = "^I run `(.*)`$")]
async fn i_run(me: &mut Developer, script: String) {
    me.last = me.run(&script).await;
}

#[given(regex = "^`(.*)` is running$")]
fn is_running(me: &mut Developer, script: String) {
    let mut command = me.shell(&format!("exec {script}"));
    me.background = Some(
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap(),
    );
}

#[given(regex = "^in time `(.*)` succeeds$")]
#[when(regex = "^in time `(.*)` succeeds$")]
#[then(regex = "^in time `(.*)` succeeds$")]
async fn in_time(me: &mut Developer, script: String) {
    for _ in 0..1200 {
        if me.run(&script).await.code == Some(0) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("`{script}` never succeeded");
}

#[when(regex = r"^it is sent SIG(\w+)$")]
async fn it_is_sent(me: &mut Developer, signal: String) {
    me.ask(&format!("kill -s {signal} {}", me.background.as_ref().unwrap().id().unwrap())).await;
}

#[when("it has ended")]
#[then("it has ended")]
async fn it_has_ended(me: &mut Developer) {
    let ended = tokio::time::timeout(
        Duration::from_secs(90),
        me.background.take().unwrap().wait_with_output(),
    );
    me.last = ended.await.expect("it is still running").unwrap().into();
}

#[then(expr = "it exits {int}")]
fn it_exits(me: &mut Developer, code: i32) {
    assert_eq!(me.last.code, Some(code), "{:#?}", me.last);
}

#[then(regex = r#"^it (says|does not say) "(.*)"$"#)]
fn it_says(me: &mut Developer, says: String, words: String) {
    let found = me.last.stdout.contains(&words) || me.last.stderr.contains(&words);
    assert_eq!(found, says == "says", "{:#?}", me.last);
}

/// Each row is a JSON pointer, and the JSON there.
#[then("its JSON has:")]
fn its_json_has(me: &mut Developer, step: &Step) {
    let document = me.document();
    for row in &step.table.as_ref().unwrap().rows {
        let expected: Value = serde_json::from_str(&row[1]).unwrap();
        assert_eq!(document.pointer(&row[0]), Some(&expected), "{} in {document:#}", row[0]);
    }
}

#[then(regex = r#"^its steps are "(.*)"$"#)]
fn its_steps_are(me: &mut Developer, expected: String) {
    let document = me.document();
    let steps = document["steps"].as_array().unwrap().iter();
    let states: Vec<_> = steps
        .map(|step| format!("{} x{}", step["state"].as_str().unwrap(), step["attempts"]))
        .collect();
    assert_eq!(states.join(", "), expected, "{:#?}", me.last);
}

/// Lines are joined by commas.
#[then(regex = r#"^`(.*)` prints "(.*)"$"#)]
async fn prints(me: &mut Developer, script: String, expected: String) {
    assert_eq!(me.ask(&script).await.lines().collect::<Vec<_>>().join(", "), expected);
}
