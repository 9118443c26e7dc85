//! The values that a plan holds.

mod actor_error;
mod approval;
mod correction;
mod failure;
mod outcome;
mod preset;
mod result;
mod review;
mod sandbox_settings;
mod settings;
mod spec;
mod target_kind;
mod test_settings;
mod usage;
mod verdict;

#[cfg(feature = "git")]
pub(crate) use self::verdict::Advice;
pub use self::{
    actor_error::ActorError,
    approval::{Approval, ApprovalPoint},
    correction::{Correction, Edit, Settlement},
    failure::{ExceptionType, Failure},
    outcome::Outcome,
    preset::{AgentPreset, AgentStream},
    result::{Checkpoint, Head, Revision, StepResult},
    review::{Finding, Review, ReviewSettings, Severity},
    sandbox_settings::SandboxSettings,
    settings::{OnFailure, RetryFrom, Settings},
    spec::{Goal, PlanSpec},
    test_settings::{TestCheck, TestSettings},
    usage::Usage,
    verdict::{Check, Judgement, Verdict},
};
pub(crate) use self::{review::bulleted, target_kind::TargetKind};
pub use super::changeset::Changeset;
