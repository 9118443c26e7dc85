//! To and from the values in the tables' columns.

use serde::{Serialize, de::DeserializeOwned};
use tokio_postgres::Row;
use uuid::Uuid;

use crate::{
    plan::{error::Source, id::PlanId},
    store::{Filter, Holder, Lease, PlanRow, Standing},
};

pub(super) fn plan_row(row: &Row) -> Result<PlanRow, Source> {
    fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Source> {
        Ok(serde_json::from_str(text)?)
    }
    let holder = |owner| {
        Ok::<_, Source>(Holder { owner: parse(owner)?, expires_at: row.try_get("expires_at")? })
    };
    let needs: Vec<Vec<u8>> = row.try_get("needs")?;
    Ok(PlanRow {
        version: row.try_get::<_, i64>("version")? as u64,
        standing: parse(row.try_get("standing")?)?,
        epoch: row.try_get::<_, i64>("epoch")? as u64,
        holder: row.try_get::<_, Option<&str>>("holder")?.map(holder).transpose()?,
        requests: row.try_get::<_, i64>("requests")? as u64,
        needs: needs.into_iter().map(String::from_utf8).collect::<Result<_, _>>()?,
        ..parse(row.try_get("created")?)?
    })
}

/// The values of `standing`, `state` and `due_ms`.
pub(super) struct StandingColumns {
    pub json: String,
    pub state: String,
    pub due_ms: Option<i64>,
}

impl From<&Standing> for StandingColumns {
    fn from(standing: &Standing) -> Self {
        let due_ms = standing.due.map(|due| due.as_millisecond());
        Self { json: json(standing), state: standing.state.to_string(), due_ms }
    }
}

/// The values of `id` and `epoch`.
pub(super) fn lease_columns(lease: &Lease) -> (Uuid, i64) {
    (lease.plan_id.into(), lease.epoch as i64)
}

pub(super) fn limit(filter: &Filter) -> Option<i64> {
    filter.limit?.try_into().ok()
}

/// Nothing that is given here has a map in it, so none can fail.
pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn bytes(texts: &[String]) -> Vec<&[u8]> {
    texts.iter().map(String::as_bytes).collect()
}

/// A `bytea[]` written as text, since an array cannot hold arrays of different lengths.
pub(super) fn bytes_literal(texts: &[String]) -> String {
    let hex = |text: &String| String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
    let elements = Vec::from_iter(texts.iter().map(|text| format!(r"\\x{}", hex(text))));
    format!("{{{}}}", elements.join(","))
}

pub(super) fn uuids(ids: &[PlanId]) -> Vec<Uuid> {
    ids.iter().copied().map(Uuid::from).collect()
}
