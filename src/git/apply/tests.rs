use std::{process::Command, sync::Arc};

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::plan::record::{Head, PlanSpec, Revision};

/// `main` is the base. The plan edits a file, adds one, and swaps files and folders.
const START: &str = "
    git init -qb main; git config user.name Ada; git config user.email a@b.c
    git config commit.gpgSign false; mkdir dir
    for file in edit other file dir/x; do echo old > $file; done; git add -A; git commit -qm base
    git switch -qc plan; rm -r file dir; mkdir file deep; ln -s file dir
    for file in edit added file/x deep/y; do echo new > $file; done; git add -A; git commit -qm plan
    git switch -q main; git tag base";

struct Recorded(bool);

#[async_trait]
impl Intent for Recorded {
    fn is_recorded(&self) -> bool {
        self.0
    }

    async fn record(&mut self) -> Result<()> {
        self.0 = true;
        Ok(())
    }
}

struct Project(TempDir);

impl Project {
    fn after(script: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.sh(&format!("{START}\n{script}"));
        project
    }

    fn sh(&self, script: &str) -> String {
        let run = Command::new("sh").args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(run.status.success(), "{script}: {}", String::from_utf8_lossy(&run.stderr));
        String::from_utf8_lossy(&run.stdout).trim_end().to_owned()
    }

    fn revision(&self, name: &str) -> Revision {
        let id = |suffix| self.sh(&format!("git rev-parse '{name}{suffix}'"));
        Revision::new(id(""), id("^{tree}").into())
    }

    async fn apply(&self, target: &str, intent: &mut Recorded) -> Result<Landing> {
        let mut spec = PlanSpec::default();
        spec.settings.target = Some(target.into());
        let candidate = Candidate {
            plan_id: uuid::Uuid::nil().into(),
            spec: Arc::new(spec),
            base: Some(self.revision("base")),
            head: Head { digest: "head".into(), revision: Some(self.revision("plan")) },
            results: Vec::new(),
            ticks: None,
            source: None,
            cancellation: CancellationToken::new(),
        };
        GitApplier::new(Repository::discover(self.0.path()).await?).apply(&candidate, intent).await
    }
}

#[tokio::test]
async fn work_lands_wherever_the_branch_is() {
    for (script, target, checkout, status) in [
        ("echo 1 > other; git add other; echo 2 > other", "main", ".", "MM other"),
        ("", "new/branch", ".", ""),
        ("git worktree add -qb side .git/side", "side", ".git/side", ""),
        ("git sparse-checkout set --no-cone /other", "main", ".", ""),
        ("git worktree add -qb gone gone; rm -r gone; mkdir gone", "gone", ".", ""),
    ] {
        let project = Project::after(script);
        let mut intent = Recorded(false);
        for _ in 0..2 {
            assert_eq!(project.apply(target, &mut intent).await.unwrap(), Landing::Landed);
        }
        assert!(intent.0);
        assert_eq!(project.revision(target), project.revision("plan"));
        assert_eq!(project.sh(&format!("git -C {checkout} status --porcelain")), status);
    }
}

#[tokio::test]
async fn the_users_work_is_never_overwritten() {
    for (script, named) in [
        ("echo mine > edit", ": edit"),
        ("echo mine > edit; git add edit; echo old > edit", ": edit"),
        ("git update-index --assume-unchanged edit; echo mine > edit", ": edit"),
        ("rm edit", ": edit"),
        ("echo added > .gitignore; echo mine > added", ": added"),
        ("echo mine > dir/mine", ": dir/mine"),
        ("echo mine > deep", ": deep"),
        ("git merge -qs ours --no-ff --no-commit plan", "a merge"),
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "a rebase"),
    ] {
        let project = Project::after(script);
        let mut intent = Recorded(false);
        let state = || project.sh("git rev-parse main; cksum .git/index; grep -r . *");
        let before = state();
        let error = project.apply("main", &mut intent).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Conflict, "{script}: {error}");
        assert!(error.to_string().contains(named), "{script}: {error}");
        assert_eq!((state(), intent.0), (before, false));
    }
}

#[tokio::test]
async fn a_moved_branch_is_left_alone() {
    let project = Project::after("git commit -q --allow-empty -m moved");
    let moved = Landing::Moved(project.revision("main"));
    assert_eq!(project.apply("main", &mut Recorded(false)).await.unwrap(), moved);
}

#[tokio::test]
async fn a_recorded_intent_rolls_forward_over_nothing_but_its_own_work() {
    for script in ["git read-tree plan", "rm -r edit dir", "git read-tree --reset -u plan"] {
        let project = Project::after(script);
        assert_eq!(project.apply("main", &mut Recorded(true)).await.unwrap(), Landing::Landed);
        assert_eq!(project.sh("git status --porcelain; cat edit file/x"), "new\nnew");
    }
    let project = Project::after("git read-tree plan; echo mine > edit");
    let error = project.apply("main", &mut Recorded(true)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
}
