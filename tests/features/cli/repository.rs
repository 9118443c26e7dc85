//! Setting up the repository, and what the developer does in it with git.

use std::fs;

use cucumber::{gherkin::Step, given, when};

use super::{
    developer::Developer,
    helpers::{contents, write, write_script},
};
use crate::support::list;

/// git for repositories that have no settings of their own.
const GIT: &str = "git -c protocol.file.allow=always -c user.name=A -c user.email=a@b";

#[given("a repository")]
async fn a_repository(me: &mut Developer) {
    me.ask(
        "git init -qb main && git config user.name Dev && git config user.email dev@example.com",
    )
    .await;
    me.ask("echo start > log.txt && git add -A && git commit -qm Start").await;
}

#[given("the repository has no commit")]
async fn no_commit(me: &mut Developer) {
    me.set_up("rm -rf .git; git init -q").await;
}

#[given("the repository keeps its refs in a reftable")]
async fn a_reftable(me: &mut Developer) {
    me.ask(
        "rm -rf .git; git init -qb main --ref-format=reftable; git config user.name Dev
        git config user.email dev@example.com; git add -A; git commit -qm Start",
    )
    .await;
}

#[given("a clone of the repository, to compare with")]
async fn a_clone(me: &mut Developer) {
    me.ask("git clone -q . ../expected").await;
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

#[given("these git settings:")]
async fn git_settings(me: &mut Developer, step: &Step) {
    for row in &step.table.as_ref().unwrap().rows {
        me.ask(&format!("git config {} {}", row[0], row[1])).await;
    }
}

#[given("git does not know who I am")]
async fn no_identity(me: &mut Developer) {
    me.set_up("git config --remove-section user; git config user.useConfigOnly true").await;
}

#[given("I sign my commits with an SSH key")]
async fn i_sign_commits(me: &mut Developer) {
    me.set_up(
        r#"ssh-keygen -qt ed25519 -N '' -f "$NOTES/key"
        echo "dev@example.com $(cat "$NOTES/key.pub")" > "$NOTES/signers"
        git config gpg.format ssh
        git config commit.gpgSign true
        git config user.signingKey "$NOTES/key"
        git config gpg.ssh.allowedSignersFile "$NOTES/signers""#,
    )
    .await;
}

#[given(expr = "the committed file {string}:")]
async fn the_committed_file(me: &mut Developer, name: String, step: &Step) {
    write(&me.project().join(&name), contents(step));
    me.ask(&format!("git add '{name}' && git commit -qm 'Add {name}'")).await;
}

#[given(regex = r#"^I have committed my work as "(.*)"$"#)]
#[when(regex = r#"^I have committed my work as "(.*)"$"#)]
async fn i_have_committed(me: &mut Developer, subject: String) {
    me.set_up(&format!("git add -A; git commit -qm '{subject}'")).await;
}

#[given(regex = r#"^I have committed a new file "(.*)" as "(.*)"$"#)]
#[when(regex = r#"^I have committed a new file "(.*)" as "(.*)"$"#)]
async fn i_have_committed_a_file(me: &mut Developer, name: String, subject: String) {
    me.set_up(&format!("touch '{name}'; git add '{name}'; git commit -qm '{subject}'")).await;
}

#[given(regex = r#"^I have committed "(\w+)" to "([^"]*)"(?: in the submodule "(.*)")?$"#)]
async fn i_have_committed_text(me: &mut Developer, text: String, name: String, submodule: String) {
    me.set_up(&format!("cd './{submodule}'; echo {text} > '{name}'; {GIT} commit -qam Mine")).await;
}

#[given(regex = r#"^I have committed the files "(.*)", of (\d+) lines each$"#)]
async fn i_have_committed_long_files(me: &mut Developer, names: String, lines: u32) {
    for name in list(&names) {
        me.ask(&format!("mkdir -p \"$(dirname '{name}')\"; seq {lines} > '{name}'")).await;
    }
    i_have_committed(me, "More".to_owned()).await;
}

#[given(regex = r#"^a file "(.*)" that git ignores, which holds "(\w+)"$"#)]
async fn an_ignored_file(me: &mut Developer, name: String, text: String) {
    me.set_up(&format!("echo {text} > '{name}'; echo '{name}' > .git/info/exclude")).await;
}

#[given(regex = r#"^an edit to "(.*)" is staged, and is not in the file$"#)]
async fn an_edit_is_only_staged(me: &mut Developer, name: String) {
    me.set_up(&format!(
        "echo mine > '{name}'; git add '{name}'; git show 'HEAD:{name}' > '{name}'"
    ))
    .await;
}

#[given(regex = r"^I have applied (and staged )?the plan's diff with git$")]
#[when(regex = r"^I have applied (and staged )?the plan's diff with git$")]
async fn i_have_applied_the_diff(me: &mut Developer, staged: String) {
    let option = if staged.is_empty() { "" } else { "--index" };
    me.ask(&format!("planloom diff last | git apply {option}")).await;
}

#[when(regex = r"^I have run `(.*)` after git has pruned all that it can$")]
async fn i_have_run_after_pruning(me: &mut Developer, command: String) {
    me.set_up(&format!("git reflog expire --expire=now --all; git gc --prune=now; {command}"))
        .await;
}

#[given("I am half way through a merge")]
async fn a_merge(me: &mut Developer) {
    me.ask("git merge --no-ff --no-commit $(git commit-tree -p @ -m Side '@^{tree}')").await;
}

#[given("I am half way through a rebase")]
async fn a_rebase(me: &mut Developer) {
    me.ask("GIT_SEQUENCE_EDITOR='echo break >' git rebase -i HEAD").await;
}

#[given("I am half way through a cherry-pick that conflicts")]
async fn a_cherry_pick(me: &mut Developer) {
    me.ask(
        "git switch -qc side HEAD~; echo side > log.txt; git commit -qam Side; git switch -q main
        ! git cherry-pick side",
    )
    .await;
}

#[given("the repository has a submodule")]
async fn a_submodule(me: &mut Developer) {
    me.set_up(&format!("git clone . ../m; {GIT} submodule add ../m; git commit -m Sub")).await;
}

/// Each has a `file` that holds its name, and ignores `*.o`. Their origins are then deleted.
#[given(
    "a submodule \"third party/lib\" that has a submodule \"deep\", and one called \"unused\" that is not initialised"
)]
async fn nested_submodules(me: &mut Developer) {
    me.set_up(&format!(
        r#"git() {{ command {GIT} "$@"; }}
        for name in deep lib unused; do
          git init -q ../$name
          (cd ../$name; echo $name > file; echo '*.o' > .gitignore; git add -A; git commit -qm One)
        done
        (cd ../lib; git submodule add ../deep; git commit -qm Nest)
        git submodule add ../lib 'third party/lib'; git submodule add ../unused; git commit -qm Use
        git submodule update --init --recursive; git submodule deinit unused
        rm -rf ../deep ../lib ../unused"#
    ))
    .await;
}

