//! The second agent, which reads a change that has passed its checks.

use std::{pin::pin, sync::Arc, time::Duration};

use async_trait::async_trait;

use crate::{
    actor::review::{Evidence, ask_reviewer},
    changeset::Replay,
    engine::{
        awake::sleep_awake,
        guard::{PhaseResult, guarded},
        submission::Submission,
        verifier::Verifier,
    },
    plan::{
        error::{Error, Result},
        record::{ActorError, Changeset, ExceptionType, Finding, Review},
        retry::Retry,
        text::{excerpt, listed},
    },
    store::private,
};

/// Sends work back to its author, at no cost to the step's retries, if it finds something that must be fixed.
pub(in crate::engine) struct Reviewer;

#[async_trait]
impl Verifier for Reviewer {
    async fn verify(&self, work: &mut Submission<'_>) -> Result<(), ActorError> {
        let Some(changeset) = work.changeset().cloned() else { return Ok(()) };
        let findings = find_in_time(work, &changeset).await.map_err(could_not_measure)?;
        let round = work.attempt().objection.as_ref().map_or(1, |last| last.round + 1);
        let review = Arc::new(Review { round, changeset, findings });
        if review.objects() {
            return Err(sent_back(review));
        }
        work.review = Some(review);
        Ok(())
    }
}

/// The reviewer has as long as the author had.
async fn find_in_time(
    work: &mut Submission<'_>,
    changeset: &Changeset,
) -> PhaseResult<Vec<Finding>> {
    let limit = work.attempt().timeout();
    let cancellation = work.attempt().cancellation.clone();
    let mut finding = pin!(async {
        work.folder().await?;
        let evidence = evidence(work, changeset).await?;
        guarded(&cancellation, ask_reviewer(work.attempt(), &evidence)).await
    });
    tokio::select! {
        biased;
        findings = &mut finding => return findings,
        () = sleep_awake(limit) => cancellation.cancel(),
    }
    // It must stop its programs, and say what they consumed.
    _ = finding.await;
    Err(ActorError::failed(format!("it timed out after {limit:?}")))
}

async fn evidence(work: &Submission<'_>, changeset: &Changeset) -> Result<Evidence> {
    let attempt = work.attempt();
    let changesets = work.services.changesets()?;
    let diff = attempt.secrets.hide(&changesets.diff(changeset).await?);
    let files = work.services.context()?.files(attempt.plan_id);
    let diff_file = files.review_log(attempt.step.lineage(), attempt.number).with_extension("diff");
    private::write(&diff_file, &diff).map_err(Error::io("write", &diff_file))?;

    let mut since_last_round = None;
    if let Some(last) = &attempt.objection
        && let Replay::Clean(then) = changesets.replay(&last.changeset, &changeset.input).await?
    {
        let since = changesets.diff(&Changeset::new(then, changeset.output.clone())).await?;
        since_last_round = Some(attempt.secrets.hide(&since));
    }
    let paths = changesets.paths(changeset).await?;
    Ok(Evidence {
        paths: paths.iter().map(|path| attempt.secrets.hide(path.as_bytes())).collect(),
        diff,
        diff_file,
        since_last_round,
        summary: work.outcome().map_or("", |outcome| outcome.said()).to_owned(),
    })
}

fn sent_back(review: Arc<Review>) -> ActorError {
    let findings = Vec::from_iter(review.must_fix().map(|it| excerpt(&it.to_string())));
    let mut error = ActorError::failed(format!("the reviewer sent it back: {}", listed(&findings)));
    error.failure.exception_type = ExceptionType::Review;
    error.failure.retry = Retry::Postponed(Duration::ZERO);
    error.failure.review = Some(review);
    error
}

/// Whatever went wrong with the reviewer, the work is not to blame. Only a rate limit is waited out.
fn could_not_measure(cause: ActorError) -> ActorError {
    let mut error = ActorError::could_not_measure(format!("the review could not measure: {cause}"))
        .with_hint("mend the reviewer or choose another, then resume the plan, which repeats only the review")
        .with_output(&cause.failure.output);
    error.failure.exception_type = ExceptionType::Review;
    if let Retry::Postponed(_) = cause.failure.retry {
        error.failure.retry = cause.failure.retry;
    }
    error
}
