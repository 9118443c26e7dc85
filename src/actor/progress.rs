//! What an attempt tells the plan's owner before it ends.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{mpsc, oneshot};

use crate::{
    lifecycle::StepMove,
    plan::{id::StepKey, record::Usage},
};

/// An attempt's request to have a move recorded while it runs: a checkpoint, or its submission.
#[derive(Debug)]
pub(crate) struct MoveRequest {
    pub lineage: StepKey,
    pub attempt: u32,
    pub step_move: StepMove,
    /// Fires once the move is durable. It is dropped if the move is refused.
    pub saved: oneshot::Sender<()>,
}

pub(crate) type MoveSender = mpsc::UnboundedSender<MoveRequest>;

/// Adds up the usage that is reported. Clones share the sum.
#[derive(Debug, Clone, Default)]
pub(crate) struct UsageMeter(Arc<Mutex<Option<Usage>>>);

impl UsageMeter {
    pub(crate) fn add(&self, usage: Usage) {
        Usage::add_to(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), Some(usage));
    }

    pub(crate) fn take(&self) -> Option<Usage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
