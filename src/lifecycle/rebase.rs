//! Moving a plan's base to the tip of a target that has moved.

use super::{event::Event, plan::Plan, refusal::Refusal, state::State};
use crate::plan::record::Revision;

pub(super) fn rebase(plan: &Plan, tip: Revision) -> Result<Vec<Event>, Refusal> {
    if let Some(reason) = plan.why_no_rebase() {
        return Err(Refusal::CannotRebase(reason));
    }
    if plan.state() != State::Queued {
        return Err(Refusal::NotQueued(plan.state()));
    }
    let is_there_already = plan.first_base() == Some(&tip) && !plan.target_has_moved();
    Ok(if is_there_already { Vec::new() } else { vec![Event::Rebased(tip)] })
}

impl Plan {
    pub(crate) fn why_no_rebase(&self) -> Option<&'static str> {
        if self.first_base().is_none() || self.settings().read_only {
            return Some("it changes no files");
        }
        if self.spec().target_kind.is_live() {
            return Some("its work is a session's");
        }
        if self.settlement().is_some() {
            return Some(
                "its work was fitted to the target by hand, and those edits would be lost",
            );
        }
        None
    }
}
