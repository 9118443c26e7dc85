//! The values that a plan holds.

mod actor_error;
mod approval;
mod correction;
mod failure;
mod preset;
mod result;
mod settings;
mod spec;
mod target_kind;
mod test_settings;
mod verdict;

pub(crate) use self::target_kind::TargetKind;
#[cfg(feature = "git")]
pub(crate) use self::verdict::Advice;
pub use self::{
    actor_error::ActorError,
    approval::{Approval, ApprovalPoint},
    correction::{Correction, Edit, Settlement},
    failure::{ExceptionType, Failure},
    preset::{AgentPreset, AgentStream},
    result::{Head, Outcome, Revision, StepResult, Usage},
    settings::Settings,
    spec::{Goal, PlanSpec},
    test_settings::{TestCheck, TestSettings},
    verdict::{Check, Judgement, Verdict},
};
pub use super::changeset::Changeset;
