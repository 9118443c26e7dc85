//! What an attempt tells the plan's owner before it ends.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{mpsc, oneshot};

use crate::plan::{
    id::StepKey,
    record::{Checkpoint, Usage},
};

/// An attempt's request to have a checkpoint recorded.
#[derive(Debug)]
pub(crate) struct CheckpointRequest {
    pub step: StepKey,
    pub attempt: u32,
    pub checkpoint: Checkpoint,
    /// Fires once the checkpoint is durable. It is dropped if the checkpoint is refused.
    pub saved: oneshot::Sender<()>,
}

pub(crate) type CheckpointSender = mpsc::UnboundedSender<CheckpointRequest>;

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
