//! Takes one plan through chosen moves, for the tests that each show one case.

use std::{ops::Deref, sync::Arc};

use jiff::Timestamp;
use uuid::Uuid;

use super::walk::{assemble, failure, result, revision};
use crate::{
    import::import,
    lifecycle::*,
    plan::{
        decision::{DecisionTree, Strategy, StrategyDecision},
        error::ErrorKind,
        id::StepKey,
        record::{
            Changeset, Check, Correction, Edit, Failure, Outcome, PlanSpec, Settings, StepResult,
            Usage, Verdict,
        },
    },
};

pub(super) const NOW: Timestamp = Timestamp::UNIX_EPOCH;
pub(super) const ONE: &str = "- [ ] a";
/// Each step follows the one above it, and does not declare that it needs it.
pub(super) const CHAIN: &str = "- [ ] a\n- [ ] b\n- [ ] c";
pub(super) const APART: &str = "- [ ] a\n- [ ] b\n  after: none\n- [ ] c\n  after: none";

/// A plan and its log. A move that is refused fails the test.
#[derive(Clone)]
pub(super) struct Script {
    plan: Plan,
    pub(super) log: Vec<Event>,
}

impl Deref for Script {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

/// A gated plan that has files, and room for three steps at once.
pub(super) fn origin(text: &str, edit: impl FnOnce(&mut PlanSpec)) -> NewPlan {
    let mut spec = PlanSpec::from_text("actor", text);
    spec.settings.jobs = 3;
    edit(&mut spec);
    NewPlan { base: Some(revision("base")), gated: true, applies: true, ..spec.into() }
}

pub(super) fn executing(text: &str) -> Script {
    executing_with(text, |_| {})
}

pub(super) fn executing_with(text: &str, edit: impl FnOnce(&mut PlanSpec)) -> Script {
    Script::new(origin(text, edit)).strategize()
}

pub(super) fn executing_steps(steps: impl IntoIterator<Item = StrategyDecision>) -> Script {
    executing_with("", |spec| spec.steps = Some(Strategy::new(steps)))
}

impl Script {
    pub(super) fn new(origin: NewPlan) -> Self {
        let plan = Plan::new(Uuid::nil().into(), origin.clone());
        Self { plan, log: vec![Event::Created(origin)] }
    }

    #[track_caller]
    pub(super) fn then(mut self, command: Command) -> Self {
        let events = decide(&self, command).unwrap();
        events.iter().for_each(|event| self.plan.apply(event));
        self.log.extend(events);
        self
    }

    pub(super) fn start(self) -> Self {
        let phase = self.phase();
        self.then(Command::Start(phase))
    }

    /// Takes the spec's steps or text as they are, and starts Execute.
    pub(super) fn strategize(self) -> Self {
        let read = || import(&self.spec().definition, None).unwrap().strategy;
        let strategy = self.spec().steps.clone().unwrap_or_else(read);
        let strategy = strategy.with_invariants(self.settings().invariants.clone());
        self.start().adopt(strategy).then(Command::Complete).start()
    }

    pub(super) fn adopt(self, strategy: Strategy) -> Self {
        self.then(Command::Decide(Arc::new(DecisionTree::new(strategy).unwrap())))
    }

    #[track_caller]
    pub(super) fn moved(self, key: &str, step_move: StepMove) -> Self {
        self.then(Command::Step(key.into(), step_move))
    }

    pub(super) fn begin(self, key: &str) -> Self {
        self.moved(key, StepMove::Started)
    }

    pub(super) fn fail(self, key: &str, failure: Failure, retry_at: Option<Timestamp>) -> Self {
        self.begin(key).moved(key, StepMove::Failed { failure: Arc::new(failure), retry_at })
    }

    /// Runs a step. Its output is its key, and its files are named `after {key}`.
    pub(super) fn finish(self, key: &str) -> Self {
        let inputs = Inputs::of(&self, &key.into());
        let input =
            inputs.start.map(|start| if inputs.replays.is_empty() { start } else { "mix".into() });
        self.finish_with(key, input.map(|it| Changeset::new(it, format!("after {key}").into())))
    }

