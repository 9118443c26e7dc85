//! Gathering what each page shows.

use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header::IF_NONE_MATCH},
    response::{IntoResponse, Response},
};
use maud::Markup;
use serde::Deserialize;
use tokio::task::block_in_place;

use super::{
    pilot::Pilot,
    view::{self, Evidence, Page},
};
use crate::{
    app::{
        site::{Account, Site},
        view::{History, explanation},
    },
    lifecycle::{self, Refusal},
    plan::{
        error::{Error, ErrorKind, Result},
        id::PlanId,
    },
    store::{Filter, clock::Clock},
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
    State(Pilot { site, .. }): State<Pilot>,
    Query(Paging { before }): Query<Paging>,
) -> Result<Page, Page> {
    let filter = Filter { limit: Some(PLANS_AT_ONCE + 1), before, ..Filter::default() };
    let mut rows = site.engine.list(&filter).await?;
    let has_older = rows.len() > PLANS_AT_ONCE;
    rows.truncate(PLANS_AT_ONCE);
    Ok(view::plans(&rows, has_older, Clock::default().now(), &site.command("run FILE")))
}

pub(super) async fn plan(
    State(Pilot { site, .. }): State<Pilot>,
    Path(name): Path<String>,
    Query(selection): Query<Selection>,
    headers: HeaderMap,
) -> Result<Response, Page> {
    let (id, now) = (site.find(&name).await?, Clock::default().now());
    let row = site.engine.row(id).await?;
    // While a plan runs, its output and its timeline grow between one version and the next.
    let interrupted = row.is_interrupted(now);
    let is_at_rest = interrupted || row.standing.state != lifecycle::State::Processing;
    // A rollback is kept in git, and adds no version.
    let is_undone = row.standing.state == lifecycle::State::Applied
        && site.account(id).await?.rolled_back.is_some();
    let stamp = is_at_rest.then(|| format!("\"{id}-{}-{interrupted}-{is_undone}\"", row.version));
    if stamp.as_ref().zip(headers.get(IF_NONE_MATCH)).is_some_and(|(now, seen)| seen == now) {
        return Ok(StatusCode::NOT_MODIFIED.into_response());
    }
    let (account, history) = site.history(id).await?;
    let (plan, step) = (&account.plan, selection.step.as_deref());
    let panel = match step {
        Some(key) => step_panel(&site, &account, &history, key, selection.attempt).await,
        None if plan.head().is_some() => view::whole(Some(site.engine.diff(plan, None).await)),
        None => view::whole(None),
    };
    let steps = view::graph(&account, &history, step, now);
    Ok(view::plan(&account, &steps, &panel).stamped(stamp).into_response())
}

pub(super) async fn missing() -> Page {
    Error::new(ErrorKind::NotFound, "there is no such page").into()
}

/// Shows the attempt with this `number`, or else the latest.
async fn step_panel(
    site: &Site,
    account: &Account,
    history: &History,
    key: &str,
    number: Option<u32>,
) -> Markup {
    let plan = &account.plan;
    let Some(step) = history.find(plan, key) else {
        return view::notice(&Refusal::UnknownStep(key.into()).into());
    };
    let attempt = step.attempts.iter().rfind(|it| number.is_none_or(|number| it.number == number));
    let mut evidence = None;
    if let Some(attempt) = attempt {
        let read = || site.engine.transcript(plan.id(), step.decision.lineage(), attempt.number);
        let (prompt, output) = block_in_place(read);
        let patch = site.engine.patch(plan, attempt.changeset()).await;
        evidence = Some(Evidence { attempt, prompt, output, patch });
    }
    let stats = site.diffstats(plan, step.changesets()).await;
    let story = explanation(plan, account.interrupted, &step, &stats);
    view::step(account, key, &step, evidence.as_ref(), &story)
}
