//! Adding events to a plan's log.

use std::sync::Arc;

use tokio_postgres::Row;
use uuid::Uuid;

use crate::{
    plan::error::Result,
    store::{
        Append, Lease,
        batch::Batch,
        postgres::{
            group::{Call, column},
            server::{Params, Server},
            values::{StandingColumns, bytes, lease_columns},
        },
    },
};

const APPEND: &str = "
    WITH plan AS (
        UPDATE planloom.plans SET version = $4, standing = $5, state = $6, due_ms = $7,
            holder = CASE WHEN $8 THEN NULL ELSE holder END
        WHERE id = $1 AND epoch = $2 AND holder IS NOT NULL AND version = $3 RETURNING id, version
    ) INSERT INTO planloom.log SELECT id, version, $9, $10, $11 FROM plan RETURNING plan";

/// As [`APPEND`], with new needs as `$12` and the requests to remove as `$13`. There may be no events.
///
/// Like every statement on the inbox, it locks the plan's row first, so no two of them can deadlock.
const APPEND_AND_HANDLE: &str = "
    WITH locked AS (
        SELECT id FROM planloom.plans
        WHERE id = $1 AND epoch = $2 AND holder IS NOT NULL AND version = $3 FOR UPDATE
    ), handled AS (
        DELETE FROM planloom.inbox USING locked WHERE plan = locked.id AND inbox.id = ANY($13) RETURNING 1
    ), logged AS (
        INSERT INTO planloom.log SELECT id, $4, $9, $10, $11 FROM locked WHERE $4::bigint > $3
    ) UPDATE planloom.plans SET version = $4, standing = $5, state = $6, due_ms = $7,
        holder = CASE WHEN $8 THEN NULL ELSE holder END, needs = coalesce($12, needs),
        requests = requests - (SELECT count(*) FROM handled)
    FROM locked WHERE plans.id = locked.id RETURNING plans.id";

const APPEND_ALL: &str = "
    WITH appended AS (
        UPDATE planloom.plans SET version = call.version, standing = call.standing, state = call.state,
            due_ms = call.due_ms, holder = CASE WHEN call.release THEN NULL ELSE holder END
        FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::text[],
            $7::bigint[], $8::boolean[], $9::uuid[], $10::bigint[], $11::text[]) WITH ORDINALITY
            AS call (id, epoch, seen, version, standing, state, due_ms, release, command, at_ns, events, position)
        WHERE plans.id = ANY(ARRAY(SELECT id FROM planloom.plans WHERE id = ANY($1) FOR UPDATE SKIP LOCKED))
            AND plans.id = call.id AND plans.epoch = call.epoch AND holder IS NOT NULL
            AND plans.version = call.seen
        RETURNING call.id, call.version, command, at_ns, events, position
    ), logged AS (
        INSERT INTO planloom.log SELECT id, version, command, at_ns, events FROM appended
    ) SELECT position FROM appended";

pub(in crate::store::postgres) struct AppendCall {
    pub id: Uuid,
    epoch: i64,
    seen: i64,
    pub batch: Batch,
    standing: StandingColumns,
    release: bool,
    needs: Option<Vec<String>>,
    handled: Vec<Uuid>,
}

impl AppendCall {
    pub fn new(lease: &Lease, append: &Append) -> Result<Self> {
        let (id, epoch) = lease_columns(lease);
        Ok(Self {
            id,
            epoch,
            seen: append.expected_version as i64,
            batch: Batch::encode(append)?,
            standing: StandingColumns::from(&append.standing),
            release: append.release,
            needs: append.needs.clone(),
            handled: append.handled.clone(),
        })
    }

    /// Nearly every append only adds events. No other kind can join a group.
    pub fn only_adds_events(&self) -> bool {
        self.batch.version > self.seen && self.needs.is_none() && self.handled.is_empty()
    }
}

impl Call for AppendCall {
    async fn alone(&self, server: &Server) -> Result<Vec<Row>> {
        let Self { id, epoch, seen, batch, standing, release, needs, handled } = self;
        let params: Params = &[
            id,
            epoch,
            seen,
            &batch.version,
            &standing.json,
            &standing.state,
            &standing.due_ms,
            release,
            &batch.command,
            &batch.at_ns,
            &batch.events,
        ];
        if self.only_adds_events() {
            return server.query(APPEND, params).await;
        }
        let needs = needs.as_deref().map(bytes);
        server.query(APPEND_AND_HANDLE, &[params, &[&needs, handled]].concat()).await
    }

    async fn together(calls: &[Arc<Self>], server: &Server) -> Result<Vec<Row>> {
        let params: Params = &[
            &column(calls, |it| it.id),
            &column(calls, |it| it.epoch),
            &column(calls, |it| it.seen),
            &column(calls, |it| it.batch.version),
            &column(calls, |it| &it.standing.json),
            &column(calls, |it| &it.standing.state),
            &column(calls, |it| it.standing.due_ms),
            &column(calls, |it| it.release),
            &column(calls, |it| it.batch.command),
            &column(calls, |it| it.batch.at_ns),
            &column(calls, |it| &it.batch.events),
        ];
        server.query(APPEND_ALL, params).await
    }
}
