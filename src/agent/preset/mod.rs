//! Agent programs that are described by a preset.

mod call;
mod dialect;
mod events;
#[cfg(feature = "cli")]
pub(crate) mod readable;
mod reader;
mod run;
mod transcript;

pub(super) use self::run::PresetAgent;
#[cfg(feature = "cli")]
pub(crate) use self::{
    call::{Call, preset},
    dialect::check_streams,
};
