//! The store, planloom's home, and what may be kept in them.

use std::fs;

use cucumber::{given, then};

use super::developer::Developer;
use crate::needs::Database;

/// `$DATABASE` is not exported, so planloom learns the password only where a command gives it.
#[given(regex = r"^a Postgres database(?:, whose URL is \$DATABASE)?$")]
fn a_database(me: &mut Developer) {
    let url = me.database.insert(Database::create()).url.clone();
    me.shell_variables.insert("DATABASE".to_owned(), url);
}

fn replace_the_password(me: &mut Developer, replacement: &str) {
    let url = me.database.as_ref().unwrap().url.replace(":swordfish", replacement);
    me.shell_variables.insert("DATABASE".to_owned(), url);
}

#[given(regex = r#"^the password in \$DATABASE is "(\w+)"$"#)]
fn another_password(me: &mut Developer, password: String) {
    replace_the_password(me, &format!(":{password}"));
}

#[given(regex = r"^there is no password in \$DATABASE$")]
fn no_password(me: &mut Developer) {
    replace_the_password(me, "");
}

#[given("the database is my store, by the variables PLANLOOM_STORE and PGPASSWORD")]
fn the_database_is_my_store(me: &mut Developer) {
    let url = me.database.as_ref().unwrap().url.clone();
    me.variables.push(("PLANLOOM_STORE".to_owned(), url));
    me.variables.push(("PGPASSWORD".to_owned(), "swordfish".to_owned()));
}

#[given(regex = r#"^the store "(.*)" has been cut to (\d+) bytes$"#)]
async fn the_store_is_cut(me: &mut Developer, name: String, size: u32) {
    me.ask(&format!("truncate -s {size} '{name}'")).await;
}

#[given(regex = r#"^the store "(.*)" has been overwritten with text$"#)]
async fn the_store_is_overwritten(me: &mut Developer, name: String) {
    me.ask(&format!("seq 5000 > '{name}'")).await;
}

/// Byte 63 of a SQLite file is the lowest of its `user_version`.
#[given(regex = r#"^the store "(.*)" has the version number (\d+)$"#)]
fn the_store_has_a_version(me: &mut Developer, name: String, version: u8) {
    let path = me.project().join(name);
    let mut bytes = fs::read(&path).unwrap();
    bytes[63] = version;
    fs::write(path, bytes).unwrap();
}

#[given("an index of the store is damaged")]
async fn an_index_is_damaged(me: &mut Developer) {
    let root_page = "import sqlite3; db = sqlite3.connect('.git/planloom/state.db'); \
        print(db.execute('''SELECT rootpage FROM sqlite_schema WHERE name = 'plans_by_state' ''').fetchone()[0])";
    let page: usize = me.ask(&format!("python3 -c \"{root_page}\"")).await.trim().parse().unwrap();
    let path = me.project().join(".git/planloom/state.db");
    let mut bytes = fs::read(&path).unwrap();
    bytes[(page - 1) * 4096..page * 4096].fill(0xff);
    fs::write(path, bytes).unwrap();
}

#[given("the newest plan was made while the clock was ahead")]
async fn the_clock_was_ahead(me: &mut Developer) {
    let rewrite = "import sqlite3; db = sqlite3.connect('.git/planloom/state.db'); \
        db.execute('''UPDATE plans SET id = 'f' || substr(id, 2), row = replace(row, id, 'f' || substr(id, 2))'''); \
        db.commit()";
    me.ask(&format!("python3 -c \"{rewrite}\"")).await;
}

#[given("everything that planloom stores is readable by all, as an earlier version left it")]
async fn all_is_readable(me: &mut Developer) {
    me.ask(r#"chmod -R go+rX .git/planloom "$PLANLOOM_HOME""#).await;
}

#[then("only I can read what planloom stores")]
async fn only_i_can_read(me: &mut Developer) {
    let open = r#"find .git/planloom "$PLANLOOM_HOME" "$PLANLOOM_HOME"/* -maxdepth 0 -perm /077
        find .git/planloom/state.db "$PLANLOOM_HOME/plans" -perm /077"#;
    assert_eq!(me.ask(open).await, "");
}

/// It searches the store, the logs and prompts, the last plan's report, and all that any ref reaches.
#[then(regex = r#"^"(.*)" is kept (nowhere|somewhere)$"#)]
async fn is_kept(me: &mut Developer, text: String, place: String) {
    let everything = r#"cat .git/planloom/*.db*; planloom report last
        find "$PLANLOOM_HOME/plans" "$PLANLOOM_HOME"/worktrees/*/baselines -type f -exec cat {} +
        git rev-list --objects --all | cut -d' ' -f1 | git cat-file --batch"#;
    let printed = me.run(everything).await;
    assert_eq!(printed.stdout.contains(&text), place == "somewhere", "{}", printed.stderr);
}

#[then(regex = r#"^no file of git or planloom holds "(.*)"$"#)]
async fn no_file_holds(me: &mut Developer, words: String) {
    me.ask(&format!(r#"! grep -r '{words}' .git "$PLANLOOM_HOME""#)).await;
}

#[then("planloom has no refs left")]
async fn no_refs_are_left(me: &mut Developer) {
    me.expect_lines("git for-each-ref refs/planloom", "").await;
}

#[then("planloom's home holds nothing but locks")]
async fn home_holds_only_locks(me: &mut Developer) {
    me.expect_lines(r#"find "$PLANLOOM_HOME" -type f ! -name '*.lock'"#, "").await;
}

#[then(regex = r"^planloom's home holds no file over (\d+) MiB$")]
async fn home_holds_no_large_file(me: &mut Developer, size: u32) {
    me.expect_lines(&format!(r#"find "$PLANLOOM_HOME" -size +{size}M"#), "").await;
}

#[then(regex = r"^planloom's home holds the folders of (\d+) plans$")]
async fn home_holds_plans(me: &mut Developer, count: usize) {
    me.expect(false, r#"ls "$PLANLOOM_HOME/plans""#, |list| list.lines().count() == count).await;
}

#[then(regex = r"^planloom's home holds the steps' worktrees of (\d+) repository$")]
async fn home_holds_worktrees(me: &mut Developer, count: usize) {
    let script = r#"ls -d "$PLANLOOM_HOME"/worktrees/*/step/0"#;
    me.expect(false, script, |list| list.lines().count() == count).await;
}
