//! Adding a plan, with the start of its log.

use std::sync::Arc;

use tokio_postgres::Row;
use uuid::Uuid;

use crate::{
    plan::error::Result,
    store::{
        Append, PlanRow,
        batch::Batch,
        postgres::{
            group::{Call, column},
            server::{Params, Server},
            values::{StandingColumns, bytes_literal, json},
        },
    },
};

const CREATE: &str = "
    WITH plan AS (
        INSERT INTO planloom.plans (id, scope, key, needs, created, version, standing, state, due_ms, epoch, holder, expires_at)
        VALUES ($1, $2, $3, $4::text::bytea[], $5, $6, $7, $8, $9, $10, $11, clock_timestamp() + make_interval(secs => $12))
        ON CONFLICT DO NOTHING RETURNING id, version
    ) INSERT INTO planloom.log SELECT id, version, $13, $14, $15 FROM plan RETURNING plan";

/// In the order of their keys, so that two groups with the same keys cannot deadlock.
const CREATE_ALL: &str = "
    WITH call AS (
        SELECT DISTINCT ON (id) * FROM unnest($1::uuid[], $2::bytea[], $3::bytea[], $4::text[], $5::text[],
            $6::bigint[], $7::text[], $8::text[], $9::bigint[], $10::bigint[], $11::text[], $12::float8[],
            $13::uuid[], $14::bigint[], $15::text[]) WITH ORDINALITY
            AS call (id, scope, key, needs, created, version, standing, state, due_ms, epoch, holder, ttl, command, at_ns, events, position)
        ORDER BY id, position
    ), plan AS (
        INSERT INTO planloom.plans (id, scope, key, needs, created, version, standing, state, due_ms, epoch, holder, expires_at)
        SELECT id, scope, key, needs::bytea[], created, version, standing, state, due_ms, epoch, holder,
            clock_timestamp() + make_interval(secs => ttl) FROM call ORDER BY scope, key, position
        ON CONFLICT DO NOTHING RETURNING id
    ), logged AS (
        INSERT INTO planloom.log SELECT id, version, command, at_ns, events FROM call JOIN plan USING (id)
    ) SELECT position FROM call JOIN plan USING (id)";

pub(in crate::store::postgres) struct CreateCall {
    pub id: Uuid,
    pub scope: Vec<u8>,
    pub key: Option<Vec<u8>>,
    needs: String,
    created: String,
    standing: StandingColumns,
    epoch: i64,
    holder: Option<String>,
    ttl: Option<f64>,
    batch: Batch,
}

impl CreateCall {
    pub fn new(row: &PlanRow, first: &Append) -> Result<Self> {
        let holder = row.holder.as_ref();
        Ok(Self {
            id: row.id.into(),
            scope: row.scope.clone().into_bytes(),
            key: row.key.clone().map(String::into_bytes),
            needs: bytes_literal(&row.needs),
            created: json(row),
            standing: StandingColumns::from(&first.standing),
            epoch: row.epoch as i64,
            holder: holder.map(|it| json(&it.owner)),
            ttl: holder.map(|it| it.expires_at.duration_since(row.created_at).as_secs_f64()),
            batch: Batch::encode(first)?,
        })
    }
}

impl Call for CreateCall {
    async fn alone(&self, server: &Server) -> Result<Vec<Row>> {
        let params: Params = &[
            &self.id,
            &self.scope,
            &self.key,
            &self.needs,
            &self.created,
            &self.batch.version,
            &self.standing.json,
            &self.standing.state,
            &self.standing.due_ms,
            &self.epoch,
            &self.holder,
            &self.ttl,
            &self.batch.command,
            &self.batch.at_ns,
            &self.batch.events,
        ];
        server.query(CREATE, params).await
    }

    async fn together(calls: &[Arc<Self>], server: &Server) -> Result<Vec<Row>> {
        let params: Params = &[
            &column(calls, |it| it.id),
            &column(calls, |it| &it.scope),
            &column(calls, |it| &it.key),
            &column(calls, |it| &it.needs),
            &column(calls, |it| &it.created),
            &column(calls, |it| it.batch.version),
            &column(calls, |it| &it.standing.json),
            &column(calls, |it| &it.standing.state),
            &column(calls, |it| it.standing.due_ms),
            &column(calls, |it| it.epoch),
            &column(calls, |it| &it.holder),
            &column(calls, |it| it.ttl),
            &column(calls, |it| it.batch.command),
            &column(calls, |it| it.batch.at_ns),
            &column(calls, |it| &it.batch.events),
        ];
        server.query(CREATE_ALL, params).await
    }
}
