//! The guard on what may land.

use async_trait::async_trait;

use crate::{
    changeset::screen::RejectedFile,
    engine::{submission::Submission, verifier::Verifier},
    plan::{record::ActorError, remedy::Remedy},
};

/// Fails work that holds a secret or a huge file. The snapshot has already left those files out.
pub(super) struct LandingGuard;

#[async_trait]
impl Verifier for LandingGuard {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        if work.barred.is_empty() {
            return Ok(());
        }
        Err(ActorError::failed(RejectedFile::explain(&work.barred)).with_remedy(Remedy::AllowFile))
    }
}
