//! The help, completions, the manual page, and the skill for coding agents.

use cucumber::{given, then, when};

use super::{developer::Developer, helpers::quote};

/// Prints what bash would offer for the last of its arguments.
const COMPLETE: &str = r#"eval "$(planloom completions bash)"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_planloom planloom "${@: -1}" "${@: -2:1}"
echo "${COMPREPLY[@]}""#;

#[then(regex = r#"^the help's group "(.*)" lists "(.*)"$"#)]
async fn the_group_lists(me: &mut Developer, heading: String, commands: String) {
    let group = format!("planloom --help | sed -n '/^{heading}/,/^$/p'");
    me.expect_lines(&format!("{group} | awk 'NR > 1 && NF {{ print $1 }}'"), &commands).await;
}

#[then(regex = r#"^bash completes "(.*)" to "(.*)"$"#)]
async fn bash_completes(me: &mut Developer, typed: String, offered: String) {
    me.expect_lines(&format!("bash -c {} bash {typed}", quote(COMPLETE)), &offered).await;
}

#[when("I read the manual page with man")]
async fn i_read_the_manual(me: &mut Developer) {
    me.last = me.run("planloom man | MANWIDTH=120 LC_ALL=C man --warnings -l - | tr -s ' '").await;
}

#[given(regex = r#"^the skill's example plan is saved as "(.*)"$"#)]
async fn the_example_is_saved(me: &mut Developer, name: String) {
    me.ask(&format!(r#"sed -n '/^...markdown/,/^...$/p' "$SKILL" | sed '1d;$d' > {name}"#)).await;
}

#[when("I have run each of the skill's commands on \"plan.md\" or \"last\"")]
async fn i_follow_the_skill(me: &mut Developer) {
    me.ask(r#"grep '^planloom [a-z]* \(plan.md\|last\)' "$SKILL" | sh -e"#).await;
}

#[then(regex = r#"^the script "(.*)" answers "(.*)" with "(.*)"$"#)]
async fn the_script_answers(me: &mut Developer, name: String, argument: String, answer: String) {
    me.expect_lines(&format!("./{name} {}", quote(&argument)), &answer).await;
}

#[then("each `status`, `log`, `resume` and `doctor` command that the skill mentions succeeds")]
async fn the_mentioned_commands_succeed(me: &mut Developer) {
    let script = r#"tr '`' '\n' < "$SKILL" | grep '^planloom \(status\|log\|resume\|doctor\)'"#;
    for command in me.ask(script).await.lines() {
        me.ask(command).await;
    }
}
