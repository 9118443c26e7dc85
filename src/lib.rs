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
//! | `metrics` | counts and times, through the `metrics` crate |
//! | `testing` | a kit for a host's own tests, with cucumber steps and proptest strategies |
//! | `cli` (the default) | `sqlite`, `postgres`, `git`, `models`, and the `planloom` command |

// The core. A module imports only from those above it.
mod plan;

mod lifecycle;

mod import;

mod store;

mod changeset;

mod actor;

mod engine;

#[cfg(feature = "testing")]
pub mod testing;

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

/// The names that most hosts need.
pub mod prelude {
    #[cfg(feature = "postgres")]
    #[doc(no_inline)]
    pub use crate::PostgresStore;
    #[cfg(feature = "sqlite")]
    #[doc(no_inline)]
    pub use crate::SqliteStore;
    #[doc(no_inline)]
    pub use crate::{
        ActorError, Attempt, Correction, Engine, ExecuteActor, MemoryStore, OnFailure, Outcome,
        Plan, PlanHandle, PlanId, PlanSpec, RetryPolicy, Settings, State, StepState,
        StrategyDecision, Worker, async_trait,
    };
}

/// Running plans: the engine, and workers that share a store.
pub mod running {
    pub use crate::engine::{
        Checkout, Collected, Engine, EngineBuilder, PlanHandle, Submission, Subscription, Verifier,
        typed, worker::Worker,
    };
}

/// Describing a plan: its steps and settings, in code or from a file.
pub mod plans {
    pub use crate::import::{
        Imported, MAX_PLAN_BYTES, decode as decode_plan, import as import_plan,
        import_as as import_plan_as,
    };
    pub use crate::plan::{
        decision::{
            Condition, DecisionTree, Group, Invariant, InvariantRecord, MAX_STEPS, Role, Strategy,
            StrategyDecision,
        },
        format::Format,
        id::{Digest, PlanId, StepKey, TreeId},
        record::{
            Goal, OnFailure, PlanSpec, Prompts, RetryFrom, ReviewSettings, SandboxSettings,
            Settings, TestCheck, TestSettings,
        },
    };
}

/// Doing the work: actors, tools, and what an attempt is given and gives back.
pub mod actors {
    pub use crate::actor::{
        Attempt, ExecuteActor, ExecuteStubActor, RuntimeActor, StrategizeActor,
        StrategizeStubActor, StrategyRequest,
        tool::{Tool, ToolContext, ToolRunner},
    };
    pub use crate::plan::record::{
        ActorError, AgentChoice, AgentPreset, AgentStream, Checkpoint, Outcome, StepResult, Usage,
    };
}

/// Steering a plan: approvals and corrections.
pub mod steering {
    pub use crate::lifecycle::Impact;
    pub use crate::plan::record::{Approval, ApprovalPoint, Correction, Edit, Settlement};
}

/// Steps that a model carries out.
#[cfg(feature = "models")]
pub mod models {
    pub use crate::agent::model::{
        Chat, Model, ModelClient, ModelError, Reply, ToolCall, ToolOffer, Turn,
    };
}

/// Failing, and trying again.
pub mod errors {
    pub use crate::engine::recovery::{ErrorRecovery, FailureRecord, PolicyRecovery};
    pub use crate::plan::{
        error::{Error, ErrorKind, Result},
        record::{ExceptionType, Failure},
        remedy::Remedy,
        retry::{Retry, RetryPolicy},
    };
}

/// The files that steps work on: sandboxes, trees and changesets.
pub mod files {
    pub use crate::changeset::{
        ChangesetStore, DirectorySandbox, FileVisitor, MemoryChangesetStore, Replay,
        context::ExecutionContext,
        sandbox::{Access, Purpose, Sandbox, Workspace},
    };
    pub use crate::plan::record::{Ancestor, Ancestry, Changeset, Head, Revision};
}

/// Judging the finished work, and landing it.
pub mod landing {
    pub use crate::engine::{
        applier::{Applier, Intent, Landing, Turn as ApplyTurn},
        candidate::Candidate,
        gate::Gate,
        publisher::Publisher,
    };
    pub use crate::plan::record::{
        Check, Finding, Judgement, PullRequest, Push, Review, Severity, Verdict,
    };
}

/// Worktrees, the test gate and Apply, in a git repository.
#[cfg(feature = "git")]
pub mod repositories {
    pub use crate::gate::TestGate;
    pub use crate::git::{
        apply::GitApplier, changesets::GitChangesetStore, repository::Repository,
        sandbox::GitSandbox,
    };
}

/// Plans that come from an issue tracker.
#[cfg(feature = "git")]
pub mod issues {
    pub use crate::app::issues::{
        Issues,
        rules::{
            Issue, IssueCache, IssueId, IssueState, RepoName, RestartAction, RestartChoice,
            RestartRules,
        },
        tracker::{GitHub, Tracker},
    };
}

/// The durable record.
pub mod stores {
    #[cfg(feature = "postgres")]
    pub use crate::store::PostgresStore;
    #[cfg(feature = "sqlite")]
    pub use crate::store::SqliteStore;
    pub use crate::store::{
        Append, Envelope, Filter, Holder, Lease, MemoryStore, PlanRow, Standing, Store, Work,
        conformance,
    };
    pub use crate::store::{clock::Clock, owner::Owner};
}

/// The state machine, and the executor that drives it.
pub mod states {
    pub use crate::engine::{
        executor::{
            ExecuteResult, Executed, PlanExecutor, PlanExecutorBuilder, RuntimeExecuteResult,
            StrategizeResult,
        },
        service::{LifecycleService, Listener, StoreLifecycle, StoredStrategy},
    };
    pub use crate::lifecycle::{
        Child, ChildEnding, ChildReport, Command, Effect, Event, NewPlan, Next, Parent, Phase,
        Plan, Recorded, Refusal, Request, Signal, State, StepMove, StepProgress, StepState, Wait,
        decide, next,
    };
    pub use crate::plan::decision::{Change, Delta};
}

// Every name is at the root too.
#[cfg(feature = "git")]
#[doc(no_inline)]
pub use self::issues::*;
#[cfg(feature = "models")]
#[doc(no_inline)]
pub use self::models::*;
#[cfg(feature = "git")]
#[doc(no_inline)]
pub use self::repositories::*;
#[doc(no_inline)]
pub use self::{
    actors::*, errors::*, files::*, landing::*, plans::*, running::*, states::*, steering::*,
    stores::*,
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
#[doc = include_str!("../docs/service.md")]
struct ServiceGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/workflows.md")]
struct WorkflowsGuide;

#[cfg(all(doctest, feature = "testing"))]
#[doc = include_str!("../docs/testing.md")]
struct TestingGuide;
