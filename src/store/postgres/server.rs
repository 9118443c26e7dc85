//! Reaching the server: the pool, and what its errors mean.

use std::{iter::successors, sync::Arc, time::Duration};

use deadpool_postgres::{Hook, HookError, Manager, Pool, PoolError, QueueMode, Runtime};
use futures_util::{StreamExt, stream};
use tokio::sync::Notify;
use tokio_postgres::{AsyncMessage, Client, Config, Row, SimpleQueryMessage, types::ToSql};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use crate::{
    plan::error::{Error, ErrorKind, Result, Source},
    store::secrets,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that has not answered by then is taken to be gone.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const SECOND_CONNECTION: Duration = Duration::from_secs(2);
const RECONNECT: Duration = Duration::from_secs(1);

/// Whatever the server's defaults are, a commit is durable, and a statement sees all that came before it.
///
/// Statements stay prepared, so they must use the indexes: a scan that suits a new table would soon be slow.
const SESSION: &str = "
    SET enable_seqscan = off;
    SET jit = off;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// How the SQLSTATE codes start that tell of something that may pass.
const TRANSIENT_CODES: [&str; 6] = [
    "08",    // A broken connection.
    "25006", // A standby, after a failover.
    "40",    // A rollback.
    "53",    // Too many clients, or too little memory or disk.
    "55",    // A database that is closed for maintenance, or a lock that timed out.
    "57",    // A shutdown, or a start.
];

pub(super) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

#[derive(Clone)]
pub(super) struct Server {
    pool: Pool,
    config: Config,
    tls: MakeRustlsConnect,
    /// Its URL, with no password.
    pub(super) name: String,
}

impl Server {
    /// Connects to nothing yet.
    pub(super) fn at(url: &str) -> Result<Self> {
        Self::read(url).map_err(|cause| {
            Error::validation(format!("the store's URL cannot be used: {}", with_causes(&*cause))).with_hint(
                "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with marks in the password percent-encoded",
            )
        })
    }

    fn read(url: &str) -> Result<Self, Source> {
        let Address { mut config, pool_size, tls, name } =
            Address::read(url, |name| std::env::var(name).ok())?;
        if let Some(password) = config.get_password() {
            let user = config.get_user().unwrap_or_default();
            secrets::withhold(user, &String::from_utf8_lossy(password));
        }
        let connect_timeout = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        config.keepalives_idle(ANSWER_TIMEOUT);
        if config.get_application_name().is_none() {
            config.application_name("planloom");
        }
        let tls = tls.connector()?;
        let begin_session = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
            Box::pin(async { client.batch_execute(SESSION).await.map_err(HookError::Backend) })
        });
        let pool = Pool::builder(Manager::new(config.clone(), tls.clone()))
            .max_size(pool_size)
            // The connection that was used last has its statements prepared, and its caches warm.
            .queue_mode(QueueMode::Lifo)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(connect_timeout))
            .post_create(begin_session);
        Ok(Self { pool: pool.build()?, config, tls, name })
    }

    /// Refuses a pooler that lends a connection for one transaction at a time.
    ///
    /// There, one client could run another's prepared statement of the same name.
    pub(super) async fn refuse_transaction_pooler(&self) -> Result<()> {
        if self.with_client(async |client| self.has_own_backend(client).await).await? {
            return Ok(());
        }
        Err(self.error("it is behind a pooler in transaction mode").with_hint(
            "connect to the server directly, or through the pooler's port for session mode",
        ))
    }

    /// Whether `client` keeps one process of the server to itself while a second client asks something.
    ///
    /// It holds `client` throughout, since a new connection after a break would have another process too.
    async fn has_own_backend(&self, client: &Client) -> Result<bool, tokio_postgres::Error> {
        let second = tokio::time::timeout(SECOND_CONNECTION, self.config.connect(self.tls.clone()));
        let (first, second) = tokio::join!(backend_pid(client), second);
        let first = first?;
        // If the server allows no more connections, it is not sharing them.
        let Ok(Ok((second, connection))) = second else { return Ok(true) };
        let talking = tokio::spawn(connection);
        let other = tokio::time::timeout(SECOND_CONNECTION, backend_pid(&second)).await;
        let again = backend_pid(client).await?;
        drop(second);
        _ = tokio::time::timeout(SECOND_CONNECTION, talking).await;
        let keeps_its_backend = again == first;
        let shares_its_backend = matches!(other, Ok(Ok(other)) if other == first);
        Ok(keeps_its_backend && !shares_its_backend)
    }

    /// Runs one statement, which is a transaction of its own. So a client that freezes holds no lock.
    pub(super) async fn query(&self, statement: &str, params: Params<'_>) -> Result<Vec<Row>> {
        self.with_client(async |client| {
            client.query(&client.prepare_cached(statement).await?, params).await
        })
        .await
    }

    /// Runs several statements as one transaction, which are all sent at once.
    pub(super) async fn run_script(&self, script: &str) -> Result<()> {
        self.with_client(async |client| client.batch_execute(script).await).await
    }

    async fn with_client<T>(
        &self,
        call: impl AsyncFnOnce(&deadpool_postgres::Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let client = self.pool.get().await.map_err(|cause| match cause {
            PoolError::Backend(cause) | PoolError::PostCreateHook(HookError::Backend(cause)) => {
                self.failure(&cause)
            }
            _ => self.timed_out(),
        })?;
        let answer = match tokio::time::timeout(ANSWER_TIMEOUT, call(&client)).await {
            Ok(answer) => answer.map_err(|cause| self.failure(&cause)),
            Err(_) => Err(self.timed_out()),
        };
        // The connection may be broken, so it does not go back to the pool.
        if answer.as_ref().is_err_and(Error::is_transient) {
            drop(deadpool_postgres::Client::take(client));
        }
        answer
    }

    /// Wakes `woken` at each notification, and after each reconnection, since one may have been missed.
    pub(super) async fn listen(self, woken: Arc<Notify>) {
        loop {
            if let Ok((client, mut connection)) = self.config.connect(self.tls.clone()).await {
                let mut messages = stream::poll_fn(move |task| connection.poll_message(task));
                let hear = async {
                    while let Some(Ok(message)) = messages.next().await {
                        if let AsyncMessage::Notification(_) = message {
                            woken.notify_one();
                        }
                    }
                };
                let subscribe = async {
                    let listen = client.batch_execute("LISTEN planloom");
                    _ = tokio::time::timeout(ANSWER_TIMEOUT, listen).await;
                    woken.notify_one();
                };
                tokio::join!(hear, subscribe);
            }
            tokio::time::sleep(RECONNECT).await;
        }
    }

    fn timed_out(&self) -> Error {
        self.error("it did not answer in time").transient()
    }

    fn failure(&self, cause: &tokio_postgres::Error) -> Error {
        let Some(refusal) = cause.as_db_error() else {
            return self.error(&with_causes(cause)).transient();
        };
        let error = self.error(refusal.message());
        let code = refusal.code().code();
        let is_transient = TRANSIENT_CODES.iter().any(|start| code.starts_with(start));
        if is_transient { error.transient() } else { error }
    }

    pub(super) fn error(&self, cause: &str) -> Error {
        Error::new(ErrorKind::Store, format!("the store {} failed: {cause}", self.name)).with_hint(
            "check that the server is up, and the URL's user, password, database and sslmode",
        )
    }
}

/// The id of the server's process that answers `client` just now. It prepares no statement.
async fn backend_pid(client: &Client) -> Result<Option<String>, tokio_postgres::Error> {
    let messages = client.simple_query("SELECT pg_backend_pid()").await?;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
        _ => None,
    }))
}

/// An error with its causes, which this client leaves out of its own message.
fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
