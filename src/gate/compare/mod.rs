//! What differs between the base's run and the change's. Whatever is in doubt is run again.

mod comparison;
mod failures;
mod losses;
mod obstacles;
mod originals;
mod successors;

pub(super) use self::{
    comparison::Comparison, failures::Failures, losses::LostTests, originals::OriginalResults,
    successors::TestTexts,
};
