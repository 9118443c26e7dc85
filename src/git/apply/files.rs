//! Apply on a checkout's current files, with no commit.

use async_trait::async_trait;

use super::{
    checkout::CheckoutWriter,
    preconditions::{lock_for_apply, target_and_revisions},
};
use crate::{
    engine::{
        applier::{Applier, Intent, Landing},
        candidate::Candidate,
    },
    git::repository::Repository,
    plan::error::{Error, Result},
};

/// Writes the changes to files that are still as the base has them. Neither the index nor any branch changes.
pub(crate) struct FilesApplier(pub(crate) Repository);

#[async_trait]
impl Applier for FilesApplier {
    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        let (_, old, new) = target_and_revisions(candidate)?;
        let lock = lock_for_apply(&self.0, &candidate.cancellation).await?;
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let files = self.0.with_index(&scratch.path().join("index"));
        files.git().subcommand("read-tree").names([old.tree.as_str()]).run().await?;
        let changes = files.changes(&old.tree, &new.tree).await?;
        let checkout = CheckoutWriter::check(files, &changes, None, intent.is_recorded()).await?;
        if !intent.is_recorded() {
            intent.record().await?;
        }
        checkout.write(&changes, &lock).await.map(|()| Landing::Landed)
    }
}
