//! The commands that the developer types, and what they print.

use cucumber::{gherkin::Step, given, then, when};
use futures_util::future::join_all;
use regex::Regex;
use serde_json::Value;

use super::{
    developer::{Developer, Printed},
    helpers::{column, contents, unescape, write},
};

impl Developer {
    /// Runs what a scenario puts between backticks, which must be one command of planloom or git.
    async fn type_in(&mut self, folder: &str, command: &str) -> Printed {
        let quoted = Regex::new(r#"'[^']*'|"[^"]*""#).unwrap();
        let one_command = Regex::new(r"^(\w+=\S* )*(planloom|git) [^;&|<>]*$").unwrap();
        assert!(
            one_command.is_match(&quoted.replace_all(command, "")),
            "a step runs one command of planloom or git; put other shell in a step definition"
        );
        let printed = if folder.is_empty() {
            self.run(command).await
        } else {
            self.run(&format!("cd {:?} && {command}", self.locate(folder).await)).await
        };
        self.transcript += &printed.stdout;
        self.transcript += &printed.stderr;
        printed
    }
}

#[when(regex = r"^I run `(.*)`(?: in (the [^,]*))?$")]
async fn i_run(me: &mut Developer, command: String, folder: String) {
    me.last = me.type_in(&folder, &command).await;
}

#[given(regex = r"^I have run `(.*)`(?: in (the [^,]*))?$")]
#[when(regex = r"^I have run `(.*)`(?: in (the [^,]*))?$")]
async fn i_have_run(me: &mut Developer, command: String, folder: String) {
    let printed = me.type_in(&folder, &command).await;
    assert_eq!(printed.code, Some(0), "{printed:#?}");
}

#[then(regex = r"^`(.*)` succeeds$")]
async fn it_succeeds(me: &mut Developer, command: String) {
    i_have_run(me, command, String::new()).await;
}

#[given(regex = r"^I have run `(.*)`, which exits (\d+)$")]
#[when(regex = r"^I have run `(.*)`, which exits (\d+)$")]
async fn i_have_run_with_code(me: &mut Developer, command: String, code: i32) {
    let printed = me.type_in("", &command).await;
    assert_eq!(printed.code, Some(code), "{printed:#?}");
}

#[given(regex = r"^I have run `(.*)`, which stops short$")]
#[when(regex = r"^I have run `(.*)`, which stops short$")]
async fn i_have_run_in_part(me: &mut Developer, command: String) {
    let printed = me.type_in("", &command).await;
    assert_ne!(printed.code, Some(0), "{printed:#?}");
}

#[when(regex = r"^I have run these in turn, each with `(.*)`:$")]
async fn i_have_run_in_turn(me: &mut Developer, option: String, step: &Step) {
    for command in column(step) {
        let command = command.replacen("planloom", &format!("planloom {option}"), 1);
        i_have_run(me, command, String::new()).await;
    }
}

#[when("I have run these at once:")]
async fn i_have_run_at_once(me: &mut Developer, step: &Step) {
    join_all(column(step).into_iter().map(|command| me.ask(command))).await;
}

#[when(regex = r"^I have run `(.*)` (\d+) times at once$")]
async fn i_have_run_many(me: &mut Developer, command: String, count: usize) {
    join_all((0..count).map(|_| me.ask(&command))).await;
}

#[when(regex = r"^I run `(.*)` for at most (\d+) seconds$")]
async fn i_run_with_a_deadline(me: &mut Developer, command: String, seconds: u32) {
    me.last = me.run(&format!("timeout {seconds} {command}")).await;
}

#[when(regex = r"^I run `planloom (.*)` with no other program on PATH$")]
async fn i_run_with_no_path(me: &mut Developer, arguments: String) {
    me.last = me.run(&format!(r#"PATH=/nowhere "$(command -v planloom)" {arguments}"#)).await;
}

#[when(regex = r"^I run `(.*)` while no file can grow past (\d+) blocks$")]
async fn i_run_with_a_size_limit(me: &mut Developer, command: String, blocks: u32) {
    me.last = me.run(&format!("trap '' XFSZ; ulimit -f {blocks}; {command}")).await;
}

/// The command starts only once the pipe's reader has closed it.
#[when(regex = r"^I run `(.*)` into a pipe that nobody reads$")]
async fn i_run_into_a_closed_pipe(me: &mut Developer, command: String) {
    let writer = format!("until test -e gone; do sleep 0.05; done; {command} 2>&1; echo $? > code");
    let reader = "exec <&-; touch gone";
    me.last = me.run(&format!("{{ {writer}; }} | {{ {reader}; }}; exit \"$(cat code)\"")).await;
}

#[when(regex = "^I run `(.*)` in the plan's checkout, with its environment$")]
async fn i_run_in_the_checkout(me: &mut Developer, command: String) {
    me.last = me.run("planloom checkout last --json").await;
    let checkout = me.document();
    let script = format!("cd {} && . {} && {command}", checkout["path"], checkout["environment"]);
    me.last = me.run(&script).await;
}

/// For the rows of an outline that need no set-up.
#[given("I change nothing")]
fn i_change_nothing(_: &mut Developer) {}

#[given(regex = r#"^the variable (\w+) is "(.*)"$"#)]
fn a_variable(me: &mut Developer, name: String, value: String) {
    me.variables.push((name, unescape(&value)));
}

#[given(regex = r#"^the variable (\w+) holds "(.*)" and (\d+) numbers$"#)]
fn a_long_variable(me: &mut Developer, name: String, start: String, count: u32) {
    let numbers: Vec<_> = (1..=count).map(|number| number.to_string()).collect();
    me.shell_variables.insert(name, format!("{start} {}", numbers.join(".")));
}

#[given(expr = "{int} variables with long names")]
fn many_variables(me: &mut Developer, count: usize) {
    let names =
        (0..count).map(|number| format!("SOME_CLUSTER_SERVICE_{number}_PORT_80_TCP_ADDRESS"));
    me.variables.extend(names.map(|name| (name, "x".to_owned())));
}

#[given(expr = "I work in the folder {string}")]
fn i_work_in(me: &mut Developer, folder: String) {
    me.folder = folder.into();
}

#[given("my own settings:")]
fn my_settings(me: &mut Developer, step: &Step) {
    write(&me.scratch.path().join("config/planloom/config.toml"), contents(step));
}

#[given("I have no settings of my own")]
async fn no_settings(me: &mut Developer) {
    me.ask(r#"rm -r "$XDG_CONFIG_HOME/planloom""#).await;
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

#[then(regex = r#"^it says "(.*)" on (\d+) lines?$"#)]
fn it_says_on_lines(me: &mut Developer, words: String, count: usize) {
    let lines = me.last.stdout.lines().chain(me.last.stderr.lines());
    assert_eq!(lines.filter(|line| line.contains(&words)).count(), count, "{:#?}", me.last);
}

#[then(regex = r#"^(one|none) of those commands said "(.*)"$"#)]
fn a_command_said(me: &mut Developer, how_many: String, words: String) {
    assert_eq!(me.transcript.contains(&words), how_many == "one", "{}", me.transcript);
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

#[then(regex = r#"^its JSON starts with the field "(\w+)"$"#)]
fn its_json_starts_with(me: &mut Developer, field: String) {
    assert!(me.document().is_object());
    assert!(me.last.stdout.starts_with(&format!("{{\n  \"{field}\":")), "{:#?}", me.last);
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
