//! Putting an engine together.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio_util::task::TaskTracker;

use super::{
    applier::Applier,
    components::Components,
    gate::Gate,
    handle::{Engine, Shared},
    recovery::{ErrorRecovery, PolicyRecovery},
    service::{Listener, StoreLifecycle},
    verifier::Verifier,
};
use crate::{
    actor::{Attempt, ExecuteActor, FnActor, RuntimeActor, StrategizeActor, tool::ToolRunner},
    changeset::{ChangesetStore, context::ExecutionContext, sandbox::Sandbox},
    plan::record::ActorError,
    store::{Store, clock::Clock},
};

/// Builds an [`Engine`].
#[must_use]
pub struct EngineBuilder {
    service: StoreLifecycle,
    pub(crate) actors: HashMap<String, Arc<dyn ExecuteActor>>,
    strategists: HashMap<String, Arc<dyn StrategizeActor>>,
    components: Components,
}

impl Engine {
    /// Starts to build an engine that keeps its plans in `store`.
    pub fn builder(store: impl Store + 'static) -> EngineBuilder {
        EngineBuilder::new(Arc::new(store))
    }
}

impl EngineBuilder {
    /// Starts to build an engine on a store that something else also holds.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            service: StoreLifecycle::new(store),
            actors: HashMap::new(),
            strategists: HashMap::new(),
            components: Components {
                recovery: Some(Arc::new(PolicyRecovery)),
                ..Components::default()
            },
        }
    }

    /// Registers an actor that carries out steps. A plan names its actor, so none is used by default.
    pub fn actor(mut self, name: impl Into<String>, actor: impl ExecuteActor + 'static) -> Self {
        self.actors.insert(name.into(), Arc::new(actor));
        self
    }

    /// Registers a closure as an actor. It gives any value that serialises, or an [`Outcome`](crate::Outcome).
    ///
    /// ```
    /// use planloom::prelude::*;
    ///
    /// let engine = Engine::builder(MemoryStore::default())
    ///     .actor_fn("double", |attempt: Attempt| async move { Ok(attempt.input::<u32>()? * 2) })
    ///     .build();
    /// ```
    pub fn actor_fn<F, Work, T>(self, name: impl Into<String>, actor: F) -> Self
    where
        F: Fn(Attempt) -> Work + Send + Sync + 'static,
        Work: Future<Output = Result<T, ActorError>> + Send,
        T: serde::Serialize + 'static,
    {
        self.actor(name, FnActor(actor))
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
        self.components.tools = Some(tools);
        self.strategists
            .entry(RuntimeActor::NAME.to_owned())
            .or_insert_with(|| Arc::new(RuntimeActor));
        self.actors.entry(RuntimeActor::NAME.to_owned()).or_insert_with(|| Arc::new(RuntimeActor));
        self
    }

    /// Gives plans files: each step runs in `sandbox`, and its result is a changeset.
    pub fn files(mut self, sandbox: Arc<dyn Sandbox>, changesets: Arc<dyn ChangesetStore>) -> Self {
        self.components.context = Some(Arc::new(ExecutionContext::new(sandbox, changesets)));
        self
    }

    /// Adds a verifier of each step's work, after the built-in ones.
    pub fn verifier(mut self, verifier: impl Verifier + 'static) -> Self {
        self.components.verifiers.push(Arc::new(verifier));
        self
    }

    /// Has finished work judged before it may land.
    pub fn gate(mut self, gate: impl Gate + 'static) -> Self {
        self.components.gate = Some(Arc::new(gate));
        self
    }

    /// Has judged work landed. With no applier, a plan is complete after Execute.
    pub fn applier(mut self, applier: impl Applier + 'static) -> Self {
        self.components.applier = Some(Arc::new(applier));
        self
    }

    /// Replaces [`PolicyRecovery`].
    pub fn error_recovery(mut self, recovery: impl ErrorRecovery + 'static) -> Self {
        self.components.recovery = Some(Arc::new(recovery));
        self
    }

    /// Adds a listener for the events of every plan that this engine writes.
    pub fn listener(mut self, listener: impl Listener + 'static) -> Self {
        self.service = self.service.with_listener(listener);
        self
    }

    /// Caps the attempts that run at once, over all its plans. Plans take turns, and none is charged for the wait.
    pub fn max_attempts(mut self, attempts: usize) -> Self {
        self.components.limits.cap_engine(attempts);
        self
    }

    /// Caps the attempts that run at once in any one scope.
    pub fn max_attempts_per_scope(mut self, attempts: usize) -> Self {
        self.components.limits.per_scope = Some(attempts.max(1));
        self
    }

    /// Sets how long its plans stay its own once it falls silent: from one second to a day, and by default 30 seconds.
    pub fn lease(mut self, ttl: Duration) -> Self {
        self.service.ttl = ttl.clamp(Duration::from_secs(1), Duration::from_secs(24 * 60 * 60));
        self
    }

    /// Replaces the system's clock.
    pub fn clock(mut self, clock: Clock) -> Self {
        self.components.clock = clock;
        self.service.clock = clock;
        self
    }

    /// The engine.
    pub fn build(self) -> Engine {
        let Self { mut service, actors, strategists, mut components } = self;
        components.actors = Some(Arc::new(actors));
        service.listeners.push(components.wakers.clone());
        Engine(Arc::new(Shared {
            service: Arc::new(service),
            strategists,
            components,
            tasks: TaskTracker::new(),
            has_live_target: false,
            scope: None,
            parent: None,
        }))
    }
}
