//! Where trees of files are kept, and the one way to combine changes to them.

pub(crate) mod context;
mod directory;
mod memory;
pub(crate) mod sandbox;
pub(crate) mod screen;
mod store;

pub use self::{
    directory::DirectorySandbox,
    memory::MemoryChangesetStore,
    store::{ChangesetStore, FileVisitor, Replay},
};
