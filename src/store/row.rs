//! A plan's row, and the rules of leasing that every store shares.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{append::Append, owner::Owner, standing::Standing};
use crate::{
    lifecycle::{NewPlan, State},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
};

/// The right to append to one plan's log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lease {
    /// The plan.
    pub plan_id: PlanId,
    /// Rises with each new owner, so that a former one can be refused.
    pub epoch: u64,
    /// Whether the plan's inbox held requests when the lease was taken.
    pub has_requests: bool,
}

/// Who holds a plan's lease, and until when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Holder {
    /// Who.
    pub owner: Owner,
    /// When another may take it.
    pub expires_at: Timestamp,
}

/// What can be known of a plan without reading its log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlanRow {
    /// Its id.
    pub id: PlanId,
    /// Its title.
    pub title: String,
    /// The tenant that it belongs to.
    pub scope: String,
    /// Its idempotency key, which no other plan of that scope has.
    pub key: Option<String>,
    /// Its requirements, as strings. A worker claims it only if it meets them all.
    pub needs: Vec<String>,
    /// When it was created.
    pub created_at: Timestamp,
    /// How many events its log holds.
    pub version: u64,
    /// Where they leave it.
    pub standing: Standing,
    /// The epoch of its latest lease.
    pub epoch: u64,
    /// Who holds that lease, unless it was given up.
    pub holder: Option<Holder>,
    /// How many requests its inbox holds. The store keeps this up to date.
    #[serde(default)]
    pub requests: u64,
}

impl PlanRow {
    /// The row of a plan that has just been created.
    pub fn new(id: PlanId, plan: &NewPlan, first: &Append) -> Self {
        Self {
            id,
            title: plan.spec.title.clone(),
            scope: plan.spec.scope.clone(),
            key: plan.spec.idempotency_key.clone(),
            needs: plan.needs(&plan.actors()),
            created_at: first.at,
            version: first.version(),
            standing: first.standing,
            epoch: 0,
            holder: None,
            requests: 0,
        }
    }

    /// The error for a plan that has no row.
    pub fn missing(id: PlanId) -> Error {
        Error::new(ErrorKind::NotFound, format!("there is no plan {id}"))
    }

    /// The rule of [`Store::claim`](super::Store::claim). A repeat by the same owner gives the same lease.
    pub fn claim(&mut self, owner: &Owner, now: Timestamp, expires_at: Timestamp) -> Result<Lease> {
        match &self.holder {
            Some(holder) if holder.owner == *owner => {}
            Some(holder) if holder.expires_at > now => {
                let message =
                    format!("plan {} is being driven by {}", self.id.short(), holder.owner);
                return Err(Error::new(ErrorKind::Held, message));
            }
            _ => self.epoch += 1,
        }
        self.holder = Some(Holder { owner: owner.clone(), expires_at });
        Ok(self.lease())
    }

    /// The rule of [`Store::renew`](super::Store::renew).
    pub fn renew(&mut self, lease: &Lease, expires_at: Timestamp) -> Result<()> {
        self.check(lease)?;
        if let Some(holder) = &mut self.holder {
            holder.expires_at = expires_at;
        }
        Ok(())
    }

    /// The rule of [`Store::release`](super::Store::release).
    pub fn release(&mut self, lease: &Lease) {
        if self.epoch == lease.epoch {
            self.holder = None;
        }
    }

    /// The rule of [`Store::append`](super::Store::append), for an append that is not in the log yet.
    pub fn append(&mut self, lease: &Lease, append: &Append) -> Result<()> {
        self.append_up_to(append.version(), lease, append)
    }

    /// As [`Self::append`], for a store that has the events elsewhere. They take the log to `version`.
    pub(super) fn append_up_to(
        &mut self,
        version: u64,
        lease: &Lease,
        append: &Append,
    ) -> Result<()> {
        self.check(lease)?;
        if append.expected_version != self.version {
            let message = format!(
                "plan {} is at version {}, not {}",
                self.id, self.version, append.expected_version
            );
            return Err(Error::new(ErrorKind::LeaseLost, message));
        }
        self.version = version;
        self.standing = append.standing;
        if let Some(needs) = &append.needs {
            self.needs.clone_from(needs);
        }
        if append.release {
            self.holder = None;
        }
        Ok(())
    }

    /// The time from which a worker should drive it: at once if it has requests, or else as its standing says.
    pub fn due(&self) -> Option<Timestamp> {
        if self.requests > 0 { Some(Timestamp::UNIX_EPOCH) } else { self.standing.due }
    }

    /// Whether it was stopped in mid-phase, or its owner has died or let the lease run out.
    pub fn is_interrupted(&self, now: Timestamp) -> bool {
        let is_claimed = self.standing.state == State::Queued && self.holder.is_some();
        let is_under_way =
            self.standing.state == State::Processing || self.standing.suspended || is_claimed;
        is_under_way && !self.is_driven(now)
    }

    /// Whether a live owner holds its lease.
    pub fn is_driven(&self, now: Timestamp) -> bool {
        self.holder
            .as_ref()
            .is_some_and(|holder| holder.expires_at > now && !holder.owner.is_dead())
    }

    /// The latest lease. Releasing it takes the plan from an owner that is known to be gone.
    pub fn lease(&self) -> Lease {
        Lease { plan_id: self.id, epoch: self.epoch, has_requests: self.requests > 0 }
    }

    /// Refuses a lease that was lost or given up. It is the rule of [`Store::purge`](super::Store::purge).
    pub fn check(&self, lease: &Lease) -> Result<()> {
        if self.epoch == lease.epoch && self.holder.is_some() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::LeaseLost,
            format!("another owner has taken over plan {}", self.id.short()),
        ))
    }
}
