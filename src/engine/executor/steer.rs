//! Taking a correction while attempts are running.

use super::execution::Execution;
use crate::plan::{error::Result, record::Correction};

impl Execution<'_> {
    /// Stops the attempts that `correction` reaches, or takes it if there are none left.
    pub(super) async fn steer(&mut self, correction: &Correction) -> Result<()> {
        self.withdraw_starts();
        let plan = self.leased.plan();
        let reached = plan.running_steps_stopped_by(&plan.correct(correction.clone())?);
        if !reached.is_empty() {
            for task in self.tasks.values_mut().filter(|task| reached.contains(&task.key)) {
                task.is_interrupted = true;
                task.stop.cancel();
            }
            return self.wait(None).await;
        }
        self.leased.take_live_correction();
        self.frozen_tree = None;
        let plan = self.leased.plan();
        // A revision may have renumbered the steps that go on.
        for step in plan.tree().decisions() {
            if let Some(task) = self.tasks.get_mut(step.lineage()) {
                task.key.clone_from(&step.key);
            }
        }
        self.services.write_out(plan)?;
        self.commit().await
    }
}
