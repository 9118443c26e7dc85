//! The git changeset store and sandbox, on real repositories.

mod leftovers;
mod random_edits;

use std::{path::Path, process::Command};

use planloom::{
    Changeset, ChangesetStore, ErrorKind, GitChangesetStore, GitSandbox, PlanId, Purpose, Replay,
    Repository, Result, Revision, Sandbox, TreeId,
};
use tempfile::TempDir;

fn sh(folder: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn plan() -> PlanId {
    "01900000-0000-7000-8000-000000000001".parse().unwrap()
}

struct Project {
    folder: TempDir,
    store: GitChangesetStore,
    sandbox: GitSandbox,
    base: Revision,
}

impl Project {
    async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        sh(
            folder.path(),
            "git init -qb main user; cd user; git config user.name Ada; git config user.email a@b.c
             git config commit.gpgSign false; git config diff.noprefix true
             mkdir src sub; echo a > a; echo b > src/b; echo cache > .gitignore; git add -A
             git update-index --add --cacheinfo 160000,$(git hash-object a),sub
             git commit -qm first; git tag v1",
        );
        let repository = Repository::discover(&folder.path().join("user/src")).await.unwrap();
        let store = GitChangesetStore::new(repository.clone());
        let sandbox = GitSandbox::new(repository, folder.path().join("home"));
        let base = store.tip(None).await.unwrap().1;
        Self { folder, store, sandbox, base }
    }

    fn user(&self, script: &str) -> String {
        sh(&self.folder.path().join("user"), script)
    }

    /// Stands for another process, which shares the pool and knows nothing of what this one has seen.
    async fn other_sandbox(&self) -> GitSandbox {
        let repository = Repository::discover(&self.folder.path().join("user")).await.unwrap();
        GitSandbox::new(repository, self.sandbox.root())
    }

    async fn step(&self, script: &str) -> Result<Changeset> {
        let mut workspace = self.sandbox.open(&self.base.tree, Purpose::Step).await?;
        sh(workspace.root(), script);
        let output = workspace.snapshot().await;
        workspace.close().await;
        Ok(Changeset::new(self.base.tree.clone(), output?))
    }
}

#[tokio::test]
async fn what_cannot_be_a_target_is_refused() {
    let project = Project::new().await;
    let outside = Repository::discover(project.folder.path()).await;
    assert_eq!(outside.unwrap_err().kind(), ErrorKind::Validation);
    assert_eq!(project.store.tip(Some("new/one")).await.unwrap().1, project.base);
    for name in ["", "a..b", "-x", "HEAD", "main/under"] {
        let error = project.store.tip(Some(name)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Validation, "{name}");
    }
    project.user("git checkout -q --detach");
    assert_eq!(
        project.store.tip(None).await.unwrap_err().remedy(),
        Some(planloom::Remedy::ChooseTarget)
    );
    project.user("git checkout -q --orphan empty");
    assert!(project.store.tip(None).await.unwrap_err().to_string().contains("no commit"));
}

#[tokio::test]
async fn an_agents_git_touches_nothing_of_the_users() {
    let project = Project::new().await;
    project.user("echo mine > a; git stash -q");
    let before = project.user("git for-each-ref; cksum .git/config .git/index");
    let script = r#"test -z "$(git status -s)$(git stash list)"; git describe --tags
        echo c > a; git stash -q; git stash pop -q; git switch -qc other; git commit -qam x; git gc -q"#;
    let change = project.step(script).await.unwrap();
    assert_eq!(project.store.paths(&change).await.unwrap(), ["a"]);
    assert_eq!(project.user("git for-each-ref; cksum .git/config .git/index"), before);
}

#[tokio::test]
async fn a_reused_worktree_keeps_only_the_caches_that_are_named() {
    let project = Project::new().await;
    let workspace = project.sandbox.open(&project.base.tree, Purpose::Step).await.unwrap();
    sh(workspace.root(), "touch cache src/x sub/y; echo x > src/.gitignore; echo z > a");
    workspace.close().await;
    let keep = ["cache".to_owned(), "x".to_owned()];
    let open = |purpose| project.sandbox.open_keeping(&project.base.tree, purpose, &keep);
    let mut kept = open(Purpose::Step).await.unwrap();
    assert!(kept.root().join("cache").exists());
    assert_eq!(kept.snapshot().await.unwrap(), project.base.tree);
    kept.close().await;
    assert!(!open(Purpose::Gate).await.unwrap().root().join("cache").exists());
    assert!(project.step("test ! -e cache").await.unwrap().is_empty());
}

