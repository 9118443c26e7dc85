//! How an executor reaches other plans.

use async_trait::async_trait;

use crate::{
    lifecycle::{ChildReport, Message, NewPlan, Plan},
    plan::{error::Result, id::StepKey, record::PlanSpec},
};

#[async_trait]
pub(crate) trait Courier: Send + Sync {
    /// What the child that `step` asks for is created with, unless something is wrong with `spec`.
    async fn admit_child(&self, parent: &Plan, step: &StepKey, spec: PlanSpec) -> Result<NewPlan>;

    /// Delivers one message of the plan `from`. If a child has nothing more to do, this gives its answer.
    async fn deliver(&self, from: &Plan, message: &Message) -> Result<Option<ChildReport>>;
}
