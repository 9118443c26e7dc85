//! Starting and stopping other programs.

mod capture;
#[cfg(feature = "cli")]
mod detach;
pub(crate) mod gh;
#[cfg(feature = "cli")]
mod hangup;
pub(crate) mod missing;
mod output;
mod program;
mod search;
mod shell;
mod tag;
#[cfg(test)]
mod tests;
#[cfg(feature = "cli")]
mod tmux;
mod variables;

#[cfg(feature = "cli")]
pub(crate) use self::{
    detach::{Detached, detach},
    hangup::ignores_hangup,
    tag::{own_tags, tag_variable},
    tmux::Tmux,
};
pub(crate) use self::{
    output::{End, Finished, Stream, Watch},
    program::{find_program, output_of},
    shell::Shell,
    tag::stop_tagged,
    variables::REPOSITORY_VARIABLES,
};
