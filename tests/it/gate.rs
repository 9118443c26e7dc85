//! The test gate, on model-labelled cases that run the real programs.

mod any;
mod cargo;
mod coverage;
mod go;
mod hollow;
mod javascript;
mod junit;
mod original;
mod pytest;
mod unittest;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use planloom::{
    Candidate, DirectorySandbox, Gate, Judgement, MemoryChangesetStore, PlanId, PlanSpec, Revision,
    Sandbox, TestGate, TestSettings, Verdict,
};
use tempfile::TempDir;

/// Makes a test of each row: `name: case => Judgement, "what the headline says";`.
macro_rules! cases {
    ($($name:ident: $case:expr => $judgement:ident, $headline:expr;)*) => {$(
        #[tokio::test]
        async fn $name() {
            $case.expect(planloom::Judgement::$judgement, $headline).await;
        }
    )*};
}
use cases;

type Files = BTreeMap<String, Vec<u8>>;

/// A project, a change to it, and the command that tests it.
struct Case {
    settings: TestSettings,
    base: Files,
    change: Files,
    removed: Vec<String>,
    needs: Vec<&'static str>,
    folder: TempDir,
}

impl Case {
    fn new(command: &str) -> Self {
        Self {
            settings: TestSettings::new(command),
            base: Files::new(),
            change: Files::new(),
            removed: Vec::new(),
            needs: Vec::new(),
            folder: TempDir::with_prefix("it's a $gate ").unwrap(),
        }
    }

    /// A file that the base has too.
    fn with(mut self, path: &str, text: &str) -> Self {
        self.base.insert(path.into(), text.into());
        self
    }

    /// A file that the change writes.
    fn change(mut self, path: &str, text: &str) -> Self {
        self.change.insert(path.into(), text.into());
        self
    }

    /// The change replaces `old` with `new` in a file.
    fn edit(self, path: &str, old: &str, new: &str) -> Self {
        let text = self.change.get(path).unwrap_or_else(|| &self.base[path]);
        let text = String::from_utf8(text.clone()).unwrap();
        assert!(text.contains(old), "{path} has no {old:?}");
        self.change(path, &text.replace(old, new))
    }

    /// A file that the change removes.
    fn remove(mut self, path: &str) -> Self {
        self.removed.push(path.into());
        self
    }

    /// A file that the change moves.
    fn rename(mut self, from: &str, to: &str) -> Self {
        self.change.insert(to.into(), self.base[from].clone());
        self.remove(from)
    }

    /// A command that succeeds where the case can run.
    fn needs(mut self, command: &'static str) -> Self {
        self.needs.push(command);
        self
    }

    fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeout = limit;
        self
    }

    /// Makes this check and no other.
    fn only(mut self, check: planloom::TestCheck) -> Self {
        self.settings.checks = vec![check];
        self
    }

    fn can_run(&self) -> bool {
        self.needs.iter().all(|probe| crate::needs::works(probe, "a gate test"))
    }

    /// The gate, the finished work, and where its log will be.
    fn gate(&self) -> (TestGate, Candidate, PathBuf) {
        let trees = Arc::new(MemoryChangesetStore::default());
        let sandbox = Arc::new(DirectorySandbox::new(self.folder.path(), Arc::clone(&trees)));
        let base = trees.insert(self.base.clone());
        let mut head: Files = self.base.clone().into_iter().chain(self.change.clone()).collect();
        head.retain(|path, _| !self.removed.contains(path));
        let head = trees.insert(head);
        let mut spec = PlanSpec::default();
        spec.settings.test = Some(self.settings.clone());
        let plan = PlanId::from(uuid::Uuid::now_v7());
        let revisions = (Revision::new("base", base), Revision::new("head", head));
        let candidate = Candidate::new(plan, spec, Some(revisions));
        let log = sandbox.files(plan).join("gate/tests.log");
        (TestGate::new(sandbox, trees), candidate, log)
    }

    async fn expect(self, judgement: Judgement, headline: &str) -> Option<Verdict> {
        if !self.can_run() {
            return None;
        }
        let (gate, candidate, _) = self.gate();
        let verdict = gate.judge(&candidate).await.unwrap();
        let seen = format!("{:#?}\n{}", verdict.checks, verdict.output);
        assert_eq!(verdict.judgement(), judgement, "{seen}");
        assert!(verdict.headline().contains(headline), "{seen}");
        assert!(
            verdict.checks.iter().map(|check| &check.name).eq(self
                .settings
                .checks
                .iter()
                .map(|check| check.name())),
            "{seen}"
        );
        for check in &verdict.checks {
            assert_eq!(check.remedy.is_empty(), check.judgement == Judgement::Passed, "{seen}");
        }
        Some(verdict)
    }
}