    pub(super) fn finish_with(self, key: &str, changeset: Option<Changeset>) -> Self {
        let step = self.tree().get(key).unwrap();
        let input = changeset.as_ref().map(|it| &it.input);
        let fingerprint = Inputs::of(&self, &step.key).fingerprint(self.tree(), step, input);
        let outcome = Outcome::new(key);
        let identity = key.into();
        let made = StepResult { outcome, changeset, fingerprint, identity, ..(*result()).clone() };
        self.begin(key).moved(key, StepMove::Finished(Arc::new(made)))
    }

    pub(super) fn finish_all(mut self) -> Self {
        while let Next::Attempt(key) = next(&self, NOW) {
            self = self.finish(key.as_str());
        }
        self
    }

    pub(super) fn judged(self, verdict: Verdict) -> Self {
        self.finish_all().then(assemble("changed")).then(Command::Judge(verdict))
    }

    pub(super) fn ready_to_apply(self) -> Self {
        self.judged(passed()).then(Command::Complete)
    }

    pub(super) fn corrected(self, correction: impl Into<Correction>) -> Self {
        let command = self.correct(correction.into()).unwrap();
        self.then(command).start()
    }

    pub(super) fn configure(&self, edit: impl FnOnce(&mut Settings)) -> Command {
        let mut settings = Box::new(self.settings().clone());
        edit(&mut settings);
        Command::Configure { goal: self.spec().goal, settings, gated: self.is_gated() }
    }

    /// Halts, as `next` must now ask.
    #[track_caller]
    pub(super) fn halt(self) -> Self {
        match next(&self, NOW) {
            Next::Halt(failure) => self.then(Command::Halt(failure)),
            other => panic!("it goes on with {other:?}"),
        }
    }

    /// Its log, written out and read back, must give the same plan.
    #[track_caller]
    pub(super) fn assert_survives_a_crash(&self) {
        let json = serde_json::to_string(&self.log).unwrap();
        let log: Vec<Event> = serde_json::from_str(&json).unwrap();
        assert_eq!(Plan::replay(self.id(), &log).unwrap(), self.plan);
    }

    pub(super) fn why(&self) -> &Failure {
        self.error_details().unwrap()
    }

    pub(super) fn at(&self, key: &str) -> &StepProgress {
        self.step(key).unwrap()
    }

    #[track_caller]
    pub(super) fn refuses(&self, command: Command, refusal: Refusal) {
        assert_eq!(decide(self, command), Err(refusal));
    }
}

pub(super) fn passed() -> Verdict {
    Verdict::new([Check::passed("tests", "")])
}

pub(super) fn failed() -> Verdict {
    Verdict::new([Check::failed("tests", "one broke", "")])
}

pub(super) fn fault(kind: ErrorKind) -> Failure {
    Arc::unwrap_or_clone(failure(kind))
}

pub(super) fn dollars(cost: f64) -> Usage {
    Usage { cost_usd: Some(cost), ..Usage::default() }
}

pub(super) fn change(input: &str, output: &str) -> Changeset {
    Changeset::new(input.into(), output.into())
}

pub(super) fn again(key: &str) -> Correction {
    Correction::of(key).with("again")
}

pub(super) fn amend(key: Option<&str>) -> Edit {
    Edit::Amend(key.map(StepKey::from), change("base", "by hand"))
}

/// A step that follows these, and does not declare that it needs them.
pub(super) fn step(key: &str, follows: &[&str]) -> StrategyDecision {
    let follows = follows.iter().copied().map(StepKey::from).collect();
    StrategyDecision { follows, ..StrategyDecision::new(key, key) }
}

pub(super) fn listed<'a>(keys: impl IntoIterator<Item = &'a StepKey>) -> String {
    Vec::from_iter(keys.into_iter().map(StepKey::as_str)).join(" ")
}
