//! `log --follow`.

use std::time::Duration;

use super::{explain::concerns, place::Place};
use crate::{
    app::view::{History, narrate, replay_each},
    lifecycle::{Event, Plan, Recorded, StepMove},
    plan::{error::Result, id::PlanId},
    store::clock::Clock,
};

/// How soon new output is shown, and a plan that nobody drives any more is noticed.
const POLL: Duration = Duration::from_millis(200);
/// How long a new plan may go without an owner before it is taken to have none coming.
const START: Duration = Duration::from_secs(2);

impl Place<'_> {
    /// Prints the plan's events, or one step's with its output, for as long as somebody drives it.
    pub(super) async fn follow(&self, id: PlanId, key: Option<&str>) -> Result<()> {
        let log = self.engine.log(id).await?;
        let (mut plan, history) = History::of(id, &log)?;
        let step = key.map(|key| self.step_in(&plan, &history, key)).transpose()?;
        // The attempt whose output is being shown, and how much of it has been.
        let mut shown = (0, 0);
        let mut show = |plan: &Plan, entry: Option<&Recorded>| {
            if let Some(step) = &step {
                let output = self.engine.transcript(id, step.decision.lineage(), shown.0).1;
                let end = if entry.is_some() {
                    output.len()
                } else {
                    output.rfind('\n').map_or(0, |at| at + 1)
                };
                output
                    .get(shown.1..end)
                    .unwrap_or_default()
                    .lines()
                    .for_each(|it| self.console.stream(it));
                shown.1 = shown.1.max(end);
            }
            let Some(entry) = entry else { return };
            self.console.stream(&format!("{:.0}  {}", entry.at, narrate(plan, entry)));
            if let Event::Step(key, StepMove::Started) = &entry.event {
                shown = (plan.step(key.as_str()).map_or(0, |step| step.attempts), 0);
            }
        };
        replay_each(id, &log, |plan, entry| {
            if concerns(step.as_ref(), plan, entry) {
                show(plan, Some(entry));
            }
        })?;
        let mut events = self.engine.subscribe(id, plan.version());
        loop {
            match tokio::time::timeout(POLL, events.next()).await {
                Ok(entry) => {
                    let Some(entry) = entry? else { return Ok(()) };
                    plan.apply(&entry.event);
                    if concerns(step.as_ref(), &plan, &entry) {
                        show(&plan, Some(&entry));
                    }
                }
                Err(_) => {
                    show(&plan, None);
                    let (row, clock) = (self.engine.row(id).await?, Clock::default());
                    let is_new = row.version == 1 && clock.now() < row.created_at + START;
                    if row.version == plan.version() && !row.is_driven(clock.now()) && !is_new {
                        return Ok(());
                    }
                }
            }
        }
    }
}
