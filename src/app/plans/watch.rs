//! Following a plan that another process drives.

use std::time::Duration;

use jiff::Timestamp;

use super::status::PlanStatus;
use crate::{Plan, Recorded, Result, app::App};

/// How soon new output is shown, and a plan that nobody drives any more is noticed.
const POLL: Duration = Duration::from_millis(200);
/// How long a new plan may go without an owner before it is taken to have none coming.
const START: Duration = Duration::from_secs(2);
/// A run stays with its plan, though it holds no lease, for a timer that is due within this.
const BRIEF_SLEEP: Duration = Duration::from_secs(10);

impl App {
    /// Shows the plan's progress for as long as somebody drives it, and gives how it was left.
    pub(crate) async fn watch(&self, name: &str) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        let (status, history) = self.history(id).await?;
        let Some(terminal) = &self.terminal else { return Ok(status) };
        terminal.follow(status.plan.clone(), self.logs(id));
        if status.is_driven {
            terminal.show_running(&history);
        }
        let show = |_: &Plan, entry: Option<&Recorded>| {
            if let Some(entry) = entry {
                terminal.show_event(id, entry);
            }
        };
        let followed = self.follow(status.plan, show).await;
        terminal.clear();
        followed?;
        self.load_status(id).await
    }

    /// Shows `visit` each new event with the plan that it leaves, until the plan is at rest.
    ///
    /// While nothing happens, `visit` is called now and then with no event.
    pub(super) async fn follow(
        &self,
        mut plan: Plan,
        mut visit: impl FnMut(&Plan, Option<&Recorded>),
    ) -> Result<()> {
        let mut events = self.engine.subscribe(plan.id(), plan.version());
        loop {
            let Ok(next) = tokio::time::timeout(POLL, events.next()).await else {
                visit(&plan, None);
                if self.is_at_rest(&plan).await? {
                    return Ok(());
                }
                continue;
            };
            let Some(entry) = next? else { return Ok(()) };
            plan.apply(&entry.event);
            visit(&plan, Some(&entry));
        }
    }

    /// Whether `plan` is up to date, and nobody drives it or is about to.
    async fn is_at_rest(&self, plan: &Plan) -> Result<bool> {
        let row = self.engine.row(plan.id()).await?;
        let now = Timestamp::now();
        let is_new = row.version == 1 && now < row.created_at + START;
        let is_near = |due: Timestamp| now - START < due && due < now + BRIEF_SLEEP;
        let wakes_soon = plan.is_asleep() && plan.wakes_at().is_some_and(is_near);
        Ok(row.version == plan.version() && !row.is_driven(now) && !is_new && !wakes_soon)
    }
}
