//! A plan whose phase and state are in its type, so that a call out of order does not compile.
//!
//! ```
//! use planloom::{Engine, PlanSpec, typed::AfterExecute};
//!
//! async fn all_the_way(engine: &Engine, spec: PlanSpec) -> planloom::Result<()> {
//!     let decided = engine.create(spec).await?.strategize().await?;
//!     if let AfterExecute::Ready(judged) = decided.execute().await? {
//!         judged.apply().await?;
//!     }
//!     Ok(())
//! }
//! ```

use std::marker::PhantomData;

use super::Engine;
use crate::{
    lifecycle::{Phase, Plan, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
};

/// The phase in which steps are decided.
pub enum Strategize {}
/// The phase in which they are carried out and judged.
pub enum Execute {}
/// The phase in which they land.
pub enum Apply {}
/// The state of a plan whose phase is ready to start.
pub enum Queued {}
/// The state of a plan that has nothing to apply.
pub enum Complete {}
/// The state of a plan that has landed.
pub enum Applied {}

/// A handle on a plan in the phase `P` and the state `S`.
///
/// It holds no rules. Each call goes to the [`Engine`], which still refuses it if somebody else has moved the plan.
/// A repeated [`create`](Engine::create) may find the plan further on. A call for a phase that it had left then does nothing.
pub struct TypedPlan<P, S> {
    engine: Engine,
    plan: Plan,
    position: PhantomData<fn() -> (P, S)>,
}

/// Where Execute leaves a plan.
pub enum AfterExecute {
    /// It can be applied.
    Ready(TypedPlan<Apply, Queued>),
    /// It has nothing to apply.
    Complete(TypedPlan<Execute, Complete>),
}

impl<P, S> TypedPlan<P, S> {
    pub(super) fn new(engine: &Engine, plan: Plan) -> Self {
        Self { engine: engine.clone(), plan, position: PhantomData }
    }

    /// The plan's id.
    pub fn id(&self) -> PlanId {
        self.plan.id()
    }

    /// The plan, as the call that gave this handle left it.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }
}

impl TypedPlan<Strategize, Queued> {
    /// Decides the steps.
    pub async fn strategize(self) -> Result<TypedPlan<Execute, Queued>> {
        if self.plan.phase() > Phase::Strategize {
            return Ok(TypedPlan::new(&self.engine, self.plan));
        }
        Ok(TypedPlan::new(&self.engine, self.engine.strategize(self.id()).await?))
    }
}

impl TypedPlan<Execute, Queued> {
    /// Carries out the steps, and has the gate judge them. It fails if the plan goes to sleep first.
    pub async fn execute(self) -> Result<AfterExecute> {
        let has_left = self.plan.phase() > Phase::Execute || self.plan.state() == State::Complete;
        let plan = if has_left { self.plan } else { self.engine.execute(self.plan.id()).await? };
        match (plan.phase(), plan.state()) {
            (_, State::Complete) => Ok(AfterExecute::Complete(TypedPlan::new(&self.engine, plan))),
            (Phase::Apply, state) if state != State::Cancelled => {
                Ok(AfterExecute::Ready(TypedPlan::new(&self.engine, plan)))
            }
            (_, state) => {
                let message = format!("the plan has not finished Execute: it is {state}");
                Err(Error::new(ErrorKind::Plan, message).with_hint(
                    "have a Worker carry a sleeping plan on, and wait for it with `Engine::wait`",
                ))
            }
        }
    }
}

impl TypedPlan<Apply, Queued> {
    /// Lands the work.
    pub async fn apply(self) -> Result<TypedPlan<Apply, Applied>> {
        Ok(TypedPlan::new(&self.engine, self.engine.apply(self.id()).await?))
    }
}

impl<P, S> std::fmt::Debug for TypedPlan<P, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TypedPlan({}, {}/{})", self.id(), self.plan.phase(), self.plan.state())
    }
}
