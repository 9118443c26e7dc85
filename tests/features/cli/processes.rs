//! Commands in the background, signals, and the processes that a step leaves.

use std::{process::Stdio, time::Duration};

use cucumber::{given, then, when};

use super::developer::Developer;

#[given(regex = "^`(.*)` is running$")]
fn is_running(me: &mut Developer, script: String) {
    let mut command = me.shell(&format!("exec {script}"));
    me.background = Some(
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap(),
    );
}

#[given(regex = r"^`(.*)` is running under nohup$")]
fn is_running_under_nohup(me: &mut Developer, command: String) {
    is_running(me, format!("nohup {command}"));
}

/// Later steps read that stream as "the watched output".
#[given(regex = r"^`(.*)` is running, and I watch its (stdout|stderr)$")]
fn is_running_and_watched(me: &mut Developer, command: String, stream: String) {
    let descriptor = if stream == "stdout" { 1 } else { 2 };
    is_running(me, format!(r#"{command} {descriptor}> "$NOTES/watched""#));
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

#[when(regex = r"^(\d+) ms have passed$")]
async fn time_has_passed(_: &mut Developer, millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

/// The note lists process ids, parted by commas. A zombie has ended.
#[then(regex = r#"^(in time )?the processes in the note "(.*)" have ended$"#)]
async fn processes_have_ended(me: &mut Developer, in_time: String, name: String) {
    let states = format!(r#"ids=$(cat "$NOTES/{name}") || exit; ps -o stat= -p "$ids"; true"#);
    me.expect(!in_time.is_empty(), &states, |states| states.lines().all(|it| it.contains('Z')))
        .await;
}
