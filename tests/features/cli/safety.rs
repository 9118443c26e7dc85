//! The steps about work that could be lost, leaked or wrongly counted as done.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use cucumber::{gherkin::Step, given, then, when};

use super::Developer;

fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[given(regex = "^a pre-commit hook that runs `(.*)`$")]
fn a_hook(me: &mut Developer, command: String) {
    write_script(&me.project().join(".git/hooks/pre-commit"), &command);
}

/// `\n` in the value is a line break.
#[given(regex = r#"^the variable (\w+) is "(.*)"$"#)]
fn a_variable(me: &mut Developer, name: String, value: String) {
    me.variables.push((name, value.replace("\\n", "\n")));
}

#[given("the database is my store, by the variables PLANLOOM_STORE and PGPASSWORD")]
fn the_database_is_my_store(me: &mut Developer) {
    let url = me.database.as_ref().unwrap().url.clone();
    me.variables.push(("PLANLOOM_STORE".to_owned(), url));
    me.variables.push(("PGPASSWORD".to_owned(), "swordfish".to_owned()));
}

#[given(expr = "I work in the folder {string}")]
fn i_work_in(me: &mut Developer, folder: String) {
    me.folder = folder.into();
}

/// The stand-in runs the command just before the real git, in each call that has these words.
#[given(regex = "^whenever git is called with \"(.*)\", `(.*)` happens first$")]
async fn git_is_intercepted(me: &mut Developer, words: String, command: String) {
    let git = me.ask("command -v git").await;
    let project = me.project();
    let body = format!(
        "case \"$*\" in *'{words}'*) (cd {project:?} && {command}) || exit;; esac\nexec {} \"$@\"",
        git.trim()
    );
    write_script(&me.scratch.path().join("notes/bin/git"), &body);
}

#[given("git works again")]
#[when("git works again")]
fn git_works_again(me: &mut Developer) {
    fs::remove_file(me.scratch.path().join("notes/bin/git")).unwrap();
}

#[given(regex = "^(claude|codex|gemini) writes a file and prints:$")]
fn an_agent_prints(me: &mut Developer, name: String, step: &Step) {
    let events = step.docstring.as_deref().unwrap().trim();
    let body = format!(
        "touch half.txt\nwhile read -r line; do case $line in {{*) echo \"$line\";; *) eval \"$line\";; esac; done <<'END'\n{events}\nEND"
    );
    write_script(&me.scratch.path().join("notes/bin").join(name), &body);
}

#[given("the newest plan was made while the clock was ahead")]
async fn the_clock_was_ahead(me: &mut Developer) {
    let rewrite = "import sqlite3; db = sqlite3.connect('.git/planloom/state.db'); \
        db.execute('''UPDATE plans SET id = 'f' || substr(id, 2), row = replace(row, id, 'f' || substr(id, 2))'''); \
        db.commit()";
    me.ask(&format!("python3 -c \"{rewrite}\"")).await;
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

#[then(expr = "the file {string} says {string}")]
fn the_file_says(me: &mut Developer, name: String, expected: String) {
    let text = fs::read_to_string(me.project().join(name)).unwrap();
    assert_eq!(text.lines().collect::<Vec<_>>().join(", "), expected);
}

#[then(expr = "the branch holds the files {string}")]
async fn the_branch_holds(me: &mut Developer, expected: String) {
    let files = me.ask("git ls-tree -r --full-tree --name-only HEAD").await;
    assert_eq!(files.lines().collect::<Vec<_>>().join(", "), expected, "{:#?}", me.last);
}

#[then("my checkout is clean")]
async fn my_checkout_is_clean(me: &mut Developer) {
    assert_eq!(me.ask("git status --porcelain").await, "");
}

#[given("a clone of it that has only the newest files' contents")]
async fn a_partial_clone(me: &mut Developer) {
    me.ask(
        r#"git config uploadpack.allowFilter true; echo more >> log.txt; git commit -qam More
        git clone -q --filter=blob:none "file://$PWD" clone"#,
    )
    .await;
    me.folder = "clone".into();
}

/// The filter needs a file in the git directory, as git-crypt needs its key.
#[given(expr = "the committed file {string} is encrypted by a filter of the repository's own")]
async fn an_encrypted_file(me: &mut Developer, name: String) {
    me.ask(&format!(
        r#"touch .git/key; echo '{name} filter=crypt' > .gitattributes; echo plain > {name}
        cipher='test -e "$(git rev-parse --git-dir)/key" && tr a-z n-za-m'
        git config filter.crypt.clean "$cipher"; git config filter.crypt.smudge "$cipher"
        git config filter.crypt.required true; git add -A; git commit -qm Encrypt"#
    ))
    .await;
}

#[given(expr = "Git LFS tracks {string}")]
async fn lfs_tracks(me: &mut Developer, glob: String) {
    me.ask(&format!(
        "git lfs install --local --skip-repo && git lfs track '{glob}' && git add -A && git commit -qm Track"
    ))
    .await;
}

#[given("I am half way through a cherry-pick that conflicts")]
async fn a_cherry_pick(me: &mut Developer) {
    me.ask(
        "git switch -qc side HEAD~; echo side > log.txt; git commit -qam Side; git switch -q main
        ! git cherry-pick side",
    )
    .await;
}

#[given("the repository keeps its refs in a reftable")]
async fn a_reftable(me: &mut Developer) {
    me.ask(
        "rm -rf .git; git init -qb main --ref-format=reftable; git config user.name Dev
        git config user.email dev@example.com; git add -A; git commit -qm Start",
    )
    .await;
}

#[given(expr = "{int} variables with long names")]
fn many_variables(me: &mut Developer, count: usize) {
    let names =
        (0..count).map(|number| format!("SOME_CLUSTER_SERVICE_{number}_PORT_80_TCP_ADDRESS"));
    me.variables.extend(names.map(|name| (name, "x".to_owned())));
}

#[then("the agent was never called")]
fn the_agent_was_never_called(me: &mut Developer) {
    assert!(!me.scratch.path().join("notes/calls").exists());
}

#[then(expr = "the agent's last prompt says {string}")]
fn the_prompt_says(me: &mut Developer, words: String) {
    let prompt = fs::read_to_string(me.scratch.path().join("notes/prompt")).unwrap();
    assert!(prompt.contains(&words), "{prompt}");
}

#[given(expr = "the repository keeps {string} in LFS")]
async fn it_uses_lfs(me: &mut Developer, glob: String) {
    me.ask(&format!(
        "git lfs install --local && git lfs track '{glob}' && git add -A && git commit -qm LFS"
    ))
    .await;
}

#[given(expr = "the repository has a clean filter for {string} that cannot run")]
async fn a_broken_filter(me: &mut Developer, glob: String) {
    me.ask(&format!("mkdir -p .git/info; echo '{glob} filter=scrub' > .git/info/attributes; git config filter.scrub.clean .git/scrub")).await;
}
