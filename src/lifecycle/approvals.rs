//! The approvals that a plan needs, and those that it has been given.

use crate::plan::{
    id::{Digest, StepKey},
    record::Approval,
};

/// What has been asked, and answered.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Approvals {
    /// A digest of the strategy, if it needs an approval.
    pub strategy: Option<Digest>,
    /// The lineages of the steps whose latest results need one.
    pub steps: Vec<StepKey>,
    pub granted_strategy: Option<Digest>,
    pub granted_apply: Option<Digest>,
    /// It outlasts a new verdict, since it names the changes to the tests and nothing else.
    pub granted_tests: Option<Digest>,
    /// Names the results on which a person has overruled the reviewer.
    pub granted_review: Option<Digest>,
    /// The subject of the latest approval, until a correction.
    pub last_granted: Option<Digest>,
    /// What was turned down, and why. Only a correction clears it.
    pub rejection: Option<(Approval, String)>,
    /// Whether the last event was an approval.
    pub is_fresh: bool,
}
