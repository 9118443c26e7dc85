//! The values that a plan holds.

mod actor_error;
mod agent_choice;
mod ancestry;
mod approval;
mod commit_subject;
mod correction;
mod failure;
mod handover;
mod outcome;
mod preset;
mod prompts;
mod pull_request;
mod result;
mod review;
mod sandbox_settings;
mod settings;
mod spec;
mod target_kind;
mod test_settings;
mod usage;
mod verdict;

pub(crate) use self::handover::{Handover, Unavailable};
#[cfg(feature = "git")]
pub(crate) use self::verdict::Advice;
pub use self::{
    actor_error::ActorError,
    agent_choice::AgentChoice,
    ancestry::{Ancestor, Ancestry},
    approval::{Approval, ApprovalPoint},
    correction::{Correction, Edit, Settlement},
    failure::{ExceptionType, Failure},
    outcome::Outcome,
    preset::{AgentPreset, AgentStream},
    prompts::Prompts,
    pull_request::{PullRequest, Push},
    result::{Checkpoint, Head, Revision, StepResult},
    review::{Finding, Review, ReviewSettings, Severity},
    sandbox_settings::SandboxSettings,
    settings::{OnFailure, RetryFrom, Settings},
    spec::{Goal, PlanSpec},
    test_settings::{TestCheck, TestSettings},
    usage::Usage,
    verdict::{Check, Judgement, Verdict},
};
pub(crate) use self::{commit_subject::SubjectFields, review::bulleted, target_kind::TargetKind};
pub use super::changeset::Changeset;
