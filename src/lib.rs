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

// The core. A module imports only from those above it.
mod plan;

mod lifecycle;

mod import;

mod store;

mod changeset;

mod actor;

mod engine;

// Coding.
#[cfg(feature = "git")]
mod process;

#[cfg(feature = "git")]
mod git;

#[cfg(feature = "git")]
mod agent;

#[cfg(feature = "git")]
mod gate;

// The application.
#[cfg(feature = "git")]
mod app;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "cli")]
mod web;

// Running plans.
pub use engine::{
    Checkout, Collected, Engine, EngineBuilder, PlanHandle, Submission, Subscription, Verifier,
    typed, worker::Worker,
};

// Describing a plan.
pub use import::{
    Imported, MAX_PLAN_BYTES, decode as decode_plan, import as import_plan,
    import_as as import_plan_as,
};
pub use plan::{
    decision::{
        DecisionTree, Group, Invariant, InvariantRecord, MAX_STEPS, Role, Strategy,
        StrategyDecision,
    },
    format::Format,
    id::{Digest, PlanId, StepKey, TreeId},
    record::{Goal, PlanSpec, Settings, TestCheck, TestSettings},
};

// Doing the work.
pub use actor::{
    Attempt, ExecuteActor, ExecuteStubActor, RuntimeActor, StrategizeActor, StrategizeStubActor,
    StrategyRequest,
    tool::{Tool, ToolContext, ToolRunner},
};
pub use plan::record::{ActorError, AgentPreset, AgentStream, Outcome, StepResult, Usage};

// Steering a plan.
pub use lifecycle::Impact;
pub use plan::record::{Approval, ApprovalPoint, Correction, Edit, Settlement};

// Models.
#[cfg(feature = "models")]
pub use agent::model::{Chat, Model, ModelClient, ModelError, Reply, ToolCall, ToolOffer, Turn};

// Failing, and trying again.
pub use engine::recovery::{ErrorRecovery, FailureRecord, PolicyRecovery};
pub use plan::{
    error::{Error, ErrorKind, Result},
    record::{ExceptionType, Failure},
    remedy::Remedy,
    retry::{Retry, RetryPolicy},
};

// Files.
pub use changeset::{
    ChangesetStore, DirectorySandbox, FileVisitor, MemoryChangesetStore, Replay,
    context::ExecutionContext,
    sandbox::{Purpose, Sandbox, Workspace},
};
pub use plan::record::{Changeset, Head, Revision};

// Judging and landing.
pub use engine::{
    applier::{Applier, Intent, Landing},
    candidate::Candidate,
    gate::Gate,
};
pub use plan::record::{Check, Judgement, Verdict};

// Git.
#[cfg(feature = "git")]
pub use gate::TestGate;
#[cfg(feature = "git")]
pub use git::{
    apply::GitApplier, changesets::GitChangesetStore, repository::Repository, sandbox::GitSandbox,
};

// Plans that come from issues.
#[cfg(feature = "git")]
pub use app::issues::{
    Issues,
    rules::{
        Issue, IssueCache, IssueId, IssueState, RepoName, RestartAction, RestartChoice,
        RestartRules,
    },
    tracker::{GitHub, Tracker},
};

// The record.
#[cfg(feature = "postgres")]
pub use store::PostgresStore;
#[cfg(feature = "sqlite")]
pub use store::SqliteStore;
pub use store::{
    Append, Filter, Holder, Lease, MemoryStore, PlanRow, Standing, Store, Work, conformance,
};
pub use store::{clock::Clock, owner::Owner};

// The lifecycle, and the executor that drives it.
pub use engine::{
    executor::{
        ExecuteResult, Executed, PlanExecutor, PlanExecutorBuilder, RuntimeExecuteResult,
        StrategizeResult,
    },
    service::{LifecycleService, Listener, StoreLifecycle, StoredStrategy},
};
pub use lifecycle::{
    Command, Event, NewPlan, Phase, Plan, Recorded, Refusal, State, StepMove, StepProgress,
    StepState, decide,
};

// What implementing the traits takes, so that a host need not depend on the same versions.
pub use {
    async_trait::async_trait, jiff::Timestamp, tokio_util::sync::CancellationToken, uuid::Uuid,
};

#[cfg(feature = "cli")]
pub use cli::command_line;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;

#[cfg(all(doctest, feature = "postgres"))]
#[doc = concat!(include_str!("../docs/service.md"), include_str!("../docs/sizing.md"))]
struct ServiceGuide;
