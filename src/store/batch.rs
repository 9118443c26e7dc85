//! One append, as a database keeps it.

use std::{fmt::Display, ops::RangeInclusive};

use jiff::Timestamp;
use uuid::Uuid;

use super::{Append, Envelope};
use crate::{
    lifecycle::{Event, Recorded},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
};

pub(super) struct Batch {
    /// The number of its last event.
    pub(super) version: i64,
    pub(super) command: Uuid,
    pub(super) at_ns: i64,
    pub(super) events: String,
}

impl Batch {
    pub(super) fn encode(append: &Append) -> Result<Self> {
        let events = serde_json::to_string(&append.events)
            .map_err(|cause| Error::caused(ErrorKind::Store, "cannot encode an event", cause))?;
        let version = append.version() as i64;
        let at_ns = append.at.as_nanosecond() as i64;
        Ok(Self { version, command: append.command_id, at_ns, events })
    }

    fn decode(self) -> serde_json::Result<impl Iterator<Item = Recorded>> {
        let events: Vec<Event> = serde_json::from_str(&self.events)?;
        let at = Timestamp::from_nanosecond(self.at_ns.into()).unwrap_or_default();
        let version_before = (self.version as u64).saturating_sub(events.len() as u64);
        Ok(Recorded::batch(version_before, at, events))
    }
}

/// The `wanted` events of the plan `id`, all of which must be in `batches`.
pub(super) fn decode_log(
    id: PlanId,
    store: impl Display,
    wanted: RangeInclusive<u64>,
    batches: impl IntoIterator<Item = Batch>,
) -> Result<Vec<Recorded>> {
    let damaged = |cause: &dyn Display| {
        Error::new(
            ErrorKind::Store,
            format!("the log of plan {id} in {store} cannot be read: {cause}"),
        )
        .with_hint(
            "if a newer planloom wrote it, upgrade; otherwise restore the store from a backup",
        )
    };
    let mut log = Vec::new();
    for batch in batches {
        let events = batch.decode().map_err(|cause| damaged(&cause))?;
        log.extend(events.filter(|event| event.seq >= *wanted.start()));
    }
    if log.iter().map(|event| event.seq).eq(wanted) {
        Ok(log)
    } else {
        Err(damaged(&"some of its events are missing"))
    }
}

pub(super) fn encode_request(envelope: &Envelope) -> Result<String> {
    serde_json::to_string(&envelope.request)
        .map_err(|cause| Error::caused(ErrorKind::Store, "cannot encode a request", cause))
}

pub(super) fn decode_request(plan: PlanId, id: Uuid, request: &str) -> Result<Envelope> {
    let request = serde_json::from_str(request).map_err(|cause| {
        Error::caused(
            ErrorKind::Store,
            format_args!("the inbox of plan {plan} cannot be read"),
            cause,
        )
        .with_hint("if a newer planloom wrote it, upgrade")
    })?;
    Ok(Envelope::new(id, request))
}

pub(super) fn too_new(store: impl Display, format: i32, known: i32) -> Error {
    let message = format!(
        "{store} is a store of format {format}, newer than the format {known} that this planloom reads"
    );
    Error::new(ErrorKind::Store, message).with_hint("upgrade planloom")
}
