//! Gathering what each page shows.

use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header::IF_NONE_MATCH},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use maud::Markup;
use serde::Deserialize;

use super::view::{self, Page};
use crate::{
    Error, ErrorKind, Filter, PlanId, Refusal, Result,
    app::{
        App,
        plans::{Controller, PlanStatus},
        view::History,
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
        None if status.plan.head().is_some() => view::whole(Some(app.diff_of(&status.plan).await)),
        None => view::whole(None),
    };
    let steps = view::graph(&status, &history, step, Timestamp::now());
    Ok(view::plan(&status, &steps, &panel).stamped(stamp).into_response())
}

pub(super) async fn missing() -> Page {
    Error::new(ErrorKind::NotFound, "there is no such page").into()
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
    let details = app.attempt_details(&status.plan, &explained.step, number).await;
    view::step(status, key, &explained.step, details.as_ref(), &explained.lines)
}
