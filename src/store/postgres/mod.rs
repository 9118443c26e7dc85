//! The store for several machines. Each write is one statement, and leases run on the server's clock.

mod address;
mod calls;
mod group;
mod server;
mod statements;
mod tls;
mod values;

use std::{
    fmt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::{sync::Notify, task::AbortHandle};
use tokio_postgres::Row;
use uuid::Uuid;

use self::{
    calls::{AppendCall, ClaimCall, CreateCall, LoadCall},
    group::{Call, Group},
    server::{Params, Server},
    statements::{INBOX, IS_FREE, IS_LEASED, ROW, SEND, WITHDRAW, claim_for},
    values::{bytes, json, lease_columns, limit, plan_row, uuids},
};
use super::{
    Append, Envelope, Filter, Lease, PlanRow, Store,
    batch::{Batch, decode_log, decode_request, encode_request, too_new},
    owner::Owner,
};
use crate::{
    lifecycle::Recorded,
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
};

/// The version of the tables, and of the events' JSON.
const FORMAT: i32 = 2;

/// Narrows the search for the start or the end of an id, of four characters or more, to two indexes.
const MAY_BE_NAMED: &str = "(right(id::text, 4) = right(?, 4) OR id
    BETWEEN rpad(translate(?, '-x', ''), 32, '0')::uuid AND rpad(translate(?, '-x', ''), 32, 'f')::uuid)";

/// A [`Store`] in the schema `planloom` of a Postgres database, which any number of machines may share.
///
/// Plans that write at the same time share one statement, and so one commit.
pub struct PostgresStore {
    server: Server,
    creates: Group<CreateCall>,
    claims: Group<ClaimCall>,
    loads: Group<LoadCall>,
    appends: Group<AppendCall>,
    woken: Arc<Notify>,
    /// Started when a worker first waits.
    listener: OnceLock<AbortHandle>,
}

impl PostgresStore {
    /// Connects to a `postgres://` URL, and makes the tables if they are not there. An older format is migrated.
    ///
    /// The URL and the variables such as `PGSSLMODE` are read as `psql` reads them. The URL may also
    /// give `pool_size`, which is 8 by default.
    pub async fn connect(url: &str) -> Result<Self> {
        let server = Server::at(url)?;
        server.refuse_transaction_pooler().await?;
        if stored_format(&server).await? < FORMAT {
            server.run_script(include_str!("schema.sql")).await?;
        }
        match stored_format(&server).await? {
            FORMAT => Ok(Self {
                creates: Group::new(&server),
                claims: Group::new(&server),
                loads: Group::new(&server),
                appends: Group::new(&server),
                server,
                woken: Arc::default(),
                listener: OnceLock::new(),
            }),
            format => Err(too_new(&server.name, format, FORMAT)),
        }
    }

    /// The settings that decide whether a commit is synced, as the store's own connection reports them.
    pub async fn durability(&self) -> Result<String> {
        let statement = "SELECT format('fsync=%s synchronous_commit=%s',
            current_setting('fsync'), current_setting('synchronous_commit'))";
        let rows = self.server.query(statement, &[]).await?;
        Ok(rows.iter().filter_map(|row| row.try_get::<_, &str>(0).ok()).collect())
    }

    async fn rows(&self, statement: &str, params: Params<'_>) -> Result<Vec<PlanRow>> {
        self.decode_rows(&self.server.query(statement, params).await?)
    }

    fn decode_rows(&self, rows: &[Row]) -> Result<Vec<PlanRow>> {
        let damaged = |cause| self.server.error(&format!("a plan's row cannot be read: {cause}"));
        rows.iter().map(|row| plan_row(row).map_err(damaged)).collect()
    }

    /// Turns `filter` into a condition, and runs the `statement` that is built from that.
    ///
    /// The parameters of the condition are numbered after `params`.
    async fn matching(
        &self,
        filter: &Filter,
        params: Params<'_>,
        statement: impl FnOnce(&str) -> String,
    ) -> Result<Vec<PlanRow>> {
        let before = filter.before.map(Uuid::from);
        let state = filter.state.map(|state| state.to_string());
        // A `text` value cannot hold a NUL, so whatever no id has becomes an `x`, which matches nothing.
        let is_foreign = |c: char| !c.is_ascii_hexdigit() && c != '-';
        let part = filter.id_part.as_ref().map(|part| part.replace(is_foreign, "x"));
        let scope = filter.scope.as_ref().map(String::as_bytes);
        let work = filter.work.as_ref();
        let due_by = work.map(|work| work.due_by.as_millisecond());
        let abilities = work.map(|work| bytes(&work.abilities));
        let except = work.map(|work| uuids(&work.except));
        let except_scopes = work.map(|work| bytes(&work.except_scopes));
        let clauses = [
            before.as_ref().map(|it| ("id < ?", it as _)),
            part.as_ref().filter(|it| it.len() >= 4).map(|it| (MAY_BE_NAMED, it as _)),
            part.as_ref().map(|it| {
                ("(starts_with(id::text, ?) OR right(id::text, length(?)) = ?)", it as _)
            }),
            scope.as_ref().map(|it| ("scope = ?", it as _)),
            state.as_ref().map(|it| ("state = ?", it as _)),
            due_by.as_ref().map(|it| ("(due_ms <= ? OR requests > 0)", it as _)),
            abilities.as_ref().map(|it| ("needs <@ ?", it as _)),
            except.as_ref().map(|it| ("id <> ALL(?)", it as _)),
            except_scopes.as_ref().map(|it| ("scope <> ALL(?)", it as _)),
        ];
        let mut params = params.to_vec();
        let mut condition = "true".to_owned();
        for (clause, value) in clauses.into_iter().flatten() {
            params.push(value);
            condition += &format!(" AND {}", clause.replace('?', &format!("${}", params.len())));
        }
        self.rows(&statement(&condition), &params).await
    }

    /// Why a write that found no row to change was refused, by the rule that every store shares.
    async fn refusal<T>(&self, id: PlanId, rule: impl FnOnce(&mut PlanRow) -> Result<T>) -> Error {
        match self.row(id).await.and_then(|mut row| rule(&mut row)) {
            Err(refusal) => refusal,
            Ok(_) => self.server.error("the plan changed hands meanwhile").transient(),
        }
    }
}

