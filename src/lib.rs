//! A durable plan lifecycle engine.

mod domain;
mod parts;
mod rules;
mod system;

pub use domain::{
    decision::{
        DecisionTree, Group, Invariant, InvariantRecord, MAX_STEPS, Strategy, StrategyDecision,
    },
    error::{Error, ErrorKind, Result},
    id::{Digest, PlanId, StepKey, TreeId},
    record::{
        Changeset, Check, Failure, Goal, Head, Judgement, Outcome, PlanSpec, Revision, Settings,
        StepResult, TestSettings, Usage, Verdict,
    },
    retry::{Retry, RetryPolicy},
};
#[cfg(feature = "git")]
pub use parts::gate::TestGate;
pub use parts::{
    apply::{Applier, Intent, Landing},
    candidate::Candidate,
    changeset::{ChangesetStore, MemoryChangesetStore, Replay},
    gate::Gate,
    sandbox::{DirectorySandbox, Purpose, Sandbox, Workspace},
};
pub use rules::import::{
    Format, Imported, MAX_PLAN_BYTES, decode as decode_plan, import as import_plan,
};
#[cfg(feature = "git")]
pub use {
    parts::{apply::GitApplier, changeset::GitChangesetStore, sandbox::GitSandbox},
    system::git::Repository,
};
