//! Trying the sandbox before settings that need it are recorded.

use super::config::{self, Layers};
use crate::{GitSandbox, Plan, Repository, Result, Sandbox, SandboxSettings};

/// Fails if the sandbox is on, and cannot start here.
pub(super) async fn require(repository: &Repository, settings: &SandboxSettings) -> Result<()> {
    settings.validate()?;
    GitSandbox::new(repository.clone(), config::home()?).check_confinement(settings).await
}

/// Fails unless the sandbox could start here, whether or not it is on.
pub(super) async fn try_out(repository: &Repository, settings: &SandboxSettings) -> Result<()> {
    require(repository, &SandboxSettings { enabled: true, ..settings.clone() }).await
}

/// As [`require`], if `changes` alter the plan's sandbox. A mistyped path would stay on its record.
pub(super) async fn require_changed(
    repository: &Repository,
    plan: &Plan,
    changes: Layers,
) -> Result<()> {
    let mut goal = plan.spec().goal;
    let mut settings = plan.settings().clone();
    changes.apply(&mut goal, &mut settings);
    if settings.sandbox == plan.settings().sandbox {
        return Ok(());
    }
    require(repository, &settings.sandbox).await
}
