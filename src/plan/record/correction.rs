//! How a person changes a plan that is under way.

use serde::{Deserialize, Serialize};

use super::Changeset;
use crate::plan::{
    decision::StrategyDecision,
    format::Format,
    id::{StepKey, TreeId},
};

/// A change to a plan's decisions. Results that it does not affect are kept.
///
/// ```
/// use planloom::Correction;
///
/// let one_step = Correction::of("3").with("use argon2, not bcrypt");
/// let whole_plan = Correction::revise("- Draft the letter\n- Sign it\n- Send it").rerun_all();
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// What changes.
    pub edit: Edit,
    /// Whether a step whose input changes runs again, where its changeset would have been replayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rerun_all: bool,
    /// How to read a revised text. Unset, it is read as the plan's text was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// Why it was made, if it runs no step that could be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Names this correction, so that a repeat of it changes nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// Whether the plan's owner took it in mid-run. The steps that it does not reach then go on running.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_live: bool,
    /// The version of the plan on which it was previewed.
    #[serde(skip)]
    pub(crate) foreseen_at: Option<u64>,
}

/// What a [`Correction`] changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Edit {
    /// A step is superseded, and runs again.
    #[non_exhaustive]
    Correct {
        /// The step.
        step: StepKey,
        /// What its actor is told.
        guidance: Option<String>,
        /// Its command from now on.
        shell: Option<String>,
    },
    /// A step's result was not approved, so it runs again.
    #[non_exhaustive]
    Reject {
        /// The step.
        step: StepKey,
        /// What its actor is told.
        why: String,
    },
    /// A step is left out.
    Skip(StepKey),
    /// These steps take the place of one.
    Replace(StepKey, Vec<StrategyDecision>),
    /// The plan's text is replaced by this.
    Revise(String),
    /// A person's changeset becomes the work of a step, or of a new last one.
    Amend(Option<StepKey>, Changeset),
    /// A person has fitted the work to a target that had moved.
    Settle(Settlement),
}

/// A plan's work, as a person has fitted it to a target that had moved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settlement {
    /// The files that the steps then added up to, on the plan's first base.
    pub work: TreeId,
    /// From the target's files at the time, to those that are to land.
    pub changeset: Changeset,
}

impl Settlement {
    /// What to replay on the target: the person's changeset, then whatever the `work` has gained since.
    pub(crate) fn changes_up_to(&self, work: TreeId) -> [Changeset; 2] {
        [self.changeset.clone(), Changeset::new(self.work.clone(), work)]
    }
}

impl Correction {
    /// Runs `step` again. Say what is to differ with [`Self::with`] or [`Self::shell`].
    pub fn of(step: impl Into<StepKey>) -> Self {
        Edit::Correct { step: step.into(), guidance: None, shell: None }.into()
    }

    /// Leaves `step` out. What depends on it carries on without its result.
    pub fn skip(step: impl Into<StepKey>) -> Self {
        Edit::Skip(step.into()).into()
    }

    /// Puts `steps` in the place of `step`. They wait for what it did, and what waited for it waits for them.
    ///
    /// Finished steps that do not need it keep their results, inputs and idempotency keys.
    pub fn replace(
        step: impl Into<StepKey>,
        steps: impl IntoIterator<Item = StrategyDecision>,
    ) -> Self {
        Edit::Replace(step.into(), Vec::from_iter(steps)).into()
    }

    /// Replaces the plan's text: new and changed steps run, and removed ones drop out.
    pub fn revise(definition: impl Into<String>) -> Self {
        Edit::Revise(definition.into()).into()
    }

    /// Sets what the actor of [the corrected step](Self::of) is told. For any other correction, it is the reason.
    #[must_use]
    pub fn with(mut self, text: impl Into<String>) -> Self {
        match &mut self.edit {
            Edit::Correct { guidance, .. } => *guidance = Some(text.into()),
            _ => self.reason = Some(text.into()),
        }
        self
    }

    /// Replaces the commands of [the corrected step](Self::of).
    #[must_use]
    pub fn shell(mut self, command: impl Into<String>) -> Self {
        if let Edit::Correct { shell, .. } = &mut self.edit {
            *shell = Some(command.into());
        }
        self
    }

    /// Makes it safe to repeat, as after a crash or a lost reply. A plan takes one correction for each `key`.
    #[must_use]
    pub fn idempotency_key(self, key: impl Into<String>) -> Self {
        Self { idempotency_key: Some(key.into()), ..self }
    }

    /// Makes it fail unless the plan is still at `version`, on which a person previewed it.
    ///
    /// A running plan need only have the same decisions as it had then.
    #[must_use]
    pub fn foreseen_at(self, version: u64) -> Self {
        Self { foreseen_at: Some(version), ..self }
    }

    /// Runs each step whose input changes again, instead of replaying its changeset.
    #[must_use]
    pub fn rerun_all(self) -> Self {
        Self { rerun_all: true, ..self }
    }
}

impl From<Edit> for Correction {
    fn from(edit: Edit) -> Self {
        Self {
            edit,
            rerun_all: false,
            format: None,
            reason: None,
            idempotency_key: None,
            is_live: false,
            foreseen_at: None,
        }
    }
}

impl Edit {
    /// The one step that it is about, if there is one.
    pub fn step(&self) -> Option<&StepKey> {
        match self {
            Self::Correct { step, .. } | Self::Reject { step, .. } | Self::Skip(step) => Some(step),
            Self::Replace(step, _) => Some(step),
            Self::Amend(step, _) => step.as_ref(),
            Self::Revise(_) | Self::Settle(_) => None,
        }
    }
}
