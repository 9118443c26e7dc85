//! Plan files, and the plans that planloom lists.

use std::fs;

use cucumber::{gherkin::Step, given, then, when};
use serde_json::{Value, json};

use super::{
    developer::Developer,
    helpers::{column, contents, quote, write},
};

/// The plan lies outside the checkout, as `../plan.md`.
fn write_plan(me: &Developer, text: &str) {
    write(&me.scratch.path().join("plan.md"), text);
}

#[given("the plan:")]
fn the_plan(me: &mut Developer, step: &Step) {
    write_plan(me, contents(step));
}

#[given(regex = r"^a plan whose step runs `(.*?)`(?: and checks `(.*)`)?$")]
fn a_one_step_plan(me: &mut Developer, shell: String, check: String) {
    let check = if check.is_empty() { check } else { format!("  check: `{check}`\n") };
    write_plan(me, &format!("- [ ] Work\n  shell: `{shell}`\n{check}"));
}

#[given(expr = "a plan whose step renames {string} to {string}, and installs the package {string}")]
fn a_plan_that_renames_and_installs(me: &mut Developer, old: String, new: String, package: String) {
    let folder = format!("node_modules/{package}");
    let install = format!("mkdir -p {folder}; touch {folder}/{package}.js");
    a_one_step_plan(me, format!("mv {old} {new}; {install}"), String::new());
}

/// Each row has a path, and the one line that the file holds.
#[given("a plan whose step writes these files:")]
fn a_plan_that_writes_files(me: &mut Developer, step: &Step) {
    let mut commands = Vec::new();
    for row in &step.table.as_ref().unwrap().rows {
        let path = quote(&row[0]);
        let line = quote(&row[1]);
        commands.push(format!("mkdir -p \"$(dirname {path})\"; echo {line} > {path}"));
    }
    a_one_step_plan(me, commands.join("; "), String::new());
}

#[given(expr = "a plan whose step has git ignore {string} and stop tracking it")]
fn a_plan_that_untracks(me: &mut Developer, file: String) {
    let shell = format!("echo {file} > .gitignore; git rm -q --cached {file}");
    a_one_step_plan(me, shell, String::new());
}

#[given(expr = "a plan whose step lists the credentials that it can read in the file {string}")]
fn a_plan_that_looks_for_credentials(me: &mut Developer, file: String) {
    let files = "grep -ls 'made up' .ssh/* .aws/* .config/gcloud/* .azure/* .netrc";
    let variable = "echo ${AWS_ACCESS_KEY_ID:+key}";
    a_one_step_plan(me, format!("(cd; {files}; {variable}) | xargs > {file}"), String::new());
}

#[given(expr = "a plan whose step leaves the note {string}, and fails if it could write the store")]
fn a_plan_that_tries_the_store(me: &mut Developer, note: String) {
    let writes = format!(r#"touch made "$NOTES/{note}""#);
    let is_refused = r#"test ! -w "$NOTES/plans.db" && test ! -w "$NOTES/plans.db-wal""#;
    a_one_step_plan(me, format!("try step; {writes} && {is_refused}"), String::new());
}

#[given(regex = r#"^the plan "(.*)", given to `(.*)` on stdin$"#)]
async fn a_plan_on_stdin(me: &mut Developer, plan: String, command: String) {
    me.ask(&format!("printf '%s\\n' {} | {command}", quote(&plan))).await;
}

#[given(regex = r#"^a plan whose step "(.*)" runs `(.*)`, given to `(.*)` on stdin$"#)]
async fn a_step_on_stdin(me: &mut Developer, title: String, shell: String, command: String) {
    a_plan_on_stdin(me, format!("{title}\n  shell: `{shell}`"), command).await;
}

#[given("the plan is a binary file")]
fn a_binary_plan(me: &mut Developer) {
    write_plan(me, &"\0".repeat(99));
}

#[given("the plan is an endless file")]
async fn an_endless_plan(me: &mut Developer) {
    me.ask("ln -sf /dev/zero ../plan.md").await;
}

#[given("a plan whose one step has a megabyte of details")]
async fn a_wordy_plan(me: &mut Developer) {
    me.ask("(echo '- [ ] Do it'; yes '  with these details' | head -c 1000000) > ../plan.md").await;
}

#[given(regex = r#"^a plan of (\d+) steps, each of which adds its number to "(.*)"$"#)]
fn a_counting_plan(me: &mut Developer, count: usize, name: String) {
    write_plan(me, &format!("Step\n  shell: `echo $PLANLOOM_STEP >> {name}`\n").repeat(count));
}

#[given(regex = r"^a plan that is a chain of (\d+) steps$")]
fn a_long_plan(me: &mut Developer, count: u32) {
    let plan: String = (1..=count).map(|number| format!("- [ ] Step {number}\n")).collect();
    write_plan(me, &plan);
}

#[given(regex = r"^a plan of (\d+) steps, all in parallel but the first and the last$")]
fn a_wide_plan(me: &mut Developer, count: u32) {
    let parts: String = (2..count).map(|number| format!("- [ ] T{number:03} [P] Part\n")).collect();
    write_plan(me, &format!("- [ ] T001 Start\n{parts}- [ ] T{count:03} Step {count}\n"));
}

#[given(regex = r#"^a committed spec-kit plan "(.*)" of (\d+) steps, each of which names a file$"#)]
async fn a_spec_kit_plan(me: &mut Developer, name: String, count: u32) {
    let plan: String =
        (1..=count).map(|it| format!("- [ ] T{it:03} Write it T{it:03}.txt\n")).collect();
    write(&me.project().join(name), &plan);
    me.set_up("git add -A; git commit -qm Plan").await;
}

async fn list_as_json(me: &Developer, options: &str) -> Value {
    serde_json::from_str(&me.ask(&format!("planloom {options} list --json")).await).unwrap()
}

/// The states in the output of `planloom list`.
fn states<'a>(list: &'a str) -> String {
    // Two spaces or more part the columns.
    let columns = |line: &'a str| line.split("  ").map(str::trim).filter(|it| !it.is_empty());
    Vec::from_iter(list.lines().map(|line| columns(line).nth(3).unwrap())).join(", ")
}

