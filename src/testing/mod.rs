//! A kit for testing a host's plans: virtual time, scripted actors, crashes and a store that fails.
//!
//! Start at [`Harness`].

mod calls;
mod crashes;
mod engine;
mod harness;
mod lock;
mod process;
mod runner;
mod script;
mod store;
#[cfg(test)]
mod tests;
mod time;

pub use self::{
    calls::Call,
    crashes::{Ending, crash_at_every_commit},
    engine::TestEngine,
    harness::Harness,
    script::{Answer, Script, block, fail, fail_for_good, hang, succeed},
    store::{Crash, TestStore},
    time::{DAY, HOUR, MINUTE, SECOND, block_on},
};
