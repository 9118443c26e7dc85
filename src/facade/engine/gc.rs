//! Removing what finished plans left.

use std::{io, path::PathBuf};

use super::Engine;
use crate::{
    domain::error::{Error, Result},
    parts::store::Filter,
    rules::lifecycle::State,
};

/// What [`Engine::gc`] removed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// How many pins of applied plans.
    pub pins: usize,
    /// Which files and folders.
    pub paths: Vec<PathBuf>,
}

impl Engine {
    /// Removes the prompts and logs of finished plans, the steps' pins of applied ones, and whatever
    /// lies idle in the sandbox. The record stays, and so does all work that was never applied.
    pub async fn gc(&self) -> Result<Collected> {
        let mut collected = Collected::default();
        let Some(context) = &self.0.parts.context else { return Ok(collected) };
        let (sandbox, changesets) = (context.sandbox(), context.changeset_store());
        for row in self.list(&Filter::default()).await? {
            if !row.standing.state.is_finished() || !changesets.keeps(row.id).await? {
                continue;
            }
            collected.paths.extend(self.remove_checkouts(row.id).await?);
            if row.standing.state == State::Applied {
                let plan = self.plan(row.id).await?;
                let head = plan.head().and_then(|head| head.revision.as_ref());
                let kept: Vec<_> = head.into_iter().chain(plan.first_base()).collect();
                collected.pins += changesets.release(row.id, &kept).await?;
            }
            let files = sandbox.files(row.id);
            match std::fs::remove_dir_all(&files) {
                Ok(()) => collected.paths.push(files),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(Error::io("remove", &files)(cause)),
            }
        }
        collected.paths.extend(sandbox.sweep().await?);
        Ok(collected)
    }
}
