//! A repository with a user's work in it, and a plan that is killed on its way there.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tempfile::TempDir;

/// Steps 1 and 2 run side by side and conflict, so that 2 runs again.
const PLAN: &str = r#"
- [ ] Add pears
  shell: `echo "1 $PLANLOOM_ATTEMPT" >>"$SCENE/runs"; echo pears >>list; LINGER=1 git version`
- [ ] Add plums
  after: none
  shell: `echo "2 $PLANLOOM_ATTEMPT" >>"$SCENE/runs"; echo plums >>list; mkdir new; cp list new/copy`
- [ ] Clear out
  after: 1
  shell: `echo "3 $PLANLOOM_ATTEMPT" >>"$SCENE/runs"; rm -r old; LINGER=1 git version`
"#;
/// In the place of step 3, an agent that leaves a file behind until its reviewer objects to that.
const REVIEWED_STEP: &str = "- [ ] Clear out\n  after: 1\n";
const REVIEW_SETTINGS: &str = r#"
agent-cmd = '''
echo "3 $PLANLOOM_ATTEMPT" >>"$SCENE/runs"; rm -rf old; touch todo
if grep -q 'Remove todo'; then rm todo; fi; LINGER=1 git version'''
reviewer-cmd = '''
LINGER=1 git version
test -e todo || exec echo '{"findings": []}'
echo '{"findings": [{"severity": "must_fix", "text": "Remove todo"}]}' '''
"#;
const RUN: &str =
    "run ../plan.md --jobs 2 --retries 0 --test 'LINGER=1 git version' --trust-exit-code --apply";
const SET_UP: &str = "
    git init -q -b main --template=; mkdir old ../calls ../bin ../tmp
    echo apples >list; echo stale >old/file; echo one >notes; git add .; git commit -qm Start
    echo staged >>notes; git add notes; echo unstaged >>notes; echo mine >untracked";
/// All that a user could see of the repository, less the ids of commits, which hold the time.
const LOOK: &str = "
    git log --format='%T %s'; git status --porcelain --branch; git ls-files --stage
    grep -r '' . --exclude-dir=.git | sort; find .git -name '*.lock' ! -path '*/planloom/*'";

#[derive(Debug, Clone, Copy)]
pub enum Kill {
    Never,
    /// At this call of git, counted from 1, which then never runs.
    Before(usize),
    /// Once this call of git has done its work, unknown to planloom.
    After(usize),
    Timed {
        wait: Duration,
        whole_group: bool,
    },
}

pub struct Scene {
    folder: TempDir,
    is_created: bool,
    /// How each process so far was to end, for a failure's message.
    lives: Vec<Kill>,
}

impl Scene {
    pub fn new() -> Self {
        let scene = Self { folder: TempDir::new().unwrap(), is_created: false, lives: Vec::new() };
        let at = |name| scene.folder.path().join(name);
        fs::create_dir(at("project")).unwrap();
        fs::write(at("plan.md"), PLAN).unwrap();
        scene.ask(SET_UP);
        let wrapper = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/crash/git.sh");
        std::os::unix::fs::symlink(wrapper, at("bin/git")).unwrap();
        scene
    }

    /// The same, with an agent and a reviewer for the last step.
    pub fn reviewed() -> Self {
        let scene = Self::new();
        let at = |name| scene.folder.path().join(name);
        let (first_steps, _) = PLAN.split_once("- [ ] Clear out").unwrap();
        fs::write(at("plan.md"), format!("{first_steps}{REVIEWED_STEP}")).unwrap();
        fs::create_dir_all(at(".config/planloom")).unwrap();
        fs::write(at(".config/planloom/config.toml"), REVIEW_SETTINGS).unwrap();
        scene
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        let root = self.folder.path();
        shell.args(["-ec", script]).current_dir(root.join("project")).stdin(Stdio::null());
        shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        shell.env("SCENE", root).env("HOME", root).env("TMPDIR", root.join("tmp"));
        let binary = std::env::var_os("CARGO_BIN_EXE_planloom");
        shell.env("BINARY", binary.unwrap_or(env!("CARGO_BIN_EXE_planloom").into()));
        shell.env("GIT_CONFIG_NOSYSTEM", "1").env("EMAIL", "ada@example.com");
        shell.env("GIT_AUTHOR_NAME", "Ada").env("GIT_COMMITTER_NAME", "Ada");
        shell
    }

    fn ask(&self, script: &str) -> String {
        let output = self.shell(script).output().unwrap();
        assert!(output.status.success(), "{script}, after {:?}: {output:?}", self.lives);
        String::from_utf8(output.stdout).unwrap()
    }

