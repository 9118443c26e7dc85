//! Taking up plans whose owners have gone.

use futures_util::future::join_all;

use super::{Engine, remaining_phases};
use crate::{
    domain::{error::Result, id::PlanId},
    parts::store::Filter,
    rules::lifecycle::{Command, Plan, State},
};

impl Engine {
    /// Carries every interrupted plan on to its goal, and returns how each one ended.
    ///
    /// Unlike [`Self::run`], this renews no retries, and leaves errored and waiting plans alone. A plan
    /// whose owner has died after five recoveries in a row, with no new result, errors until it is
    /// run again, so that it cannot take down one worker after another.
    pub async fn recover(&self) -> Result<Vec<(PlanId, Result<Plan>)>> {
        let (rows, now) = (self.list(&Filter::default()).await?, self.0.parts.clock.now());
        let orphans = rows.iter().filter(|row| row.is_interrupted(now));
        Ok(join_all(orphans.map(async |row| (row.id, self.take_up(row.id).await))).await)
    }

    async fn take_up(&self, id: PlanId) -> Result<Plan> {
        let plan = self
            .drive(id, |run| {
                // Somebody else may have dealt with it since it was listed.
                if run.plan().state() == State::Processing {
                    run.stage(Command::Recover)?;
                }
                Ok((run.plan().state() == State::Queued).then(|| remaining_phases(run.plan())))
            })
            .await?;
        plan.error_details().map(Into::into).map_or(Ok(plan), Err)
    }
}
