//! The paths that a plan's invariants protect.

use async_trait::async_trait;

use crate::{
    engine::{submission::Submission, verifier::Verifier},
    plan::{record::ActorError, text::listed},
};

/// Fails a changeset that alters a protected path.
pub(super) struct ProtectedPaths;

#[async_trait]
impl Verifier for ProtectedPaths {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        let attempt = work.attempt();
        let Some(changeset) = work.changeset() else { return Ok(()) };
        if attempt.invariants().iter().all(|rule| rule.protect.is_empty()) {
            return Ok(());
        }
        let mut paths = work.services.changesets()?.paths(changeset).await?;
        // A glob may be written from the top of the tree, or from the folder that commands run in.
        let within = paths.iter().filter_map(|path| attempt.spec.settings.within_folder(path));
        paths.extend(Vec::from_iter(within.map(str::to_owned)));
        for rule in attempt.invariants() {
            let touched = rule.protected(&paths)?;
            if !touched.is_empty() {
                let message = format!(
                    "it changed {}, against the invariant {:?}",
                    listed(&touched),
                    rule.text
                );
                work.keeps_files = false;
                return Err(ActorError::failed(message));
            }
        }
        Ok(())
    }
}
