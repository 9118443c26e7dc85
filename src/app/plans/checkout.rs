//! A worktree with a plan's or a step's result, for a person to look at and edit.

use crate::{
    Checkout, Result,
    app::{App, text::quoted},
};

/// A checkout, and the command that records edits to it.
pub(crate) struct OpenedCheckout {
    pub checkout: Checkout,
    pub amend_command: String,
}

impl App {
    pub(crate) async fn checkout(&self, name: &str, step: Option<&str>) -> Result<OpenedCheckout> {
        self.repository()?;
        let status = self.status(name).await?;
        let checkout = self.engine.checkout(&status.plan, step).await;
        let checkout = checkout.map_err(|error| self.with_command(error, &status))?;
        let mut amend_command = self.command(format_args!("amend {}", status.plan.id().short()));
        if let Some(key) = &checkout.step {
            amend_command += &format!(" {}", quoted(key.as_str()));
        }
        Ok(OpenedCheckout { checkout, amend_command })
    }
}
