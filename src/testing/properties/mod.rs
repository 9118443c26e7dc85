//! For property tests: random plans, random walks through their lifecycle, and what must hold on the way.

mod commands;
mod graphs;
mod invariants;
#[cfg(test)]
mod tests;
mod walks;

pub use self::{
    commands::legal_commands,
    graphs::{any_plan, any_steps},
    invariants::check_invariants,
    walks::{Turn, Walk, any_walk, walks_of},
};
