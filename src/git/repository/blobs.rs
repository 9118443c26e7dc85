//! Reading many files from the objects, with few processes and bounded memory.

use super::Repository;
use crate::plan::error::{Error, ErrorKind, Result};

/// About how much one process is asked for.
pub(crate) const BATCH_BYTES: u64 = 64 << 20;

impl Repository {
    /// Shows `visit` the index of each of `ids`, and its contents unless it has over `limit` bytes.
    pub(crate) async fn visit_blobs(
        &self,
        ids: &[&str],
        limit: u64,
        mut visit: impl FnMut(usize, Option<&[u8]>),
    ) -> Result<()> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        for (index, size) in self.sizes(ids).await?.into_iter().enumerate() {
            if size > limit {
                visit(index, None);
            } else {
                batch.push((index, size));
                bytes += size;
            }
            if !batch.is_empty() && (bytes >= BATCH_BYTES || index + 1 == ids.len()) {
                self.visit_batch(ids, &batch, &mut visit).await?;
                batch.clear();
                bytes = 0;
            }
        }
        Ok(())
    }

    /// Reads blobs with one process. `batch` has the index in `ids` and the size of each.
    async fn visit_batch(
        &self,
        ids: &[&str],
        batch: &[(usize, u64)],
        visit: &mut impl FnMut(usize, Option<&[u8]>),
    ) -> Result<()> {
        let wanted: String = batch.iter().map(|(index, _)| format!("{}\n", ids[*index])).collect();
        let output =
            self.git().subcommand("cat-file --batch=").input(wanted.as_bytes()).run().await?;
        // With an empty format, each blob has a line break on either side.
        let mut start = 1;
        for &(index, size) in batch {
            let end = start + size as usize;
            let content = output.get(start..end).ok_or_else(|| unreadable(ids[index]))?;
            visit(index, Some(content));
            start = end + 2;
        }
        Ok(())
    }

    async fn sizes(&self, ids: &[&str]) -> Result<Vec<u64>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = ids.join("\n");
        let ask =
            self.git().subcommand("cat-file --batch-check=%(objectsize)").input(wanted.as_bytes());
        let answer = ask.line().await?;
        let mut sizes = answer.lines().map(str::parse);
        ids.iter()
            .map(|id| sizes.next().and_then(Result::ok).ok_or_else(|| unreadable(id)))
            .collect()
    }
}

fn unreadable(id: &str) -> Error {
    Error::new(ErrorKind::Environment, format!("git cannot read the object {id}"))
        .with_hint("check the repository with `git fsck`")
}
