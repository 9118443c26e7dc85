//! What offers judged work for review, without landing it.

use async_trait::async_trait;

use crate::{
    lifecycle::Plan,
    plan::{error::Result, record::Push},
};

/// Opens and updates a plan's pull request, for [`Engine::publish`](crate::Engine::publish).
#[async_trait]
pub trait Publisher: Send + Sync {
    /// Says what it would push for the plan's head. It changes nothing that others can see.
    ///
    /// [`Plan::pull_request`] has the commits that the plan may have pushed before.
    async fn prepare(&self, plan: &Plan) -> Result<Push>;

    /// Makes that `push`, which is on record by now. It opens or updates the pull request, and gives its address.
    ///
    /// After a crash both methods are called again, so this must find a pull request that it has opened.
    async fn publish(&self, plan: &Plan, push: &Push) -> Result<String>;
}
