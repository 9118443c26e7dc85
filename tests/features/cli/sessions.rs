//! Sessions, and the messages between them.

use cucumber::{given, then, when};
use futures_util::future::join_all;

use super::developer::Developer;
use crate::support::list;

const TMUX: &str = r#"tmux -S "$PLANLOOM_HOME/tmux.sock""#;

#[given("the sessions' tmux server has gone, as after a restart")]
async fn the_server_has_gone(me: &mut Developer) {
    me.ask(&format!("{TMUX} kill-server")).await;
}

#[then(regex = r"^tmux runs (\d+) sessions$")]
async fn tmux_runs(me: &mut Developer, count: usize) {
    me.expect(false, &format!("{TMUX} ls"), |list| list.lines().count() == count).await;
}

#[then(regex = r#"^the sessions are "(.*)"$"#)]
async fn the_sessions_are(me: &mut Developer, states: String) {
    me.expect_lines("planloom sessions list | awk '{ print $2 }'", &states).await;
}

#[when(regex = r#"^"(.*)" each send root (\d+) of their own letter at once$"#)]
async fn long_messages_are_sent(me: &mut Developer, senders: String, length: usize) {
    let mut commands = Vec::new();
    let mut messages = Vec::new();
    for sender in list(&senders) {
        let text = sender.repeat(length);
        commands.push(format!("planloom sessions send root {text} --from {sender}"));
        messages.push(format!("[From: {sender}] {text}"));
    }
    join_all(commands.iter().map(|command| me.ask(command))).await;
    me.remembered.insert("the messages".to_owned(), messages.join("\n"));
}

#[then("in time root has heard each of those messages whole")]
async fn long_messages_are_heard(me: &mut Developer) {
    let messages = &me.remembered["the messages"];
    let newest = format!(r#"tail -{} "$NOTES/root.heard" | sort"#, messages.lines().count());
    me.expect(true, &newest, |heard| heard.trim_end() == messages).await;
}
