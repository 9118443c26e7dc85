//! A web service that runs plans for two tenants, and can be restarted in the middle of them.
//!
//! ```sh
//! cargo run --example service -- orders.db 8080      # or a postgres:// URL, for several replicas
//! curl localhost:8080/plans -H 'Authorization: Bearer acme-key' -H 'Idempotency-Key: 1' -d $'Pick\nPack'
//! curl localhost:8080/plans/ID/events -H 'Authorization: Bearer acme-key'
//! ```

use std::{error::Error, io::Write, sync::Arc, time::Duration};

use axum::{
    Extension, Json, Router,
    extract::{Path, Query, Request, State},
    http::{HeaderMap, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response, Sse, sse},
    routing::{get, post},
};
use futures_util::{Stream, StreamExt, stream};
use planloom::{
    ActorError, ApprovalPoint, Attempt, CancellationToken, Digest, Engine, EngineBuilder,
    ErrorKind, ExecuteActor, Filter, Outcome, Plan, PlanId, PlanSpec, PostgresStore, SqliteStore,
    Store, Worker, async_trait,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

/// Each tenant's key. A real service has a way of its own to know its callers.
const TENANTS: [(&str, &str); 2] = [("Bearer acme-key", "acme"), ("Bearer globex-key", "globex")];
const GRACE: Duration = Duration::from_secs(10);

/// Stands in for the service's real work.
struct Clerk;

#[async_trait]
impl ExecuteActor for Clerk {
    async fn execute(&self, attempt: &Attempt) -> Result<Outcome, ActorError> {
        tokio::time::sleep(Duration::from_millis(300)).await;
        Ok(Outcome::new(format!("{} for {}", attempt.step.title, attempt.scope())))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let (store, port) = args.next().zip(args.next()).ok_or("usage: service STORE PORT")?;
    let store: Arc<dyn Store> = if store.contains("://") {
        Arc::new(PostgresStore::connect(&store).await?)
    } else {
        Arc::new(SqliteStore::open(store)?)
    };
    let engine = EngineBuilder::new(store)
        .actor("clerk", Clerk)
        .max_attempts(32)
        .max_attempts_per_scope(4)
        .build();
    // It takes up new plans, approved ones, and whatever the last deploy or another replica has left.
    let worker = tokio::spawn(Worker::new(&engine).run(|_, _| ()));

    let closing = CancellationToken::new();
    let routes = Router::new()
        .route("/plans", post(create).get(list))
        .route("/plans/{id}", get(show).delete(purge))
        .route("/plans/{id}/events", get(events))
        .route("/plans/{id}/approve", post(approve))
        .layer(middleware::from_fn_with_state(engine.clone(), as_tenant))
        .layer(Extension(closing.clone()));
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port.parse()?)).await?;
    writeln!(std::io::stdout(), "http://{}", listener.local_addr()?)?;
    let serving =
        axum::serve(listener, routes).with_graceful_shutdown(closing.clone().cancelled_owned());
    let stopped = async {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        engine.shutdown(GRACE).await;
        closing.cancel();
        // A client that has stalled must not hold up the deploy.
        tokio::time::sleep(Duration::from_secs(2)).await;
        Ok(())
    };
    tokio::select! {
        served = serving => Ok(served?),
        stopped = stopped => stopped,
        Ok(Err(error)) = worker => Err(error.into()),
    }
}

/// Gives each handler an engine that can see nothing but its caller's plans.
async fn as_tenant(State(engine): State<Engine>, mut request: Request, next: Next) -> Response {
    let key = header(request.headers(), "authorization");
    let Some((_, tenant)) = TENANTS.iter().find(|(known, _)| Some(*known) == key) else {
        return StatusCode::UNAUTHORIZED.into_response();
    };
    request.extensions_mut().insert(engine.scoped(*tenant));
    next.run(request).await
}

type Tenant = Extension<Engine>;
type Answer<T = Json<Value>> = Result<T, Refused>;

async fn create(engine: Tenant, headers: HeaderMap, text: String) -> Answer {
    let mut spec = PlanSpec::from_text("clerk", text);
    spec.idempotency_key =
        headers.get("idempotency-key").map(|key| key.as_bytes().escape_ascii().to_string());
    spec.metadata = json!({ "source": "http" });
    spec.settings.approve.insert(ApprovalPoint::Strategy);
    Ok(document(engine.create(spec).await?.plan()))
}

#[derive(Deserialize)]
struct Page {
    before: Option<PlanId>,
}

async fn list(engine: Tenant, Query(page): Query<Page>) -> Answer {
    let mut filter = Filter::default();
    filter.before = page.before;
    filter.limit = Some(50);
    let rows = engine.list(&filter).await?;
    Ok(Json(rows.iter().map(|row| json!({ "id": row.id, "state": row.standing.state })).collect()))
}

async fn show(engine: Tenant, Path(id): Path<PlanId>) -> Answer {
    Ok(document(&engine.plan(id).await?))
}

/// The body is the subject that the caller was shown.
async fn approve(engine: Tenant, Path(id): Path<PlanId>, subject: String) -> Answer {
    Ok(document(&engine.approve(id, Some(Digest::from(subject))).await?))
}

async fn purge(engine: Tenant, Path(id): Path<PlanId>) -> Answer<StatusCode> {
    engine.purge(id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A client that is cut off sends the last id that it saw, and so misses nothing.
async fn events(
    engine: Tenant,
    Extension(closing): Extension<CancellationToken>,
    Path(id): Path<PlanId>,
    headers: HeaderMap,
) -> Answer<Sse<impl Stream<Item = planloom::Result<sse::Event>>>> {
    engine.row(id).await?;
    let seen = header(&headers, "last-event-id").and_then(|seq| seq.parse().ok()).unwrap_or(0);
    let events = stream::try_unfold(engine.subscribe(id, seen), async |mut events| {
        let Some(entry) = events.next().await? else { return Ok(None) };
        let data = json!({ "at": entry.at, "step": entry.event.step() });
        let event = sse::Event::default()
            .id(entry.seq.to_string())
            .event(entry.event.name())
            .data(data.to_string());
        Ok(Some((event, events)))
    });
    Ok(Sse::new(events.take_until(closing.cancelled_owned())).keep_alive(sse::KeepAlive::default()))
}

fn document(plan: &Plan) -> Json<Value> {
    let steps = plan.steps().map(|(step, progress)| {
        json!({ "attempts": progress.attempts, "output": plan.output(step.key.as_str()) })
    });
    let subject = plan.approval().map(|approval| approval.subject);
    Json(
        json!({ "id": plan.id(), "state": plan.state(), "steps": Vec::from_iter(steps), "subject": subject }),
    )
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

struct Refused(planloom::Error);

impl From<planloom::Error> for Refused {
    fn from(error: planloom::Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let status = match self.0.kind() {
            ErrorKind::Validation => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Plan | ErrorKind::Held => StatusCode::CONFLICT,
            _ => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
        };
        (status, Json(json!({ "error": self.0.to_string(), "hint": self.0.hint() })))
            .into_response()
    }
}
