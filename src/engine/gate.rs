//! What judges finished work before it may land.

use async_trait::async_trait;

use super::candidate::Candidate;
use crate::plan::{
    error::Result,
    record::{Settings, Verdict},
};

/// Judges a plan's finished work. A gated plan cannot be applied until its verdict passes.
///
/// ```
/// use planloom::*;
///
/// struct Closed;
///
/// #[async_trait]
/// impl Gate for Closed {
///     async fn judge(&self, _: &Candidate) -> Result<Verdict> {
///         Ok(Verdict::new([Check::blind("stock", "the store is closed", "ask again tomorrow")]))
///     }
/// }
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let builder = Engine::builder(MemoryStore::default()).actor("dry-run", ExecuteStubActor);
/// let engine = builder.gate(Closed).build();
/// let id = engine.create(PlanSpec::from_text("dry-run", "- Count the stock")).await?.id();
/// assert_eq!(engine.run(id).await.unwrap_err().kind(), ErrorKind::CouldNotMeasure);
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait Gate: Send + Sync {
    /// Whether plans with these settings are for it to judge.
    fn judges(&self, settings: &Settings) -> bool {
        let _ = settings;
        true
    }

    /// Tries the base, which is `candidate`'s head too, before an agent is paid to work on it.
    ///
    /// Any verdict but a pass stops the plan. `None` says that there is nothing to try.
    async fn preflight(&self, candidate: &Candidate) -> Result<Option<Verdict>> {
        let _ = candidate;
        Ok(None)
    }

    /// Judges `candidate`. What it cannot measure is a [blind check](crate::Check::blind), not a failure.
    async fn judge(&self, candidate: &Candidate) -> Result<Verdict>;
}
