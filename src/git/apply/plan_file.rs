//! The plan's file, where it has uncommitted edits and the plan only ticks it.
//!
//! The ticks are made again in the user's versions of it, so they are in nobody's way.

use std::{fs, path::Path};

use crate::{
    git::repository::{Entry, PathChange, Repository},
    import::Ticks,
    plan::error::Result,
};

pub(super) struct EditedPlanFile {
    /// What the index is to hold: the staged version, ticked.
    pub(super) in_index: PathChange,
    /// What the disk is to hold.
    pub(super) on_disk: Vec<u8>,
}

impl EditedPlanFile {
    /// Nothing, unless `change` is only `ticks`, and both of the user's versions can be ticked.
    pub(super) async fn find(
        repository: &Repository,
        change: &PathChange,
        ticks: &Ticks,
    ) -> Result<Option<Self>> {
        let path = repository.root().join(&change.path);
        let (Some(old), Some(new)) = (&change.old, &change.new) else { return Ok(None) };
        if change.path != Path::new(ticks.path())
            || !path.symlink_metadata().is_ok_and(|it| it.is_file())
        {
            return Ok(None);
        }
        let staged = format!(":0:{}", ticks.path());
        let staged = repository
            .git()
            .subcommand("rev-parse --quiet --verify")
            .names([&staged])
            .answer()
            .await?;
        let on_disk = fs::read(&path).ok().and_then(|file| ticks.apply(&file).ok());
        let Some((staged, on_disk)) = staged.zip(on_disk) else { return Ok(None) };
        if old.mode != new.mode
            || ticked(repository, &old.id, ticks).await?.as_ref() != Some(&new.id)
        {
            return Ok(None);
        }
        Ok(ticked(repository, &staged, ticks).await?.map(|id| {
            let new = Some(Entry { id, mode: new.mode.clone() });
            Self { in_index: PathChange { new, ..change.clone() }, on_disk }
        }))
    }
}

/// The id of the blob that is `blob` with the ticks made, if it can be read as a plan.
async fn ticked(repository: &Repository, blob: &str, ticks: &Ticks) -> Result<Option<String>> {
    let file = repository.git().subcommand("cat-file blob").names([blob]).run().await?;
    let Ok(file) = ticks.apply(&file) else { return Ok(None) };
    repository.git().subcommand("hash-object -w --stdin").input(&file).line().await.map(Some)
}
