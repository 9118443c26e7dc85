//! What a plan's log holds. The JSON of these types is the stored format.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{command::StepMove, refusal::Refusal, state::Phase};
use crate::plan::{
    decision::{DecisionTree, Strategy},
    error::Error,
    id::{Digest, StepKey},
    json::check_depth,
    record::{
        Approval, Correction, Failure, Goal, Head, PlanSpec, Revision, Settings, Usage, Verdict,
    },
};

/// All that is fixed when a plan is created.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NewPlan {
    /// What was asked for.
    pub spec: Arc<PlanSpec>,
    /// The files that it starts from, if it has any.
    pub base: Option<Revision>,
    /// Whether it needs a passing verdict.
    pub gated: bool,
    /// Whether it goes on to Apply. If not, it is complete after Execute.
    pub applies: bool,
    /// Names the [place](crate::ChangesetStore::home) where its files are kept, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
}

impl NewPlan {
    /// What an engine must have to drive it.
    pub(crate) fn needs(&self) -> Vec<String> {
        let spec = &self.spec;
        let needs = Needs {
            actors: vec![&spec.actor],
            strategists: Vec::from_iter(&spec.strategist),
            home: self.home.as_deref(),
            gate: self.gated,
            applier: self.applies,
        };
        needs.words()
    }

    /// Refuses what no plan may be created with, whoever creates it.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let spec = &self.spec;
        spec.settings.validate()?;
        spec.check_names()?;
        check_depth("project_links", &spec.project_links)?;
        check_depth("metadata", &spec.metadata)?;
        spec.steps.iter().try_for_each(Strategy::check_inputs)
    }
}

/// The components that a plan needs, or that an engine has. A store matches the two as lists of words.
pub(crate) struct Needs<'a> {
    pub actors: Vec<&'a String>,
    pub strategists: Vec<&'a String>,
    pub home: Option<&'a str>,
    pub gate: bool,
    pub applier: bool,
}

impl Needs<'_> {
    pub(crate) fn words(&self) -> Vec<String> {
        let mut words: Vec<_> = self.actors.iter().map(|name| format!("actor:{name}")).collect();
        words.extend(self.strategists.iter().map(|name| format!("strategist:{name}")));
        words.extend(self.home.map(|home| format!("files:{home}")));
        if self.gate {
            words.push("gate".to_owned());
        }
        if self.applier {
            words.push("applier".to_owned());
        }
        words
    }
}

impl From<PlanSpec> for NewPlan {
    /// A plan with no files, no gate and nothing to apply.
    fn from(spec: PlanSpec) -> Self {
        Self { spec: Arc::new(spec), base: None, gated: false, applies: false, home: None }
    }
}

/// Something that happened to a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The first event of every log.
    Created(NewPlan),
    /// A phase started.
    Started(Phase),
    /// The plan's steps were decided.
    Decided(Arc<DecisionTree>),
    /// The strategist, or an attempt that was stopped, consumed this.
    Spent(Usage),
    /// Nothing can be done until this time. In Execute, the plan is queued meanwhile.
    Deferred(Timestamp),
    /// The gate tried the base.
    Preflighted(Verdict),
    /// A step moved.
    Step(StepKey, StepMove),
    /// The results were put together.
    Assembled(Head),
    /// The gate judged the head with this digest.
    Judged(Digest, Verdict),
    /// Apply is about to write the head to the target.
    Intended,
    /// The target has moved to this revision.
    Retargeted(Revision),
    /// A phase finished.
    Completed(Phase),
    /// A phase failed, or waits for a person.
    Halted(Phase, Arc<Failure>),
    /// The run was stopped, ready to carry on.
    Suspended,
    /// The plan was queued again.
    Resumed,
    /// Its owner died, and another took it up unasked.
    Recovered,
    /// The plan's goal or rules were changed.
    #[non_exhaustive]
    Configured {
        /// How far it is now asked to go.
        goal: Goal,
        /// Its rules from now on.
        settings: Box<Settings>,
        /// Whether it needs a passing verdict.
        gated: bool,
    },
    /// A person made this correction, which gave these decisions.
    Corrected(Arc<Correction>, Arc<DecisionTree>),
    /// A person approved this.
    Approved(Approval),
    /// A person turned down the strategy, the changed tests or Apply, for this reason.
    Rejected(Approval, String),
    /// The plan was called off.
    Cancelled,
}

