//! The page's forms.

use axum::{
    Form,
    extract::{Path, State},
    response::Redirect,
};
use serde::Deserialize;

use super::{
    pilot::{Order, Pilot},
    view::{self, Draft, Page},
};
use crate::{
    app::site::agents,
    plan::{error::Result, id::Digest},
};

/// An answer to the approval that the page showed.
#[derive(Deserialize)]
pub(super) struct Answer {
    subject: Digest,
    #[serde(default)]
    why: String,
}

pub(super) async fn approve(
    State(pilot): State<Pilot>,
    Path(name): Path<String>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Page> {
    submit(pilot, &name, Order::Approve(answer.subject), None).await
}

pub(super) async fn reject(
    State(pilot): State<Pilot>,
    Path(name): Path<String>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Page> {
    submit(pilot, &name, Order::Reject(answer.subject, view::typed(&answer.why)), None).await
}

pub(super) async fn cancel(
    State(pilot): State<Pilot>,
    Path(name): Path<String>,
) -> Result<Redirect, Page> {
    submit(pilot, &name, Order::Cancel, None).await
}

/// Shows what a correction would do, and changes nothing.
pub(super) async fn preview(
    State(Pilot { site, .. }): State<Pilot>,
    Path(name): Path<String>,
    Form(draft): Form<Draft>,
) -> Result<Page, Page> {
    let id = site.find(&name).await?;
    let (account, history) = site.history(id).await?;
    let refused = |error| Page::refusal(&site.with_command(error, &account), Some(id));
    let (corrected, impact) = account.plan.foresee(draft.correction()).map_err(refused)?;
    agents::require_for(&corrected, &impact).map_err(refused)?;
    Ok(view::preview(&account.plan, &draft, &corrected, &impact, &history))
}

pub(super) async fn correct(
    State(pilot): State<Pilot>,
    Path(name): Path<String>,
    Form(draft): Form<Draft>,
) -> Result<Redirect, Page> {
    let order = Order::Correct(draft.correction().foreseen_at(draft.version));
    submit(pilot, &name, order, Some(&draft.step)).await
}

/// Gives the order, and goes back to the plan, with `step` open.
async fn submit(
    pilot: Pilot,
    name: &str,
    order: Order,
    step: Option<&str>,
) -> Result<Redirect, Page> {
    let id = pilot.site.find(name).await?;
    pilot.obey(id, order).await.map_err(|error| Page::refusal(&error, Some(id)))?;
    Ok(Redirect::to(&view::address(id, step)))
}
