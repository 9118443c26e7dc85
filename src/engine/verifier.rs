//! What checks one step's work before it is recorded.

use async_trait::async_trait;

use super::submission::Submission;
use crate::plan::record::ActorError;

/// Checks the work of each attempt, and each result that is replayed on a new input.
///
/// The built-in verifiers run first: the guard on what may land, the repository's hook, the invariants
/// and the step's `check:` commands. The first verifier that fails ends the attempt.
///
/// ```
/// use planloom::*;
///
/// struct HasReceipt;
///
/// #[async_trait]
/// impl Verifier for HasReceipt {
///     async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
///         match work.outcome() {
///             Some(outcome) if outcome.output["receipt"].is_null() => {
///                 Err(ActorError::failed("it has no receipt").permanent())
///             }
///             _ => Ok(()),
///         }
///     }
/// }
///
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// let builder = Engine::builder(MemoryStore::default()).actor("dry-run", ExecuteStubActor);
/// let engine = builder.verifier(HasReceipt).build();
/// let id = engine.create(PlanSpec::from_text("dry-run", "- Pay")).await?.id();
/// assert_eq!(engine.run(id).await.unwrap_err().to_string(), "step 1 failed: it has no receipt");
/// # planloom::Result::<()>::Ok(()) })?; Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[async_trait]
pub trait Verifier: Send + Sync {
    /// Passes the work, or says why not.
    ///
    /// [`ActorError::failed`] blames the work, and the next attempt is shown its message and output.
    /// [`ActorError::could_not_measure`] blames nobody, and stops the step without spending a retry.
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError>;
}
