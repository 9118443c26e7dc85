//! Stand-ins for agents, and how they were called.

use std::fs;

use cucumber::{gherkin::Step, given, then, when};

use super::{
    developer::Developer,
    helpers::{contents, joined, write, write_script},
};

/// It lies outside the checkout, and is the project's agent.
#[given("the agent:")]
fn the_agent(me: &mut Developer, step: &Step) {
    write(&me.note("agent.sh"), contents(step));
    let settings = "agent-cmd = 'sh \"$NOTES/agent.sh\"'\nretry-delay = '1ms'\n";
    write(&me.scratch.path().join("config/planloom/config.toml"), settings);
}

/// For an agent whose script ends by running the note "hook".
#[given(regex = r"^the agent also runs `(.*)`$")]
fn the_agent_also_runs(me: &mut Developer, script: String) {
    write(&me.note("hook"), &format!("{script}\n"));
}

#[given(regex = r"^(the first attempt|step 1's first attempt|a repair's agent) also runs `(.*)`$")]
fn some_attempts_also_run(me: &mut Developer, which: String, script: String) {
    let pattern = match which.as_str() {
        "the first attempt" => "*/1",
        "step 1's first attempt" => "1/1",
        _ => "repair-*",
    };
    the_agent_also_runs(
        me,
        format!("case $PLANLOOM_STEP/$PLANLOOM_ATTEMPT in {pattern}) {script} ;; esac"),
    );
}

#[given("the first attempt writes a file of 51 MB, and hangs")]
fn writes_a_huge_file(me: &mut Developer) {
    let script = "truncate -s 51M big.bin; sleep 600".to_owned();
    some_attempts_also_run(me, "the first attempt".to_owned(), script);
}

#[given("each attempt makes the same change, and leaves a new note")]
fn same_change_and_new_note(me: &mut Developer) {
    let script = r#"
        echo same > "$PLANLOOM_STEP.txt"
        echo "REMEMBER: lesson $PLANLOOM_ATTEMPT"
    "#;
    the_agent_also_runs(me, script.to_owned());
}

#[given(expr = "each step leaves {int} long notes")]
fn long_notes(me: &mut Developer, count: u32) {
    let note = r#"echo "REMEMBER: lesson $PLANLOOM_STEP.$n $(seq -s, 200)""#;
    the_agent_also_runs(me, format!("for n in $(seq {count}); do {note}; done"));
}

#[given(expr = "the agent now writes only {string}")]
fn writes_only(me: &mut Developer, file: String) {
    the_agent_also_runs(me, format!("echo mine > {file}; exit"));
}

#[given(expr = "step 1 now makes the tests want {string}, which only a repair adds")]
fn tests_want_more(me: &mut Developer, file: String) {
    let script = format!(
        r#"if [ "$PLANLOOM_STEP" = 1 ]; then echo 'test -e {file}' >> tests.sh; else touch {file}; fi"#
    );
    the_agent_also_runs(me, script);
}