/// The format of the tables, or 0 if there are none.
async fn stored_format(server: &Server) -> Result<i32> {
    let is_there = "SELECT FROM pg_tables WHERE schemaname = 'planloom' AND tablename = 'format'";
    if server.query(is_there, &[]).await?.is_empty() {
        return Ok(0);
    }
    let rows = server.query("SELECT version FROM planloom.format", &[]).await?;
    let format = rows.first().and_then(|row| row.try_get(0).ok());
    format.ok_or_else(|| server.error("the table planloom.format is damaged"))
}

#[async_trait]
impl Store for PostgresStore {
    async fn create(&self, row: &PlanRow, first: &Append) -> Result<PlanId> {
        let call = Arc::new(CreateCall::new(row, first)?);
        if !self.creates.make(&call).await?.is_empty() {
            return Ok(row.id);
        }
        let earlier =
            format!("SELECT {ROW} FROM planloom.plans WHERE id = $1 OR (scope = $2 AND key = $3)");
        let earlier = self.rows(&earlier, &[&call.id, &call.scope, &call.key]).await?.pop();
        earlier
            .map(|row| row.id)
            .ok_or_else(|| self.server.error("the key was purged meanwhile").transient())
    }

    async fn row(&self, id: PlanId) -> Result<PlanRow> {
        let statement = format!("SELECT {ROW} FROM planloom.plans WHERE id = $1");
        self.rows(&statement, &[&Uuid::from(id)]).await?.pop().ok_or_else(|| PlanRow::missing(id))
    }

    async fn list(&self, filter: &Filter) -> Result<Vec<PlanRow>> {
        let select = |matches: &str| {
            format!("SELECT {ROW} FROM planloom.plans WHERE {matches} ORDER BY id DESC LIMIT $1")
        };
        self.matching(filter, &[&limit(filter)], select).await
    }

    async fn load(&self, id: PlanId, after: u64) -> Result<Vec<Recorded>> {
        let call = LoadCall { id: id.into(), after: after.try_into().unwrap_or(i64::MAX) };
        let rows = self.loads.make(&Arc::new(call)).await?;
        let version: i64 =
            rows.first().and_then(|row| row.try_get(0).ok()).ok_or_else(|| PlanRow::missing(id))?;
        let batch = |row: &Row| {
            Some(Batch {
                version: row.try_get(1).ok()?,
                command: row.try_get(2).ok()?,
                at_ns: row.try_get(3).ok()?,
                events: row.try_get(4).ok()?,
            })
        };
        decode_log(
            id,
            &self.server.name,
            after.saturating_add(1)..=version as u64,
            rows.iter().filter_map(batch),
        )
    }

    async fn claim(&self, id: PlanId, owner: &Owner, ttl: Duration) -> Result<Lease> {
        let claimed = self.claims.make(&Arc::new(ClaimCall::new(id, owner, ttl))).await?;
        match self.decode_rows(&claimed)?.pop() {
            Some(row) => Ok(row.lease()),
            // The server has found the lease to be live, whatever this machine's clock says.
            None => {
                Err(self.refusal(id, |row| row.claim(owner, Timestamp::MIN, Timestamp::MAX)).await)
            }
        }
    }

