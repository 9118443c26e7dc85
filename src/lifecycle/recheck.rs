//! Whether a step's earlier result still holds, once something around it has changed.

use crate::plan::{
    id::{Digest, TreeId},
    record::{Changeset, StepResult},
};

/// Whether an earlier result still holds, as far as can be told without trying it.
pub(crate) enum Recheck<'a> {
    Kept,
    /// It holds if this changeset fits this input, and its checks pass there.
    ToReplay(&'a Changeset, &'a TreeId),
    /// It does not, for this reason.
    Outdated(&'static str),
}

impl StepResult {
    /// Whether it still holds, now that its step has this `fingerprint` and `input`.
    pub(crate) fn recheck<'a>(
        &'a self,
        fingerprint: &Digest,
        input: Option<&'a TreeId>,
        may_replay: bool,
    ) -> Recheck<'a> {
        match self.changeset.as_ref().zip(input).filter(|(old, input)| old.input != **input) {
            _ if self.fingerprint != *fingerprint => {
                Recheck::Outdated("the step itself, or something that it needs, has changed")
            }
            None => Recheck::Kept,
            Some((old, input)) if may_replay => Recheck::ToReplay(old, input),
            Some(_) => Recheck::Outdated("its input has changed, and nothing is to be replayed"),
        }
    }
}
