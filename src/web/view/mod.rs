//! The HTML. `maud` escapes every value that is put into it, and nothing here opts out of that.

mod correction;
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
    correction::{CorrectionForm, preview},
    frame::{PREFIX, Page, address, notice},
    graph::graph,
    list::plans,
    plan::plan,
    step::{step, whole},
    text::typed,
};
