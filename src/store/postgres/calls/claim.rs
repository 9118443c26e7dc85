//! Taking one plan's lease.

use std::{sync::Arc, time::Duration};

use tokio_postgres::Row;
use uuid::Uuid;

use crate::{
    plan::{error::Result, id::PlanId},
    store::{
        owner::Owner,
        postgres::{
            group::{Call, column},
            server::{Params, Server},
            statements::{IS_FREE, ROW, claim_for},
            values::json,
        },
    },
};

pub(in crate::store::postgres) struct ClaimCall {
    id: Uuid,
    owner: String,
    ttl: f64,
}

impl ClaimCall {
    pub fn new(id: PlanId, owner: &Owner, ttl: Duration) -> Self {
        Self { id: id.into(), owner: json(owner), ttl: ttl.as_secs_f64() }
    }
}

impl Call for ClaimCall {
    async fn alone(&self, server: &Server) -> Result<Vec<Row>> {
        let claim = claim_for("$1", "$2");
        let statement = format!(
            "UPDATE planloom.plans SET {claim} WHERE id = $3 AND ({IS_FREE} OR holder = $1) RETURNING {ROW}"
        );
        server.query(&statement, &[&self.owner, &self.ttl, &self.id]).await
    }

    async fn together(calls: &[Arc<Self>], server: &Server) -> Result<Vec<Row>> {
        let claim = claim_for("owner", "ttl");
        let statement = format!(
            "UPDATE planloom.plans SET {claim}
            FROM unnest($1::text[], $2::float8[], $3::uuid[]) WITH ORDINALITY AS call (owner, ttl, plan, position)
            WHERE id = ANY(ARRAY(SELECT id FROM planloom.plans WHERE id = ANY($3) FOR UPDATE SKIP LOCKED))
                AND id = plan AND ({IS_FREE} OR holder = owner)
            RETURNING {ROW}, position"
        );
        let params: Params = &[
            &column(calls, |it| &it.owner),
            &column(calls, |it| it.ttl),
            &column(calls, |it| it.id),
        ];
        server.query(&statement, params).await
    }
}