impl Event {
    /// Refuses an event that could not be read back from its JSON. A cost that is no number is dropped.
    pub(super) fn make_readable(&mut self) -> Result<(), Refusal> {
        let invalid = |error: Error| Refusal::Invalid(error.to_string());
        match self {
            Self::Configured { settings, .. } => settings.validate().map_err(invalid)?,
            Self::Decided(tree) | Self::Corrected(_, tree) if tree.decisions().is_empty() => {
                return Err(Refusal::NoDecisions);
            }
            Self::Step(_, StepMove::Finished(result) | StepMove::Replayed(result)) => {
                check_depth("a step's output", &result.outcome.output).map_err(invalid)?;
                if result.outcome.usage.is_some_and(has_no_number) {
                    drop_cost(&mut Arc::make_mut(result).outcome.usage);
                }
            }
            Self::Step(
                _,
                StepMove::Failed { failure, .. } | StepMove::Conflicted { failure, .. },
            )
            | Self::Halted(_, failure)
                if failure.usage.is_some_and(has_no_number) =>
            {
                drop_cost(&mut Arc::make_mut(failure).usage);
            }
            Self::Spent(usage) if has_no_number(*usage) => usage.cost_usd = None,
            _ => {}
        }
        Ok(())
    }

    /// The step that it is about, if it is about one.
    pub fn step(&self) -> Option<&StepKey> {
        match self {
            Self::Step(key, _) => Some(key),
            Self::Corrected(correction, _) => correction.edit.step(),
            Self::Approved(approval) => approval.step.as_ref(),
            _ => None,
        }
    }

    /// A stable name for listeners, such as `execute_started`. `execute_step` is a step's result.
    pub fn name(&self) -> &'static str {
        let by_phase = |phase: &Phase, names: [&'static str; 3]| names[*phase as usize];
        match self {
            Self::Created(_) => "created",
            Self::Started(phase) => {
                by_phase(phase, ["strategize_started", "execute_started", "apply_started"])
            }
            Self::Completed(phase) => {
                by_phase(phase, ["strategize_complete", "execute_complete", "apply_complete"])
            }
            Self::Halted(_, failure) if failure.kind.needs_a_person() => "waiting",
            Self::Halted(phase, _) => {
                by_phase(phase, ["strategize_failed", "execute_failed", "apply_failed"])
            }
            Self::Decided(_) => "strategize_decisions",
            Self::Step(_, StepMove::Started) => "step_started",
            Self::Step(_, StepMove::Finished(_)) => "execute_step",
            Self::Step(_, StepMove::Failed { .. }) => "step_failed",
            Self::Step(_, StepMove::Withdrawn) => "step_withdrawn",
            Self::Step(_, StepMove::Reviewing) => "step_reviewing",
            Self::Step(_, StepMove::Kept) => "step_kept",
            Self::Step(_, StepMove::Replayed(_)) => "step_replayed",
            Self::Step(_, StepMove::Outdated(_)) => "step_outdated",
            Self::Step(_, StepMove::Conflicted { .. }) => "step_conflicted",
            Self::Spent(_) => "spent",
            Self::Deferred(_) => "deferred",
            Self::Preflighted(_) => "preflighted",
            Self::Assembled(_) => "assembled",
            Self::Judged(..) => "judged",
            Self::Intended => "apply_intended",
            Self::Retargeted(_) => "retargeted",
            Self::Suspended => "suspended",
            Self::Recovered => "recovered",
            Self::Resumed => "resumed",
            Self::Configured { .. } => "configured",
            Self::Corrected(..) => "corrected",
            Self::Approved(_) => "approved",
            Self::Rejected(..) => "rejected",
            Self::Cancelled => "cancelled",
        }
    }
}

/// JSON has no way to write a cost that is infinite or not a number.
fn has_no_number(usage: Usage) -> bool {
    usage.cost_usd.is_some_and(|cost| !cost.is_finite())
}

fn drop_cost(usage: &mut Option<Usage>) {
    if let Some(usage) = usage {
        usage.cost_usd = None;
    }
}

/// An event that is on record.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recorded {
    /// Its place in the plan's log, from 1.
    pub seq: u64,
    /// When it was recorded.
    pub at: Timestamp,
    /// What happened.
    pub event: Event,
}

impl Recorded {
    /// The events of one append, which followed event number `after`.
    pub fn batch(
        after: u64,
        at: Timestamp,
        events: impl IntoIterator<Item = Event>,
    ) -> impl Iterator<Item = Self> {
        events.into_iter().zip(after + 1..).map(move |(event, seq)| Self { seq, at, event })
    }
}