    async fn claim_next(
        &self,
        filter: &Filter,
        owner: &Owner,
        ttl: Duration,
    ) -> Result<Vec<PlanRow>> {
        let lease = claim_for("$1", "$2");
        let claim = |matches: &str| {
            format!(
                "WITH next AS MATERIALIZED (
                    SELECT id FROM planloom.plans WHERE {matches} AND {IS_FREE} ORDER BY id LIMIT $3 FOR UPDATE SKIP LOCKED
                ) UPDATE planloom.plans SET {lease} FROM next WHERE plans.id = next.id RETURNING {ROW}"
            )
        };
        let mut rows = self
            .matching(filter, &[&json(owner), &ttl.as_secs_f64(), &limit(filter)], claim)
            .await?;
        rows.sort_by_key(|row| row.id);
        Ok(rows)
    }

    async fn renew(&self, lease: &Lease, ttl: Duration) -> Result<()> {
        let statement = format!(
            "UPDATE planloom.plans SET expires_at = clock_timestamp() + make_interval(secs => $3) WHERE {IS_LEASED} RETURNING id"
        );
        let (id, epoch) = lease_columns(lease);
        let renewed = self.server.query(&statement, &[&id, &epoch, &ttl.as_secs_f64()]).await?;
        if renewed.is_empty() {
            return Err(self.refusal(lease.plan_id, |row| row.check(lease)).await);
        }
        Ok(())
    }

    async fn release(&self, lease: &Lease) -> Result<()> {
        let statement = format!("UPDATE planloom.plans SET holder = NULL WHERE {IS_LEASED}");
        let (id, epoch) = lease_columns(lease);
        self.server.query(&statement, &[&id, &epoch]).await.map(drop)
    }

    async fn append(&self, lease: &Lease, append: &Append) -> Result<()> {
        let call = Arc::new(AppendCall::new(lease, append)?);
        let appended = if call.only_adds_events() {
            self.appends.make(&call).await?
        } else {
            call.alone(&self.server).await?
        };
        if !appended.is_empty() {
            return Ok(());
        }
        let find_same =
            "SELECT FROM planloom.log WHERE plan = $1 AND version = $2 AND command = $3";
        let AppendCall { id, batch, .. } = &*call;
        let same = self.server.query(find_same, &[id, &batch.version, &batch.command]).await?;
        let is_repeat = !same.is_empty();
        if is_repeat {
            return Ok(());
        }
        Err(self.refusal(lease.plan_id, |row| row.append(lease, append)).await)
    }

    async fn send(&self, id: PlanId, envelope: &Envelope) -> Result<()> {
        let params: Params = &[&Uuid::from(id), &envelope.id, &encode_request(envelope)?];
        let plans = self.server.query(SEND, params).await?;
        if plans.is_empty() { Err(PlanRow::missing(id)) } else { Ok(()) }
    }

    async fn inbox(&self, id: PlanId) -> Result<Vec<Envelope>> {
        let rows = self.server.query(INBOX, &[&Uuid::from(id)]).await?;
        if rows.is_empty() {
            return Err(PlanRow::missing(id));
        }
        let requests = rows.iter().filter_map(|row| row.try_get(0).ok().zip(row.try_get(1).ok()));
        requests.map(|(request_id, text)| decode_request(id, request_id, text)).collect()
    }

    async fn withdraw(&self, id: PlanId, request: Uuid) -> Result<()> {
        let plans = self.server.query(WITHDRAW, &[&Uuid::from(id), &request]).await?;
        if plans.is_empty() { Err(PlanRow::missing(id)) } else { Ok(()) }
    }

    async fn purge(&self, lease: &Lease) -> Result<()> {
        let statement = format!(
            "WITH gone AS (DELETE FROM planloom.plans WHERE {IS_LEASED} RETURNING id),
            inbox AS (DELETE FROM planloom.inbox USING gone WHERE plan = gone.id)
            DELETE FROM planloom.log USING gone WHERE plan = gone.id"
        );
        let (id, epoch) = lease_columns(lease);
        self.server.query(&statement, &[&id, &epoch]).await?;
        match self.row(lease.plan_id).await {
            Err(gone) if gone.kind() == ErrorKind::NotFound => Ok(()),
            row => row?.check(lease),
        }
    }

    async fn work_arrived(&self) {
        let listen =
            || tokio::spawn(self.server.clone().listen(Arc::clone(&self.woken))).abort_handle();
        self.listener.get_or_init(listen);
        self.woken.notified().await;
    }
}

impl Drop for PostgresStore {
    fn drop(&mut self) {
        if let Some(listener) = self.listener.get() {
            listener.abort();
        }
    }
}

/// Its URL, with no password.
impl fmt::Display for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.server.name)
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PostgresStore({self})")
    }
}
