//! The executor: the one path by which every host's plans run.

mod attempt;
mod builder;
mod derived;
mod execute;
mod execution;
mod head;
mod heartbeat;
mod judge;
mod land;
mod leased;
mod phases;
mod pipeline;
mod preview;
mod record;
mod repair;
mod results;
mod review;
mod strategize;

pub(crate) use self::leased::LeasedPlan;
pub(super) use self::preview::next_prompt;
pub use self::{
    builder::PlanExecutorBuilder,
    phases::PlanExecutor,
    results::{ExecuteResult, Executed, RuntimeExecuteResult, StrategizeResult},
};
