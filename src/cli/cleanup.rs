//! `gc` and `purge`.

use super::console::Console;
use crate::{
    Result,
    app::{
        App,
        json::{CollectedJson, PurgedJson},
        text::counted,
    },
};

pub(super) async fn gc(console: &Console, app: &App) -> Result<()> {
    let collected = app.gc().await?;
    let mut lines: Vec<_> =
        collected.paths.iter().map(|path| format!("removed {}", path.display())).collect();
    let pins = counted(collected.pins, "pin");
    let paths = counted(collected.paths.len(), "path");
    lines.push(format!("Removed {pins} and {paths}"));
    console.answer(|| CollectedJson::from(&collected), || lines);
    Ok(())
}

pub(super) async fn purge(console: &Console, app: &App, name: &str) -> Result<()> {
    let id = app.purge(name).await?;
    console.answer(|| PurgedJson { purged: id }, || vec![format!("Purged plan {}", id.short())]);
    Ok(())
}
