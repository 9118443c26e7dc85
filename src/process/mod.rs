//! Starting and stopping other programs.

mod capture;
mod confinement;
#[cfg(feature = "cli")]
mod detach;
pub(crate) mod gh;
#[cfg(feature = "cli")]
mod hangup;
mod lock;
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

pub(crate) use self::{
    confinement::{Confinement, expand},
    lock::wait_for_lock,
    output::{End, Finished, Stream, Watch, tells_of_a_refused_write},
    program::{find_program, output_of},
    shell::{Shell, check_confinement},
    tag::stop_tagged,
    variables::REPOSITORY_VARIABLES,
};
#[cfg(feature = "cli")]
pub(crate) use self::{
    detach::{Detached, detach},
    hangup::ignores_hangup,
    tag::{own_tags, tag_variable},
    tmux::Tmux,
};
