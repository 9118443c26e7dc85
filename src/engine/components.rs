//! The replaceable components that plans run on.

use std::{collections::HashMap, sync::Arc};

use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    applier::Applier, gate::Gate, limits::Limits, recovery::ErrorRecovery,
    step_services::StepServices, verifier::Verifier, verifiers, wakers::Wakers,
};
use crate::{
    actor::{
        ExecuteActor, StrategizeActor,
        progress::MoveSender,
        tool::{SHELL, ToolRunner},
    },
    changeset::context::ExecutionContext,
    lifecycle::Plan,
    plan::{
        error::{Error, Result},
        record::Settings,
        secrets::Secrets,
        text::excerpt,
    },
    store::{clock::Clock, secrets},
};

#[derive(Clone, Default)]
pub(crate) struct Components {
    pub strategist: Option<Arc<dyn StrategizeActor>>,
    /// The one actor of an executor that has no engine.
    pub actor: Option<Arc<dyn ExecuteActor>>,
    /// An engine's actors, by name.
    pub actors: Option<Arc<HashMap<String, Arc<dyn ExecuteActor>>>>,
    pub context: Option<Arc<ExecutionContext>>,
    pub tools: Option<ToolRunner>,
    /// The host's own, which run after the built-in ones.
    pub verifiers: Vec<Arc<dyn Verifier>>,
    pub recovery: Option<Arc<dyn ErrorRecovery>>,
    pub gate: Option<Arc<dyn Gate>>,
    pub applier: Option<Arc<dyn Applier>>,
    pub clock: Clock,
    pub limits: Limits,
    /// Ends attempts.
    pub stop: CancellationToken,
    /// Lets attempts finish, and keeps others from starting.
    pub drain: CancellationToken,
    /// One task for each plan that is being driven.
    pub heartbeats: TaskTracker,
    pub wakers: Arc<Wakers>,
}

impl Components {
    /// What the steps of `plan` share.
    pub(super) async fn step_services(
        &self,
        plan: &Plan,
        move_requests: MoveSender,
    ) -> Result<StepServices> {
        let has_files = plan.first_base().is_some();
        Ok(StepServices {
            tools: self.tools.clone().unwrap_or_default(),
            context: if has_files { self.context.clone() } else { None },
            secrets: self.secrets(plan).await?,
            move_requests,
            known_paths: Default::default(),
        })
    }

    pub(super) fn actor_names(&self) -> Vec<&String> {
        self.actors.iter().flat_map(|actors| actors.keys()).collect()
    }

    /// Refuses the name of an actor that the engine does not have.
    pub(super) fn check_actors<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        let Some(actors) = &self.actors else { return Ok(()) };
        names.into_iter().try_for_each(|name| registered(actors, "actor", name).map(drop))
    }

    /// Refuses settings that these components cannot honour, and says whether the gate judges them.
    pub(crate) fn admit(&self, settings: &Settings) -> Result<bool> {
        settings.validate()?;
        self.check_commands(settings.commands())?;
        if settings.test.is_some() && self.gate.is_none() {
            return Err(Error::validation(
                "the plan has a test command, and the engine has no Gate to run it",
            )
            .with_hint("give the engine a repository or a gate"));
        }
        Ok(self.gate.as_ref().is_some_and(|gate| gate.judges(settings)))
    }

    /// The library runs only what the host gave it: no command, unless it has a tool for commands.
    pub(crate) fn check_commands<'a>(
        &self,
        mut commands: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let has_shell = self.tools.as_ref().is_some_and(|tools| tools.has(SHELL));
        match commands.next() {
            Some(command) if !has_shell => {
                let message = format!(
                    "the plan would run `{}`, and commands are not allowed",
                    excerpt(command)
                );
                Err(Error::validation(message)
                    .with_hint("remove it, or allow commands with `ToolRunner::with_commands`"))
            }
            _ => Ok(()),
        }
    }

    /// The secrets to keep out of all that is recorded of `plan`.
    pub(super) async fn secrets(&self, plan: &Plan) -> Result<Secrets> {
        match self.context.as_ref().zip(plan.first_base()) {
            Some((context, base)) => context.secrets(&base.tree).await,
            None if self.tools.is_some() => Ok(Secrets::among(secrets::inherited())),
            // Only the host's own code runs, and what that returns is the host's affair.
            None => Ok(Secrets::default()),
        }
    }

    /// The verifiers for the attempts of one plan, in order.
    pub(super) fn all_verifiers(&self) -> Arc<[Arc<dyn Verifier>]> {
        verifiers::followed_by(&self.verifiers)
    }
}

pub(super) fn registered<A: ?Sized>(
    actors: &HashMap<String, Arc<A>>,
    role: &str,
    name: &str,
) -> Result<Arc<A>> {
    match actors.get(name) {
        Some(actor) => Ok(Arc::clone(actor)),
        None if name.is_empty() => {
            Err(Error::validation("a step names no actor, nor does its plan")
                .with_hint("name one with `StrategyDecision::actor`"))
        }
        None => Err(Error::validation(format!("the engine has no {role} named {name:?}"))
            .with_hint(format!("register it with `EngineBuilder::{role}`"))),
    }
}
