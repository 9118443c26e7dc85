//! A verifier that the host has added.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    engine::{submission::Submission, verifier::Verifier},
    plan::record::ActorError,
};

/// The attempt tells it where the workspace is, so it may write there without asking for the folder.
pub(super) struct HostVerifier(pub(super) Arc<dyn Verifier>);

#[async_trait]
impl Verifier for HostVerifier {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        work.is_as_snapshotted = false;
        self.0.verify(work).await
    }
}
