//! The executor: the one path by which every host's plans run.

mod attempt;
mod builder;
mod derived;
mod execute;
mod execution;
mod head;
mod heartbeat;
mod inbox;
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
mod steer;
mod strategize;

pub(crate) use self::leased::LeasedPlan;
pub use self::{
    builder::PlanExecutorBuilder,
    phases::PlanExecutor,
    results::{ExecuteResult, Executed, RuntimeExecuteResult, StrategizeResult},
};
pub(super) use self::{head::current_tip, preview::next_prompt};
