//! The issue cache, between one command and the next.

use super::rules::IssueCache;
use crate::{
    Result,
    app::{database::LocalDatabase, json::to_value},
};

impl LocalDatabase {
    /// A row that cannot be read is left out, and so fetched again.
    pub(crate) async fn issue_cache(&self) -> Result<IssueCache> {
        let rows: Vec<(String, String)> = self
            .read(|db| {
                let mut rows = db.prepare("SELECT repo, cache FROM issue_caches")?;
                rows.query_map([], |row| row.try_into())?.collect()
            })
            .await?;
        let read = |(repo, cache): (String, String)| {
            Some((repo.parse().ok()?, serde_json::from_str(&cache).ok()?))
        };
        Ok(IssueCache(rows.into_iter().filter_map(read).collect()))
    }

    pub(crate) async fn keep_issue_cache(&self, cache: &IssueCache) -> Result<()> {
        let rows = cache.0.iter().map(|(repo, it)| [repo.to_string(), to_value(it).to_string()]);
        let rows: Vec<_> = rows.collect();
        self.write(|db| {
            let mut keep = db.prepare("REPLACE INTO issue_caches (repo, cache) VALUES (?, ?)")?;
            rows.into_iter().try_for_each(|row| keep.execute(row).map(drop))
        })
        .await
    }
}