/// For an agent whose script repeats the note "say".
#[given(regex = r"^the agent prints and writes (\d+) lines$")]
async fn the_agent_is_wordy(me: &mut Developer, count: u32) {
    me.ask(&format!(r#"seq {count} > "$NOTES/say""#)).await;
}

#[given(regex = r"^a stand-in for (claude|codex|gemini):$")]
fn a_stand_in(me: &mut Developer, name: String, step: &Step) {
    write_script(&me.note("bin").join(name), contents(step));
}

#[given(regex = r"^a stand-in for (claude|codex|gemini) that only listens$")]
fn a_silent_stand_in(me: &mut Developer, name: String) {
    write_script(&me.note("bin").join(name), "exec cat");
}

#[given(regex = r#"^a program "(.*)" in the folder \$NOTES/(\w+)$"#)]
fn a_program(me: &mut Developer, name: String, folder: String) {
    write_script(&me.note(&folder).join(name), "exit 0");
}

#[given(regex = "^(claude|codex|gemini) writes a file and prints:$")]
fn an_agent_prints(me: &mut Developer, name: String, step: &Step) {
    let events = step.docstring.as_deref().unwrap().trim();
    let body = format!(
        "touch half.txt\nwhile read -r line; do case $line in {{*) echo \"$line\";; *) eval \"$line\";; esac; done <<'END'\n{events}\nEND"
    );
    write_script(&me.scratch.path().join("notes/bin").join(name), &body);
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

/// `replay.sh` passes what it prints through this script for sed.
fn edit_the_replay(me: &mut Developer, script: &str) {
    me.variables.push(("EDIT".to_owned(), script.to_owned()));
}

#[given(regex = r#"^the agents print "(.*)" in place of "(.*)"$"#)]
fn the_agents_print(me: &mut Developer, new: String, old: String) {
    edit_the_replay(me, &format!("s/{old}/{new}/"));
}

#[given("the agents never print their result")]
fn no_result(me: &mut Developer) {
    edit_the_replay(me, "$d");
}

#[given("the agents stop printing once they have started a command")]
fn nothing_after_the_command(me: &mut Developer) {
    edit_the_replay(me, "3,$d");
}

#[given("the rate limit resets in the year 2100")]
fn a_distant_reset(me: &mut Developer) {
    edit_the_replay(me, r#"s/"resetsAt":[0-9]+/"resetsAt":4102444800/"#);
}

#[given(regex = r"^the rate limit resets in (\d+) seconds$")]
fn a_near_reset(me: &mut Developer, seconds: String) {
    me.variables.push(("RESET_IN".to_owned(), seconds));
}

/// Agents add their step's key to the note "calls".
fn calls(me: &Developer) -> String {
    fs::read_to_string(me.note("calls")).unwrap_or_default()
}

#[given("I count the agent's calls from here")]
fn forget_the_calls(me: &mut Developer) {
    fs::remove_file(me.note("calls")).unwrap();
}

#[then(regex = r"^the agent was called for steps? (.*)$")]
fn was_called_for(me: &mut Developer, keys: String) {
    assert_eq!(joined(&calls(me)), keys.replace(" and ", ", "));
}

#[then(regex = r"^the agent was called (\d+) times?$")]
fn was_called_times(me: &mut Developer, count: usize) {
    assert_eq!(calls(me).lines().count(), count);
}

#[then("the agent was never called")]
fn the_agent_was_never_called(me: &mut Developer) {
    assert!(!me.scratch.path().join("notes/calls").exists());
}

#[then(regex = r#"^the agent's call (\d+) had the option "(.*)" set to "(.*)"$"#)]
async fn the_call_had_an_option(me: &mut Developer, call: u32, option: String, value: String) {
    let script = format!(r#"grep -A1 -e {option} "$NOTES/{call}.args""#);
    me.expect_lines(&script, &format!("{option}, {value}")).await;
}

#[then(regex = r#"^the agent's call (\d+) was allowed only "(.*)"$"#)]
async fn the_call_was_allowed(me: &mut Developer, call: u32, commands: String) {
    me.expect_lines(&format!(r#"grep Bash "$NOTES/{call}.args""#), &commands).await;
}

#[then(regex = r#"^the agent's calls ended with the arguments "(.*)"$"#)]
async fn the_calls_ended_with(me: &mut Developer, arguments: String) {
    me.expect_lines(r#"tail -qn1 "$NOTES"/*.args"#, &arguments).await;
}

/// It reviews for the agent that was given before it. Its prompts are kept as the notes `review-STEP-N`.
#[given("the reviewer:")]
#[when("the reviewer:")]
fn the_reviewer(me: &mut Developer, step: &Step) {
    let preamble = r#"
        step=${PLANLOOM_STEP:-all}
        echo "$step" >> "$NOTES/reviews"
        call=$(grep -cx "$step" "$NOTES/reviews")
        cat > "$NOTES/review-$step-$call"
        finds() { printf '{"findings": [{"severity": "%s", "file": "log.txt", "line": 1, "text": "%s"}]}\n' "$1" "$2"; exit; }
        passes() { echo '{"findings": []}'; exit; }
    "#;
    let is_first = !me.note("reviewer.sh").exists();
    write(&me.note("reviewer.sh"), &format!("{preamble}\n{}", contents(step)));
    if is_first {
        let path = me.scratch.path().join("config/planloom/config.toml");
        let settings = fs::read_to_string(&path).unwrap_or_default();
        write(&path, &format!("{settings}reviewer-cmd = 'sh \"$NOTES/reviewer.sh\"'\n"));
    }
}

#[then(regex = r#"^the reviews were of "(.*)"$"#)]
fn the_reviews_were_of(me: &mut Developer, subjects: String) {
    let reviews = fs::read_to_string(me.note("reviews")).unwrap_or_default();
    assert_eq!(joined(&reviews), subjects);
}
