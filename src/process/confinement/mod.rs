//! Confining a command, under bubblewrap or the user's own wrapper. Users know it as the sandbox.

mod bubblewrap;
mod known;
mod launch;
mod paths;
mod rules;
mod wrapper;

pub(super) use self::launch::Launch;
pub(crate) use self::{launch::Confinement, paths::expand};
