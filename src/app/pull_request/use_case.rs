//! Opening or updating a plan's pull request.

use std::sync::Arc;

use super::publisher::{GitHubPublisher, PullRequestOptions};
use crate::{
    ErrorKind, Result,
    app::{
        App,
        plans::{PlanStatus, Until},
        remedy::hint_of,
    },
};

impl App {
    /// Judges the plan on its target's tip, pushes it, and opens or updates its pull request.
    pub(crate) async fn pull_request(
        &self,
        name: &str,
        options: PullRequestOptions,
    ) -> Result<PlanStatus> {
        let id = self.find(name).await?;
        let plan = self.engine.plan(id).await?;
        let again = self.command(format_args!("pr {}{}", id.short(), options.as_flags()));
        // What is wrong with the remote or with GitHub should show before the tests have run.
        let publisher = Arc::new(GitHubPublisher::find(self.clone(), &plan, options).await?);
        loop {
            let call = self.engine.publish(id, publisher.clone());
            let mut status = self.drive(id, call, Until::Goal).await?;
            let Some(error) = status.error.take() else {
                if status.plan.pull_request().is_some_and(|it| it.is_current) {
                    return Ok(status);
                }
                // A person has given an approval at the terminal.
                continue;
            };
            status.error = Some(if error.kind() == ErrorKind::Approval {
                let hint = format!("{}; then: {again}", hint_of(&error));
                error.with_hint(hint)
            } else {
                error
            });
            return Ok(status);
        }
    }
}
