//! `gc` and `purge`: removing what finished plans left.

use serde_json::json;

use super::place::Place;
use crate::plan::{error::Result, text::counted};

impl Place<'_> {
    pub(super) async fn purge(&self, name: &str) -> Result<()> {
        let id = self.find(name).await?;
        self.engine.purge(id).await?;
        self.console
            .answer(|| json!({ "purged": id }), || vec![format!("Purged plan {}", id.short())]);
        Ok(())
    }

    pub(super) async fn gc(&self) -> Result<()> {
        self.repository()?;
        let collected = self.engine.gc().await?;
        let paths: Vec<_> = collected.paths.iter().map(|path| path.display().to_string()).collect();
        let total = format!(
            "Removed {} and {}",
            counted(collected.pins, "pin"),
            counted(paths.len(), "path")
        );
        self.console.answer(
            || json!({ "pins": collected.pins, "paths": paths }),
            || paths.iter().map(|path| format!("removed {path}")).chain([total]).collect(),
        );
        Ok(())
    }
}
