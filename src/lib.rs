//! A durable plan lifecycle engine.
//!
//! planloom takes a written plan through Strategize, Execute and Apply. Your actors do the work; it
//! keeps the decisions, retries, changesets and verdicts on a durable record. Start at [`Engine`].
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | none | the engine, with plans in memory; no C code |
//! | `sqlite`, `postgres` | a durable store |
//! | `git` | worktrees, shell and agent commands, the test gate, and Apply on a branch |
//! | `models` | steps carried out by a model |
//! | `cli` (the default) | all of those, and the `planloom` command |

mod domain;
mod driver;
mod facade;
#[cfg(feature = "cli")]
mod hosts;
mod parts;
mod rules;
mod system;

// Running plans.
pub use facade::{
    engine::{Checkout, Collected, Engine, EngineBuilder, PlanHandle, Subscription, typed},
    worker::Worker,
};

// Describing a plan.
pub use domain::{
    decision::{
        DecisionTree, Group, Invariant, InvariantRecord, MAX_STEPS, Role, Strategy,
        StrategyDecision,
    },
    format::Format,
    id::{Digest, PlanId, StepKey, TreeId},
    record::{Goal, PlanSpec, Settings, TestCheck, TestSettings},
};
pub use rules::import::{
    Imported, MAX_PLAN_BYTES, decode as decode_plan, import as import_plan,
    import_as as import_plan_as,
};

// Doing the work.
pub use domain::record::{ActorError, AgentPreset, AgentStream, Outcome, StepResult, Usage};
pub use parts::{
    actor::{
        Attempt, ExecuteActor, ExecuteStubActor, RuntimeActor, StrategizeActor,
        StrategizeStubActor, StrategyRequest,
    },
    tool::{Tool, ToolContext, ToolRunner},
};

// Steering a plan.
pub use domain::record::{Approval, ApprovalPoint, Correction, Edit, Settlement};
pub use rules::lifecycle::Impact;

// Models.
#[cfg(feature = "models")]
pub use parts::llm::{Chat, Model, ModelClient, ModelError, Reply, ToolCall, ToolOffer, Turn};

// Failing, and trying again.
pub use domain::{
    error::{Error, ErrorKind, Result},
    record::Failure,
    retry::{Retry, RetryPolicy},
};
pub use driver::recovery::{ErrorRecovery, FailureRecord, PolicyRecovery};

// Files.
pub use domain::record::{Changeset, Head, Revision};
pub use parts::{
    changeset::{ChangesetStore, FileVisitor, MemoryChangesetStore, Replay},
    context::ExecutionContext,
    sandbox::{DirectorySandbox, Purpose, Sandbox, Workspace},
};

// Judging and landing.
pub use domain::record::{Check, Judgement, Verdict};
pub use parts::{
    apply::{Applier, Intent, Landing},
    candidate::Candidate,
    gate::Gate,
};

// Git.
#[cfg(feature = "git")]
pub use {
    parts::{apply::GitApplier, changeset::GitChangesetStore, gate::TestGate, sandbox::GitSandbox},
    system::git::Repository,
};

// Plans that come from issues.
#[cfg(feature = "git")]
pub use {
    facade::issues::Issues,
    parts::tracker::{GitHub, Tracker},
    rules::issue::{
        Issue, IssueCache, IssueId, IssueState, RepoName, RestartAction, RestartChoice,
        RestartRules,
    },
};

// The record.
#[cfg(feature = "postgres")]
pub use parts::store::PostgresStore;
#[cfg(feature = "sqlite")]
pub use parts::store::SqliteStore;
pub use parts::store::{
    Append, Filter, Holder, Lease, MemoryStore, PlanRow, Standing, Store, Work, conformance,
};
pub use system::{clock::Clock, owner::Owner};

// The lifecycle, and the executor that drives it.
pub use driver::{
    executor::{
        ExecuteResult, Executed, PlanExecutor, PlanExecutorBuilder, RuntimeExecuteResult,
        StrategizeResult,
    },
    service::{LifecycleService, Listener, StoreLifecycle, StoredStrategy},
};
pub use rules::lifecycle::{
    Command, Event, NewPlan, Phase, Plan, Recorded, Refusal, State, StepMove, StepProgress,
    StepState, decide,
};

// What implementing the traits takes, so that a host need not depend on the same versions.
pub use {
    async_trait::async_trait, jiff::Timestamp, tokio_util::sync::CancellationToken, uuid::Uuid,
};

#[cfg(feature = "cli")]
pub use hosts::cli::command_line;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;

#[cfg(all(doctest, feature = "postgres"))]
#[doc = concat!(include_str!("../docs/service.md"), include_str!("../docs/sizing.md"))]
struct ServiceGuide;