    fn document(&self, command: &str) -> Value {
        serde_json::from_str(&self.ask(&format!("exec \"$BINARY\" --json {command}"))).unwrap()
    }

    /// Runs or resumes the plan, and says whether it was killed. If not, it must have succeeded.
    pub fn drive(&mut self, kill: Kill) -> bool {
        self.lives.push(kill);
        let command = if self.is_created { "resume last" } else { RUN };
        let mut shell = self.shell(&format!(
            "PATH=$SCENE/bin:$PATH VICTIM=$$ exec \"$BINARY\" {command} >../said 2>&1"
        ));
        shell.env("LIFE", self.lives.len().to_string()).process_group(0);
        match kill {
            Kill::Before(call) => shell.env("KILL_AT", format!("before {call}")),
            Kill::After(call) => shell.env("KILL_AT", format!("after {call}")),
            _ => &mut shell,
        };
        let mut child = shell.spawn().unwrap();
        if let Kill::Timed { wait, whole_group } = kill {
            sleep(wait);
            let send = if whole_group { kill_process_group } else { kill_process };
            _ = send(Pid::from_child(&child), Signal::KILL);
        }
        let status = child.wait().unwrap();
        let is_killed = status.signal() == Some(Signal::KILL.as_raw());
        assert!(is_killed || status.success(), "{:?}: {}", self.lives, self.ask("cat ../said"));
        self.is_created =
            self.is_created || !is_killed || self.document("list")["plans"][0].is_object();
        if is_killed && self.is_created {
            let plan = self.document("status last");
            let runs = plan["steps"].as_array().unwrap().iter().any(|it| it["state"] == "running");
            let seems_alive = runs || plan["state"] == "processing" && plan["interrupted"] != true;
            assert!(!seems_alive, "after {:?}: {plan}", self.lives);
        }
        is_killed
    }

    pub fn git_calls(&self) -> usize {
        fs::read_dir(self.folder.path().join("calls")).unwrap().count()
    }

    pub fn events(&self) -> Vec<Value> {
        if !self.is_created {
            return Vec::new();
        }
        self.document("log last")["events"].as_array().unwrap().clone()
    }

    /// Checks a finished plan, and gives what it left in the repository.
    pub fn outcome(&self) -> String {
        self.assert_nothing_is_repeated();
        self.assert_nothing_runs();
        self.ask(LOOK)
    }

    fn assert_nothing_is_repeated(&self) {
        let events = self.events();
        let lives = &self.lives;
        assert_eq!(events.last().unwrap()["name"], "apply_complete", "after {lives:?}");
        let mut done = BTreeSet::new();
        let mut starts = BTreeMap::new();
        let mut allowed = BTreeSet::new();
        let mut with_reviewer = BTreeSet::new();
        for event in &events {
            let Some(step) = event["step"].as_str() else { continue };
            match event["name"].as_str().unwrap() {
                "step_started" => {
                    assert!(!done.contains(step), "{step} ran again after {lives:?}");
                    let attempt = starts.entry(step).and_modify(|count| *count += 1).or_insert(1);
                    // Work that is with the reviewer is not done again.
                    if !with_reviewer.contains(step) {
                        allowed.insert(format!("{step} {attempt}"));
                    }
                }
                "step_submitted" => _ = with_reviewer.insert(step),
                "step_failed" => _ = with_reviewer.remove(step),
                "execute_step" => assert!(done.insert(step), "{step} ended twice after {lives:?}"),
                "step_conflicted" => assert!(done.remove(step) && step == "2"),
                _ => {}
            }
        }
        let count = |name| events.iter().filter(|event| event["name"] == name).count();
        assert!(
            count("step_failed") <= 1 && count("reviewed") <= 1,
            "a review was repeated: {lives:?}"
        );
        for run in self.ask("cat ../runs").lines() {
            assert!(allowed.remove(run), "the attempt {run} is not on record, after {lives:?}");
        }
    }

    /// A git that lost its parent is given time to end by itself.
    fn assert_nothing_runs(&self) {
        let mark = OsString::from(format!("SCENE={}", self.folder.path().display()));
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        let start = Instant::now();
        loop {
            let mut system = System::new().unwrap();
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
            let left = system.processes().values().find(|it| it.environ().contains(&mark));
            let Some(left) = left else { return };
            assert!(start.elapsed().as_secs() < 20, "{:?} outlived {:?}", left.name(), self.lives);
            sleep(Duration::from_millis(50));
        }
    }
}
