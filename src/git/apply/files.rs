//! Apply on the files of a checkout that somebody is at work in.

use async_trait::async_trait;

use super::{Applier, Checkout, GitApplier, Intent, Landing, landed};
use crate::{
    engine::candidate::Candidate,
    git::repository::Repository,
    plan::error::{Error, Result},
};

/// Writes by Apply's rules, where *untouched* means as in the base. Neither the index nor any branch changes.
pub(crate) struct FilesApplier(pub(crate) Repository);

#[async_trait]
impl Applier for FilesApplier {
    async fn apply(&self, candidate: &Candidate, intent: &mut dyn Intent) -> Result<Landing> {
        let (_, old, new) = landed(candidate)?;
        let lock = GitApplier::new(self.0.clone()).lock(&candidate.cancellation).await?;
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let files = self.0.with_index(&scratch.path().join("index"));
        files.git().verb("read-tree").names([old.tree.as_str()]).run().await?;
        let changes = files.changes(&old.tree, &new.tree).await?;
        let checkout = Checkout::check(files, &changes, None, intent.is_recorded()).await?;
        if !intent.is_recorded() {
            intent.record().await?;
        }
        checkout.write(&changes, &lock).await.map(|()| Landing::Landed)
    }
}