#[then("there are no plans")]
async fn there_are_no_plans(me: &mut Developer) {
    assert_eq!(list_as_json(me, "").await, json!({ "plans": [] }));
}

/// This works even where the repository or its settings cannot be read.
#[then("the repository's store holds no plan")]
async fn the_store_holds_no_plan(me: &mut Developer) {
    assert_eq!(list_as_json(me, "--store .git/planloom/state.db").await, json!({ "plans": [] }));
}

#[then(regex = r"^there (?:is|are) (\d+) plans?$")]
async fn there_are_plans(me: &mut Developer, count: usize) {
    me.expect(false, "planloom list", |list| list.lines().count() == count).await;
}

#[then(regex = r"^(\d+) plans? (?:is|are) queued$")]
async fn plans_are_queued(me: &mut Developer, count: usize) {
    me.expect(false, "planloom list --state queued", |list| list.lines().count() == count).await;
}

/// Newest first.
#[then(regex = r#"^the plans are "(.*)"$"#)]
async fn the_plans_are(me: &mut Developer, expected: String) {
    assert_eq!(states(&me.ask("planloom list").await), expected);
}

#[then(regex = r#"^it lists plans that are "(.*)"$"#)]
fn it_lists_plans(me: &mut Developer, expected: String) {
    assert_eq!(states(&me.last.stdout), expected, "{:#?}", me.last);
}

#[then(regex = r#"^the titles of the plans are "(.*)"$"#)]
async fn the_titles_are(me: &mut Developer, expected: String) {
    let list = list_as_json(me, "").await;
    let plans = list["plans"].as_array().unwrap();
    let titles: Vec<_> = plans.iter().map(|plan| plan["title"].as_str().unwrap()).collect();
    assert_eq!(titles.join(", "), expected);
}

#[then(regex = r"^the plan's diff changes (\d+) files$")]
async fn the_diff_changes(me: &mut Developer, count: usize) {
    me.expect_lines("planloom diff last | grep -c '^diff'", &count.to_string()).await;
}

#[then(regex = r#"^the checks ran in the slots "(.*)"$"#)]
async fn the_slots_were(me: &mut Developer, slots: String) {
    me.expect_lines(r#"sort -u "$NOTES/slots""#, &slots).await;
}

/// Each row is how one notice goes on, after the four words that name the plan.
#[then("the notices so far say that the plan:")]
fn the_notices_say(me: &mut Developer, step: &Step) {
    let notices = fs::read_to_string(me.note("messages")).unwrap();
    let rows = column(step);
    assert_eq!(notices.lines().count(), rows.len(), "{notices}");
    for (notice, row) in notices.lines().zip(rows) {
        let words: Vec<_> = notice.split(' ').skip(4).collect();
        let expected: Vec<_> = row.split(' ').collect();
        assert!(words.starts_with(&expected), "{notices}");
    }
}

#[when(expr = "{int} plans that count their test runs are run and applied at once")]
async fn plans_run_at_once(me: &mut Developer, count: usize) {
    let test = r#"echo run >> "$NOTES/test-runs"; echo "<testsuite><testcase name='it'/></testsuite>" > it.xml"#;
    let runs = (0..count).map(|number| {
        let plan = format!("- [ ] Add {number}\n  shell: `touch added-{number}.txt`");
        format!(
            "echo {} | planloom run - --apply --junit it.xml --test {}",
            quote(&plan),
            quote(test)
        )
    });
    let runs = Vec::from_iter(runs);
    futures_util::future::join_all(runs.iter().map(|run| me.ask(run))).await;
}

#[then(expr = "the tests ran at most {int} times")]
fn the_tests_ran_at_most(me: &mut Developer, most: usize) {
    let runs = std::fs::read_to_string(me.note("test-runs")).unwrap().lines().count();
    assert!(runs <= most, "they ran {runs} times");
}

/// Each row is a part of one item.
#[then("the report's list of what needs attention is:")]
async fn the_report_lists(me: &mut Developer, step: &Step) {
    me.last = me.run("planloom report last --json").await;
    let report = me.document();
    let items = report["attention"].as_array().unwrap();
    assert_eq!(items.len(), column(step).len(), "{items:#?}");
    for (item, words) in items.iter().zip(column(step)) {
        assert!(item.as_str().unwrap().contains(words), "{items:#?}");
    }
}
