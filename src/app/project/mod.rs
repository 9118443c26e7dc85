//! The use cases for a checkout, which need no plan.

mod demo;
mod doctor;
mod gate;
mod init;

pub(crate) use self::{
    doctor::Finding,
    gate::GateResult,
    init::{Initialized, Trial},
};
