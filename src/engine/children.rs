//! Carrying messages between a plan and its children.

use std::sync::Arc;

use async_trait::async_trait;

use super::{courier::Courier, handle::Engine};
use crate::{
    lifecycle::{ChildEnding, ChildReport, Message, NewPlan, Parent, Plan, Request, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::{PlanId, StepKey},
        record::{Failure, PlanSpec},
    },
};

/// How many plans may be above a child.
const MAX_DEPTH: u32 = 100;

#[async_trait]
impl Courier for Engine {
    async fn admit_child(
        &self,
        parent: &Plan,
        step: &StepKey,
        mut spec: PlanSpec,
    ) -> Result<NewPlan> {
        let depth = parent.parent().map_or(0, |parent| parent.depth) + 1;
        if depth > MAX_DEPTH {
            let message = format!("child plans may be nested at most {MAX_DEPTH} deep");
            return Err(Error::validation(message).with_hint("add steps to make a loop"));
        }
        spec.scope.clone_from(&parent.spec().scope);
        // Its id already names it.
        spec.idempotency_key = None;
        let parent = Some(Parent { plan: parent.id(), step: step.clone(), depth });
        let child = NewPlan { parent, ..self.admit(spec, None).await? };
        child.validate()?;
        // Another worker may have an actor that this engine lacks, but none has one with no name.
        self.components().check_actors(child.actors().iter().filter(|name| name.is_empty()))?;
        Ok(child)
    }

    async fn deliver(&self, from: &Plan, message: &Message) -> Result<Option<ChildReport>> {
        let delivered = match message {
            Message::StartChild(id, origin) => return self.start_child(*id, origin).await,
            Message::UndoChild(id) => return self.undo_child(*id).await,
            Message::CancelChild(id) => self.send_and_handle(*id, Request::Cancel).await,
            Message::Report => match from.parent().zip(from.report()) {
                Some((parent, report)) => {
                    self.send(parent.plan, &Request::Report(Arc::new(report)).into()).await
                }
                None => Ok(()),
            },
        };
        match delivered {
            Err(purged) if purged.kind() == ErrorKind::NotFound => Ok(None),
            delivered => delivered.map(|()| None),
        }
    }
}

impl Engine {
    async fn start_child(&self, id: PlanId, origin: &NewPlan) -> Result<Option<ChildReport>> {
        let child = match self.plan(id).await {
            Err(missing) if missing.kind() == ErrorKind::NotFound => {
                self.0.service.record_as(id, origin.clone(), false).await?
            }
            child => child?,
        };
        self.pin_base(child.id(), child.first_base()).await?;
        if child.state() != State::Errored {
            return Ok(child.report());
        }
        self.send_and_handle(id, Request::Retry(child.version())).await.map(|()| None)
    }

    async fn undo_child(&self, id: PlanId) -> Result<Option<ChildReport>> {
        let refusal = match self.plan(id).await {
            Ok(child) if child.state() == State::Undone => return Ok(child.report()),
            Ok(child) if child.state() != State::Applied => {
                return self.send_and_handle(id, Request::Undo).await.map(|()| None);
            }
            Ok(_) => Error::new(ErrorKind::Plan, "it is applied"),
            Err(purged) if purged.kind() == ErrorKind::NotFound => purged,
            Err(error) => return Err(error),
        };
        let refusal = refusal.with_hint("reverse it by hand, then cancel its parent");
        let ending = ChildEnding::NotUndone(Arc::new(Failure::from(&refusal)));
        Ok(Some(ChildReport::new(id, u64::MAX, ending)))
    }
}
