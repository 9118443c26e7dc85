//! Gathering what each page shows.

use axum::{
    body::to_bytes,
    extract::{Path, Query, State},
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_TYPE, IF_NONE_MATCH},
    },
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use maud::Markup;
use serde::Deserialize;

use super::view::{self, FileQuery, Page};
use crate::{
    Error, ErrorKind, Filter, PlanId, Refusal, Result,
    app::{
        App,
        plans::{Controller, PlanStatus},
        view::{History, files_of},
    },
};

const PLANS_AT_ONCE: usize = 100;

#[derive(Deserialize)]
pub(super) struct Paging {
    before: Option<PlanId>,
}

#[derive(Deserialize)]
pub(super) struct Selection {
    step: Option<String>,
    attempt: Option<u32>,
    /// Only the steps whose key, title or state holds this are listed.
    #[serde(default)]
    filter: String,
}

pub(super) async fn plans(
    State(Controller { app, .. }): State<Controller>,
    Query(Paging { before }): Query<Paging>,
) -> Result<Page, Page> {
    let filter = Filter { limit: Some(PLANS_AT_ONCE + 1), before, ..Filter::default() };
    let mut rows = app.list(&filter).await?;
    let has_older = rows.len() > PLANS_AT_ONCE;
    rows.truncate(PLANS_AT_ONCE);
    Ok(view::plans(&rows, has_older, &app.command("run FILE")))
}

pub(super) async fn plan(
    State(Controller { app, .. }): State<Controller>,
    Path(name): Path<String>,
    Query(selection): Query<Selection>,
    headers: HeaderMap,
) -> Result<Response, Page> {
    let id = app.find(&name).await?;
    let stamp = app.change_stamp(id).await?.map(|stamp| format!("\"{stamp}\""));
    if stamp.as_ref().zip(headers.get(IF_NONE_MATCH)).is_some_and(|(now, seen)| seen == now) {
        return Ok(StatusCode::NOT_MODIFIED.into_response());
    }
    let (status, history) = app.history(id).await?;
    let step = selection.step.as_deref();
    let panel = match step {
        Some(key) => step_panel(&app, &status, &history, key, selection.attempt).await,
        None if status.plan.head().is_none() && status.is_driven => view::whole(id, None),
        None if status.plan.first_base().is_none() => view::whole(id, None),
        None => {
            let request = FileQuery::default().request();
            view::whole(id, Some(app.diff_of(&status.plan, &history, &request).await))
        }
    };
    let steps = view::graph(&status, &history, step, &selection.filter, Timestamp::now());
    Ok(view::plan(&status, &history, &steps, &panel).stamped(stamp).into_response())
}

pub(super) async fn file(
    State(Controller { app, .. }): State<Controller>,
    Path(name): Path<String>,
    Query(query): Query<FileQuery>,
) -> Result<Page, Page> {
    let id = app.find(&name).await?;
    let patch = app.diff(&id.to_string(), query.request()).await?;
    let file = files_of(&patch).into_iter().find(|file| file.path == query.file);
    let Some(file) = file else {
        let gone = Error::new(ErrorKind::NotFound, "that file is not among the changes");
        return Err(Page::refusal(&gone.with_hint("the plan may have changed since"), Some(id)));
    };
    Ok(view::file_page(id, &query, &file))
}

pub(super) async fn missing() -> Page {
    Error::new(ErrorKind::NotFound, "there is no such page").with_hint("check the address").into()
}

/// Puts a request that could not be read, or used the wrong method, on a page like any other error.
pub(super) async fn readable_error(response: Response) -> Response {
    const LONGEST: usize = 4096;
    let status = response.status();
    let kind = response.headers().get(CONTENT_TYPE);
    if !status.is_client_error() || kind.is_some_and(|it| it.as_bytes().starts_with(b"text/html")) {
        return response;
    }
    let said = to_bytes(response.into_body(), LONGEST).await.unwrap_or_default();
    let message =
        format!("the request cannot be answered ({status}). {}", String::from_utf8_lossy(&said));
    let error =
        Error::validation(message.trim_end()).with_hint("use the page's own links and buttons");
    (status, Page::from(error)).into_response()
}

/// Shows the attempt with this `number`, or else the latest.
async fn step_panel(
    app: &App,
    status: &PlanStatus,
    history: &History,
    key: &str,
    number: Option<u32>,
) -> Markup {
    let Some(step) = history.find(&status.plan, key) else {
        return view::notice(&Refusal::UnknownStep(key.into()).into());
    };
    let explained = app.explain_step(status, step).await;
    let details = app.attempt_details(&status.plan, history, key, &explained.step, number).await;
    view::step(status, key, &explained.step, details.as_ref(), &explained.lines)
}
