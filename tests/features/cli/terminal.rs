//! Commands on a terminal. A tmux server of the scenario's own stands in for the developer's window.

use cucumber::{given, then, when};

use super::{developer::Developer, helpers::quote};
use crate::support::list;

const TMUX: &str = r#"tmux -S "$NOTES/tmux" -f /dev/null"#;

#[when(regex = r"^I run `(.*)` on a terminal$")]
async fn i_run_on_a_terminal(me: &mut Developer, command: String) {
    let spawn = "TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'";
    me.last = me.run(&format!("{spawn} {command}")).await;
}

/// The terminal stays open for a minute after the command.
#[given(regex = r"^I have started `(.*)` in a terminal$")]
async fn i_have_started(me: &mut Developer, command: String) {
    let script = quote(&format!(r#"{command}; echo $? > "$NOTES/exit-code"; sleep 60"#));
    me.ask(&format!("{TMUX} new -d -x 150 -y 90 {script}")).await;
}

#[when(regex = r#"^I answer "(.*)"$"#)]
async fn i_answer(me: &mut Developer, answers: String) {
    let keys: String = list(&answers).iter().map(|it| format!(" {} Enter", quote(it))).collect();
    me.ask(&format!("{TMUX} send-keys{keys}")).await;
}

#[given("I have closed the terminal")]
async fn i_have_closed_it(me: &mut Developer) {
    me.ask(&format!("{TMUX} kill-server")).await;
}

#[given(regex = r"^in time the command in the terminal exits (\d+)$")]
#[then(regex = r"^in time the command in the terminal exits (\d+)$")]
async fn the_command_exits(me: &mut Developer, code: String) {
    me.expect(true, r#"cat "$NOTES/exit-code""#, |found| found.trim() == code).await;
}

#[then(regex = r#"^in time the terminal counts the seconds beside "(.*)"$"#)]
async fn it_counts_the_seconds(me: &mut Developer, words: String) {
    let line = regex::Regex::new(&format!(" [1-9][0-9]*s {}", regex::escape(&words))).unwrap();
    me.expect(true, &format!("{TMUX} capture-pane -p"), |screen| line.is_match(screen)).await;
}