#[given(regex = r#"^main names a commit that the submodule "(.*)" lacks$"#)]
async fn a_missing_commit(me: &mut Developer, path: String) {
    me.set_up(&format!(
        r#"git update-index --cacheinfo "160000,$(git rev-parse HEAD),{path}"; git commit -qm Bump"#
    ))
    .await;
}

#[given(regex = r#"^"(\w+)" is a repository of its own$"#)]
async fn a_nested_repository(me: &mut Developer, name: String) {
    me.set_up(&format!("git init -q {name}; {GIT} -C {name} commit -qm One --allow-empty")).await;
}

#[given(regex = r#"^I have cloned "(\w+)" to "(\w+)" in (.*)$"#)]
async fn i_have_cloned(me: &mut Developer, from: String, to: String, folder: String) {
    let to = me.locate(&folder).await.join(to);
    me.ask(&format!("git clone -q {from} {to:?}")).await;
}

#[given(regex = "^a pre-commit hook that runs `(.*)`$")]
fn a_hook(me: &mut Developer, command: String) {
    write_script(&me.project().join(".git/hooks/pre-commit"), &command);
}

/// Each leaves the note "hook".
#[given(regex = r#"^the hooks "(.*)", which all refuse$"#)]
fn refusing_hooks(me: &mut Developer, names: String) {
    for name in list(&names) {
        write_script(&me.project().join(".git/hooks").join(name), r#"touch "$NOTES/hook"; exit 1"#);
    }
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

#[given(expr = "the repository has a clean filter for {string} that cannot run")]
async fn a_broken_filter(me: &mut Developer, glob: String) {
    me.ask(&format!("mkdir -p .git/info; echo '{glob} filter=scrub' > .git/info/attributes; git config filter.scrub.clean .git/scrub")).await;
}

#[given(expr = "Git LFS tracks {string}")]
async fn lfs_tracks(me: &mut Developer, glob: String) {
    me.ask(&format!(
        "git lfs install --local --skip-repo && git lfs track '{glob}' && git add -A && git commit -qm Track"
    ))
    .await;
}

#[given(expr = "the repository keeps {string} in LFS")]
async fn it_uses_lfs(me: &mut Developer, glob: String) {
    me.ask(&format!(
        "git lfs install --local && git lfs track '{glob}' && git add -A && git commit -qm LFS"
    ))
    .await;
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

#[when(regex = r#"^I run `(.*)`, and it is killed as it calls git with "(.*)"$"#)]
async fn i_run_until_killed(me: &mut Developer, command: String, words: String) {
    git_is_intercepted(me, words, "kill -9 $PPID; exit 1".to_owned()).await;
    me.last = me.run(&format!("{command}; exit $?")).await;
    git_works_again(me);
}
