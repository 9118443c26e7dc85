//! Whether a task is done, as people write it: in a box, in a field, or beside the title.

mod field;
mod mark;
#[cfg(test)]
mod tests;
mod title;
mod words;

pub(super) use self::{
    field::{in_box, in_field, in_note},
    mark::{Mark, Status},
    title::{in_heading, in_title},
    words::{is_among, plain_words},
};
