//! What git holds afterwards: commits, branches, the index and the checkout's status.

use cucumber::{gherkin::Step, then};

use super::{
    developer::Developer,
    helpers::{column, joined},
};
use crate::support::list;

async fn expect_newest_commits(me: &Developer, branch: &str, subjects: &[&str]) {
    let log = format!("git log -{} --format=%s {branch}", subjects.len());
    me.expect_lines(&log, &subjects.join(", ")).await;
}

#[then(regex = r#"^the newest commits? on (\S+) (?:is|are) "(.*)"$"#)]
async fn the_newest_commits(me: &mut Developer, branch: String, subjects: String) {
    expect_newest_commits(me, &branch, &list(&subjects)).await;
}

#[then(regex = r"^the newest commits on (\S+) are:$")]
async fn the_newest_commits_by_table(me: &mut Developer, branch: String, step: &Step) {
    expect_newest_commits(me, &branch, &column(step)).await;
}

#[then(regex = r#"^the commits on (\S+) are "(.*)"$"#)]
async fn all_the_commits(me: &mut Developer, branch: String, subjects: String) {
    me.expect_lines(&format!("git log --format=%s {branch}"), &subjects).await;
}

#[then(regex = r#"^the commits that (\S+) adds to main are "(.*)"$"#)]
async fn the_added_commits(me: &mut Developer, branch: String, subjects: String) {
    me.expect_lines(&format!("git log --format=%s main..{branch}"), &subjects).await;
}

#[then(regex = r"^main(?: in (.*))? has (\d+) commits$")]
async fn main_has_commits(me: &mut Developer, folder: String, count: String) {
    assert_eq!(me.ask_in(&folder, "git rev-list --count main").await.trim(), count);
}

#[then(regex = r#"^they name the steps "(.*)"$"#)]
async fn commits_name_steps(me: &mut Developer, keys: String) {
    let format = "%(trailers:key=Planloom-Step,valueonly,separator=)";
    me.expect_lines(&format!("git log -{} --format='{format}'", list(&keys).len()), &keys).await;
}

#[then("the newest commit names a plan that is applied")]
async fn the_commit_names_a_plan(me: &mut Developer) {
    let id = me.ask("git log -1 --format='%(trailers:key=Planloom-Plan,valueonly)'").await;
    me.expect(false, &format!("planloom status '{}'", id.trim()), |it| it.contains("applied"))
        .await;
}

#[then("the plan is recorded as rolled back by the newest commit")]
async fn the_rollback_is_recorded(me: &mut Developer) {
    me.ask(r#"planloom status last --json | grep "rolled_back.*$(git rev-parse HEAD)""#).await;
}

#[then(regex = r"^the newest (\d+) commits have me as author and committer, and a good signature$")]
async fn commits_are_signed(me: &mut Developer, count: usize) {
    let log = format!("git log -{count} --format='%an %cn %G?'");
    me.expect_lines(&log, &vec!["Dev Dev G"; count].join(", ")).await;
}

#[then(regex = r"^the newest (\d+) commits on (\S+)(?: in (.*))? cancel out$")]
async fn commits_cancel_out(me: &mut Developer, count: u32, branch: String, folder: String) {
    let changes = format!("git diff-tree -r {branch}~{count} {branch}");
    assert_eq!(me.ask_in(&folder, &changes).await, "");
}

#[then(regex = r#"^the newest (\d+) commits change only "(.*)"$"#)]
async fn commits_change_only(me: &mut Developer, count: u32, names: String) {
    me.expect_lines(&format!("git diff --name-only HEAD~{count} HEAD"), &names).await;
}

#[then(regex = r#"^the files that differ from the branch (\S+) are "(.*)"$"#)]
async fn files_differ(me: &mut Developer, branch: String, names: String) {
    me.expect_lines(&format!("git diff --name-only {branch}"), &names).await;
}

#[then(regex = "^(nothing|the work) has landed$")]
async fn has_landed(me: &mut Developer, what: String) {
    let landed = me.ask("git log --format=%B").await.contains("Planloom-");
    assert_eq!(landed, what == "the work", "{:#?}", me.last);
}

#[then(expr = "the branch holds the files {string}")]
async fn the_branch_holds(me: &mut Developer, expected: String) {
    let files = me.ask("git ls-tree -r --full-tree --name-only HEAD").await;
    assert_eq!(files.lines().collect::<Vec<_>>().join(", "), expected, "{:#?}", me.last);
}

#[then(regex = r#"^"(.*)" is committed as executable$"#)]
async fn is_committed_as_executable(me: &mut Developer, name: String) {
    me.expect_lines(&format!("git ls-tree --format='%(objectmode)' HEAD '{name}'"), "100755").await;
}

#[then(regex = r"^I am on the branch (\S+)$")]
async fn i_am_on(me: &mut Developer, branch: String) {
    me.expect_lines("git branch --show-current", &branch).await;
}

#[then(regex = r#"^(.*) is on a branch whose name starts with "(.*)"$"#)]
async fn is_on_a_branch(me: &mut Developer, folder: String, start: String) {
    let branch = me.ask_in(&folder, "git branch --show-current").await;
    assert!(branch.starts_with(&start), "{branch}");
}

#[then(regex = r"^the only branch is (\S+)$")]
async fn the_only_branch(me: &mut Developer, branch: String) {
    me.expect_lines("git branch --format='%(refname:short)'", &branch).await;
}

#[then(regex = r"^there is no branch (\S+)$")]
async fn there_is_no_branch(me: &mut Developer, branch: String) {
    me.expect_lines(&format!("git branch --list {branch}"), "").await;
}

#[then(regex = r#"^(my checkout|the checkout ".*"|the worktree of ".*") is clean$"#)]
async fn is_clean(me: &mut Developer, folder: String) {
    assert_eq!(me.ask_in(&folder, "git status --porcelain").await, "");
}

#[then(regex = r#"^git's status(, with ignored files,)? is "(.*)"$"#)]
async fn the_status_is(me: &mut Developer, with_ignored: String, lines: String) {
    let option = if with_ignored.is_empty() { "" } else { "--ignored" };
    assert_eq!(joined(&me.ask(&format!("git status --porcelain {option}")).await), lines);
}

#[then("nothing is staged")]
async fn nothing_is_staged(me: &mut Developer) {
    me.ask("git diff --cached --quiet").await;
}

#[then(regex = r#"^git tracks "(.*)"$"#)]
async fn git_tracks(me: &mut Developer, names: String) {
    me.expect_lines("git ls-files", &names).await;
}

#[then(regex = r#"^git has no copy of "(.*)"$"#)]
async fn git_has_no_copy(me: &mut Developer, name: String) {
    me.ask(&format!("id=$(git hash-object '{name}') && ! git cat-file -e $id")).await;
}

#[then("git finds no damage in the repository")]
async fn git_finds_no_damage(me: &mut Developer) {
    me.ask("git fsck").await;
}

#[then("git knows of no worktree but my checkout")]
async fn no_other_worktree(me: &mut Developer) {
    me.expect(false, "git worktree list", |list| list.lines().count() == 1).await;
}

#[then("no hook has run")]
async fn no_hook_has_run(me: &mut Developer) {
    me.expect_lines(r#"ls "$NOTES""#, "").await;
}

#[then("my files are exactly what the agent makes when it is run by hand in the clone")]
async fn my_files_match_the_clone(me: &mut Developer) {
    let by_hand = r#"cd ../expected && sh "$NOTES/agent.sh" && git add -A && git write-tree"#;
    assert_eq!(me.ask("git add -A && git write-tree").await, me.ask(by_hand).await);
}
