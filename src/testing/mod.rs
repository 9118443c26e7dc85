//! A kit for testing a host's plans: virtual time, scripted actors, crashes and a store that fails.
//!
//! | To | Start at |
//! |---|---|
//! | run a plan in virtual time | [`Harness`] |
//! | crash it at every commit | [`crash_at_every_commit`] |
//! | write cucumber scenarios | [`PlanWorld`] |
//! | write property tests | [`any_plan`], [`any_walk`] |

mod bdd;
mod calls;
mod crashes;
mod engine;
mod harness;
mod lock;
mod process;
mod properties;
mod runner;
mod script;
mod store;
#[cfg(test)]
mod tests;
mod time;

pub use self::{
    bdd::{PlanWorld, plan_steps},
    calls::Call,
    crashes::{Ending, crash_at_every_commit},
    engine::TestEngine,
    harness::Harness,
    properties::{
        Turn, Walk, any_plan, any_steps, any_walk, check_invariants, legal_commands, walks_of,
    },
    script::{Answer, Script, block, fail, fail_for_good, hang, succeed},
    store::{Crash, TestStore},
    time::{DAY, HOUR, MINUTE, SECOND, block_on},
};
