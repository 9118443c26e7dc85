//! Whether a repair that has been replayed is still needed.

use super::execution::Execution;
use crate::{
    lifecycle::StepMove,
    plan::{
        error::Result,
        id::{Digest, StepKey, TreeId},
        record::{Changeset, Head, Judgement},
    },
};

impl Execution<'_> {
    /// `step_move`, unless it replays a repair that has nothing left to mend. That repair is outdated instead.
    pub(super) async fn unless_needless(
        &mut self,
        key: &StepKey,
        step_move: StepMove,
    ) -> Result<StepMove> {
        let StepMove::Replayed(result) = &step_move else { return Ok(step_move) };
        let plan = self.leased.plan();
        let Some((repair, changeset)) = plan.droppable_repair(key).zip(result.changeset.as_ref())
        else {
            return Ok(step_move);
        };
        // A repair that disputed a finding, and changed nothing, is an answer that the next review reads.
        let earlier = plan.step(key.as_str()).and_then(|it| it.result.as_ref()?.changeset.as_ref());
        let is_a_dispute = repair.answers_review && earlier.is_some_and(Changeset::is_empty);
        if changeset.is_empty() && !is_a_dispute {
            return Ok(StepMove::Outdated("it no longer changes anything".to_owned()));
        }
        // Tests cannot tell whether a reviewer's finding still holds. On a moved target, no new repair could follow.
        let can_be_tried = !repair.answers_review && !plan.target_has_moved();
        if !can_be_tried {
            return Ok(step_move);
        }
        Ok(match self.passes_gate(&changeset.input).await? {
            Some(true) => StepMove::Outdated("the tests pass without it".to_owned()),
            Some(false) => step_move,
            None => StepMove::Interrupted,
        })
    }

    /// This verdict is not recorded. The head is judged afresh, and any fault of the gate shows there.
    ///
    /// There is no answer if a request has stopped the gate.
    async fn passes_gate(&mut self, tree: &TreeId) -> Result<Option<bool>> {
        self.commit().await?;
        let plan = self.leased.plan();
        let Some(base) = plan.first_base() else { return Ok(Some(false)) };
        let line = [(tree.clone(), "The plan's work, without a repair".to_owned())];
        let revision = self.services.changesets()?.commit(plan.id(), base, &line).await?;
        let head = Head { digest: Digest::of(&(base, tree)), revision: Some(revision) };
        let verdict = self.executor.verdict_on(self.leased, head).await;
        self.leased.check_stop()?;
        let Some(verdict) = verdict.transpose() else { return Ok(None) };
        Ok(Some(verdict.is_ok_and(|verdict| verdict.judgement() == Judgement::Passed)))
    }
}
