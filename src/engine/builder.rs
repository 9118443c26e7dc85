//! Putting an engine together.

use std::{collections::HashMap, sync::Arc, time::Duration};

use super::{
    Engine, Shared,
    applier::Applier,
    events::Wakers,
    executor::Parts,
    gate::Gate,
    recovery::{ErrorRecovery, PolicyRecovery},
    service::{Listener, StoreLifecycle},
};
use crate::{
    actor::{ExecuteActor, RuntimeActor, StrategizeActor, tool::ToolRunner},
    changeset::{ChangesetStore, context::ExecutionContext, sandbox::Sandbox},
    store::{Store, clock::Clock},
};

/// Builds an [`Engine`].
#[must_use]
pub struct EngineBuilder {
    service: StoreLifecycle,
    actors: HashMap<String, Arc<dyn ExecuteActor>>,
    strategists: HashMap<String, Arc<dyn StrategizeActor>>,
    parts: Parts,
}

impl EngineBuilder {
    /// Starts to build an engine on a store that something else also holds.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            service: StoreLifecycle::new(store),
            actors: HashMap::new(),
            strategists: HashMap::new(),
            parts: Parts { recovery: Some(Arc::new(PolicyRecovery)), ..Parts::default() },
        }
    }

    /// Registers an actor that carries out steps. A plan names its actor, so none is used by default.
    pub fn actor(mut self, name: impl Into<String>, actor: impl ExecuteActor + 'static) -> Self {
        self.actors.insert(name.into(), Arc::new(actor));
        self
    }

    /// Registers an actor that decides steps.
    pub fn strategist(
        mut self,
        name: impl Into<String>,
        actor: impl StrategizeActor + 'static,
    ) -> Self {
        self.strategists.insert(name.into(), Arc::new(actor));
        self
    }

    /// Gives the actors tools, and registers the [`RuntimeActor`], which works through them.
    pub fn tools(mut self, tools: ToolRunner) -> Self {
        self.parts.tools = Some(tools);
        self.strategists
            .entry(RuntimeActor::NAME.to_owned())
            .or_insert_with(|| Arc::new(RuntimeActor));
        self.actors.entry(RuntimeActor::NAME.to_owned()).or_insert_with(|| Arc::new(RuntimeActor));
        self
    }

    /// Gives plans files: each step runs in `sandbox`, and its result is a changeset.
    pub fn files(mut self, sandbox: Arc<dyn Sandbox>, changesets: Arc<dyn ChangesetStore>) -> Self {
        self.parts.context = Some(Arc::new(ExecutionContext::new(sandbox, changesets)));
        self
    }

    /// Works on a git repository: worktrees and logs under `home`, the test gate, and Apply on a branch.
    ///
    /// A gate or an applier of your own, set after this, takes the place of the built-in one.
    #[cfg(feature = "git")]
    pub fn repository(
        self,
        repository: crate::git::repository::Repository,
        home: impl Into<std::path::PathBuf>,
    ) -> Self {
        use crate::{
            gate::TestGate,
            git::{apply::GitApplier, changesets::GitChangesetStore, sandbox::GitSandbox},
        };
        let sandbox: Arc<dyn Sandbox> = Arc::new(GitSandbox::new(repository.clone(), home));
        let changesets: Arc<dyn ChangesetStore> =
            Arc::new(GitChangesetStore::new(repository.clone()));
        self.gate(TestGate::new(Arc::clone(&sandbox), Arc::clone(&changesets)))
            .applier(GitApplier::new(repository))
            .files(sandbox, changesets)
    }

    /// Has finished work judged before it may land.
    pub fn gate(mut self, gate: impl Gate + 'static) -> Self {
        self.parts.gate = Some(Arc::new(gate));
        self
    }

    /// Has judged work landed. With no applier, a plan is complete after Execute.
    pub fn applier(mut self, applier: impl Applier + 'static) -> Self {
        self.parts.applier = Some(Arc::new(applier));
        self
    }

    /// Replaces [`PolicyRecovery`].
    pub fn error_recovery(mut self, recovery: impl ErrorRecovery + 'static) -> Self {
        self.parts.recovery = Some(Arc::new(recovery));
        self
    }

    /// Adds a listener for the events of every plan that this engine writes.
    pub fn listener(mut self, listener: impl Listener + 'static) -> Self {
        self.service = self.service.with_listener(listener);
        self
    }

    /// Caps the attempts that run at once, over all its plans. Plans take turns, and none is charged for the wait.
    pub fn max_attempts(mut self, attempts: usize) -> Self {
        self.parts.limits.cap_engine(attempts);
        self
    }

    /// Caps the attempts that run at once in any one scope.
    pub fn max_attempts_per_scope(mut self, attempts: usize) -> Self {
        self.parts.limits.per_scope = Some(attempts.max(1));
        self
    }

    /// Sets how long its plans stay its own once it falls silent: from one second to a day, and by default 30 seconds.
    pub fn lease(mut self, ttl: Duration) -> Self {
        self.service.ttl = ttl.clamp(Duration::from_secs(1), Duration::from_secs(24 * 60 * 60));
        self
    }

    /// Replaces the system's clock.
    pub fn clock(mut self, clock: Clock) -> Self {
        (self.parts.clock, self.service.clock) = (clock, clock);
        self
    }

    /// The engine.
    pub fn build(self) -> Engine {
        let Self { mut service, actors, strategists, parts } = self;
        let wakers = Arc::new(Wakers::default());
        service.listeners.push(wakers.clone());
        let (service, (tasks, scope, parent)) = (Arc::new(service), Default::default());
        Engine(Arc::new(Shared {
            service,
            actors,
            strategists,
            parts,
            wakers,
            tasks,
            scope,
            parent,
        }))
    }
}
