//! Reading a plan's log.

use std::sync::Arc;

use tokio_postgres::Row;
use uuid::Uuid;

use crate::{
    plan::error::Result,
    store::postgres::{
        group::{Call, column},
        server::{Params, Server},
    },
};

/// Each row has the plan's version, and then a batch. With no batch to read there is one row, with nulls.
const LOAD: &str = "
    SELECT plans.version, log.version, command, at_ns, events
    FROM planloom.plans LEFT JOIN planloom.log ON plan = id AND log.version > $2
    WHERE id = $1 ORDER BY log.version";

/// `OFFSET 0` keeps the planner to one search of the indexes for each call.
const LOAD_ALL: &str = "
    SELECT found.*, position
    FROM unnest($1::uuid[], $2::bigint[]) WITH ORDINALITY AS call (wanted, after, position), LATERAL (
        SELECT plans.version, log.version AS last_event, command, at_ns, events
        FROM planloom.plans LEFT JOIN planloom.log ON plan = id AND log.version > after
        WHERE id = wanted OFFSET 0
    ) AS found ORDER BY last_event";

pub(in crate::store::postgres) struct LoadCall {
    pub id: Uuid,
    pub after: i64,
}

impl Call for LoadCall {
    async fn alone(&self, server: &Server) -> Result<Vec<Row>> {
        server.query(LOAD, &[&self.id, &self.after]).await
    }

    async fn together(calls: &[Arc<Self>], server: &Server) -> Result<Vec<Row>> {
        let params: Params = &[&column(calls, |it| it.id), &column(calls, |it| it.after)];
        server.query(LOAD_ALL, params).await
    }
}