#[tokio::test]
async fn what_is_done_after_the_snapshot_does_not_reach_the_next_step() {
    let project = Project::new().await;
    for script in ["echo z > a", "rm a", "chmod +x a", "touch new", "mkdir new", "rmdir sub"] {
        let mut workspace = project.sandbox.open(&project.base.tree, Purpose::Step).await.unwrap();
        assert_eq!(workspace.snapshot().await.unwrap(), project.base.tree);
        sh(workspace.root(), script);
        workspace.close().await;
        assert!(project.step("test ! -e new; test -d sub").await.unwrap().is_empty(), "{script}");
    }
}

#[tokio::test]
async fn a_dropped_worktree_is_discarded() {
    let project = Project::new().await;
    let open = || project.sandbox.open(&project.base.tree, Purpose::Step);
    let first = open().await.unwrap();
    let second = open().await.unwrap();
    assert_ne!(first.root(), second.root());
    sh(first.root(), "touch cache");
    drop(first);
    let keep = ["cache".to_owned()];
    let again = project.sandbox.open_keeping(&project.base.tree, Purpose::Step, &keep);
    assert!(!again.await.unwrap().root().join("cache").exists());
}

#[tokio::test]
async fn files_that_git_would_lose_fail_the_step_by_name() {
    let project = Project::new().await;
    for (script, name) in [
        ("touch sub/lost", "sub/lost"),
        ("git init -q inner", "inner"),
        ("git init -q src", "src"),
        ("git clone -q . copy", "copy"),
    ] {
        let error = project.step(script).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Actor, "{error}");
        assert!(error.to_string().contains(name), "{error}");
        assert!(project.step("true").await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_quick_rewrite_that_keeps_the_size_and_an_old_date_is_recorded() {
    let project = Project::new().await;
    let mut workspace = project.sandbox.open(&project.base.tree, Purpose::Step).await.unwrap();
    for digit in 1..=4 {
        sh(workspace.root(), &format!("echo {digit} > a; touch -t 202001010000 a"));
        let tree = workspace.snapshot().await.unwrap();
        assert_eq!(sh(workspace.root(), &format!("git show {tree}:a")), digit.to_string());
    }
}

/// What a step finds in the folder `new`, after earlier `steps` and the `check` of the last one.
async fn files_after(steps: &[&str], check: &str) -> String {
    let project = Project::new().await;
    let mut tree = project.base.tree.clone();
    for (step, number) in steps.iter().zip(1..) {
        let mut workspace = project.sandbox.open(&tree, Purpose::Step).await.unwrap();
        sh(workspace.root(), step);
        tree = workspace.snapshot().await.unwrap();
        if number == steps.len() {
            sh(workspace.root(), check);
        }
        workspace.close().await;
    }
    let workspace = project.sandbox.open(&tree, Purpose::Step).await.unwrap();
    sh(workspace.root(), "grep -rs . new || true")
}

const NEW_FOLDER: &str = "mkdir new; echo A > new/v; touch -t 202001010000 new/v; sleep 0.05";

#[tokio::test]
async fn a_folder_comes_back_after_a_check_has_put_a_link_in_its_place() {
    assert_eq!(files_after(&[NEW_FOLDER, "true"], "mv new z; ln -s z new").await, "new/v:A");
}

#[tokio::test]
async fn a_checks_backdated_rewrite_in_a_new_folder_is_undone() {
    let check = "echo B > new/v; touch -t 202001010000 new/v";
    assert_eq!(files_after(&[NEW_FOLDER], check).await, "new/v:A");
}

#[tokio::test]
async fn a_step_can_stop_tracking_a_file_but_not_by_making_a_new_repository() {
    let ignore = "echo new/v > .gitignore";
    let untrack = [NEW_FOLDER, ignore, "git rm -q --cached new/v"];
    assert_eq!(files_after(&untrack, "true").await, "");
    let start_again = [NEW_FOLDER, ignore, "rm -rf .git; git init -q; git add ."];
    assert_eq!(files_after(&start_again, "true").await, "new/v:A");
}

#[tokio::test]
async fn line_endings_are_converted_only_where_a_step_asks_git_to() {
    let mut project = Project::new().await;
    project.user(
        r"printf 'x\r\n' | tee one two > three; git add one two three; git commit -qm windows",
    );
    project.base = project.store.tip(None).await.unwrap().1;
    let rule = "echo '* text=auto' > .gitattributes";
    for (script, with_crlf) in [
        ("git add --renormalize .", ""),
        ("git add --renormalize one", "three two"),
        (r"git add .gitattributes; printf 'y\r\n' >> two", "one three two"),
        (r"git add --renormalize .; printf 'y\r\n' >> two", ""),
        (r"printf 'y\r\n' >> two; git add two; printf 'z\r\n' >> two", "one three two"),
        ("git rm -q --cached two", "one three"),
        ("git add .gitattributes; git mv one first", "first three two"),
        ("rm -rf .git; git init -q; git add one two three", "one three two"),
    ] {
        let output = project.step(&format!("{rule}; {script}")).await.unwrap().output;
        let find = format!(r#"git grep -l "$(printf '\r')" {output} | cut -d: -f2 | xargs"#);
        assert_eq!(project.user(&find), with_crlf, "{script}");
    }
}

#[tokio::test]
async fn a_submodule_that_is_not_initialised_can_be_moved_but_not_changed() {
    let project = Project::new().await;
    let output = project.step("git mv sub src/sub").await.unwrap().output;
    let submodules = format!("git ls-tree -r {output} | grep ^160000 | cut -f2");
    assert_eq!(project.user(&submodules), "src/sub");

    let change = "git update-index --cacheinfo 160000,$(git hash-object src/b),sub";
    let error = project.step(change).await.unwrap_err().to_string();
    assert!(error.contains("the submodule sub is new, or at another commit"), "{error}");
}

#[tokio::test]
async fn a_staged_mode_reaches_no_file_outside_the_worktree() {
    let project = Project::new().await;
    let users = project.folder.path().join("user/src");
    let script = format!("git add --chmod=+x src/b; rm -r src; ln -s '{}' src", users.display());
    project.step(&script).await.unwrap();
    project.user("test ! -x src/b");
}

#[tokio::test]
async fn what_a_failed_snapshot_left_does_not_reach_the_next_step() {
    let project = Project::new().await;
    project.step("echo z > a; git init -q inner; sleep 0.1").await.unwrap_err();
    assert!(project.step("grep -x a a").await.unwrap().is_empty());
}

#[tokio::test]
async fn changesets_merge_or_name_their_clash() {
    let project = Project::new().await;
    let first = project.step("echo 1 > a").await.unwrap();
    let onto = async |script| {
        project.store.replay(&project.step(script).await.unwrap(), &first.output).await.unwrap()
    };
    let both = project.step("echo 1 > a; rm src/b").await.unwrap().output;
    assert_eq!(onto("rm src/b").await, Replay::Clean(both));
    assert_eq!(onto("echo 2 > a").await, Replay::Conflict(vec!["a".into()]));
    assert!(project.store.replay(&first, &TreeId::from("missing")).await.is_err());
}

#[tokio::test]
async fn pinned_work_survives_gc_and_its_patch_applies() {
    let project = Project::new().await;
    let change = project.step(r"printf '\0\1' > 'b in'; ln -s a link; chmod +x a").await.unwrap();
    project.store.pin(plan(), &change.output).await.unwrap();
    assert_eq!(project.user("git gc -q --prune=now; git log --all --format=%s"), "first");
    let patch = project.store.diff(&change).await.unwrap();
    std::fs::write(project.folder.path().join("patch"), patch).unwrap();
    let applied =
        project.user("git update-index -q --refresh; git apply --index ../patch; git write-tree");
    assert_eq!(applied, change.output.as_str());

    project.user("git config user.name ''");
    let line = [(change.output, "-F $(x)".to_owned())];
    let head = project.store.commit(plan(), &project.base, &line).await.unwrap().commit;
    let log = project.user(&format!("git gc -q --prune=now; git log --format='%ae %s' {head}"));
    assert_eq!(log, "a@b.c -F $(x)\na@b.c first");
}
