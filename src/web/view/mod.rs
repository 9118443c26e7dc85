//! The HTML. `maud` escapes every value that is put into it, and nothing here opts out of that.

mod colours;
mod controls;
mod correction;
mod diff;
mod frame;
mod gate;
mod graph;
mod list;
mod plan;
mod rails;
mod review;
mod step;
mod text;
mod timeline;
mod workflow;

pub(super) use self::{
    correction::{CorrectionForm, preview, refused_correction},
    diff::{FileQuery, file_page},
    frame::{PREFIX, Page, address, bare_page, notice},
    graph::graph,
    list::plans,
    plan::plan,
    step::{step, whole},
    text::typed,
};
