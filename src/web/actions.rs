//! The page's forms.

use axum::{
    Form,
    extract::{Path, State},
    response::Redirect,
};
use serde::Deserialize;

use super::view::{self, CorrectionForm, Page};
use crate::{
    Digest, Result,
    app::plans::{Action, Controller, Preview},
};

/// An answer to the approval that the page showed.
#[derive(Deserialize)]
pub(super) struct Answer {
    subject: Digest,
    #[serde(default)]
    why: String,
}

pub(super) async fn approve(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Page> {
    submit(controller, &name, Action::Approve(answer.subject), None).await
}

pub(super) async fn reject(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Page> {
    submit(controller, &name, Action::Reject(answer.subject, view::typed(&answer.why)), None).await
}

pub(super) async fn cancel(
    State(controller): State<Controller>,
    Path(name): Path<String>,
) -> Result<Redirect, Page> {
    submit(controller, &name, Action::Cancel, None).await
}

/// Shows what a correction would do, and changes nothing.
pub(super) async fn preview(
    State(Controller { app, .. }): State<Controller>,
    Path(name): Path<String>,
    Form(input): Form<CorrectionForm>,
) -> Result<Page, Page> {
    let id = app.find(&name).await?;
    let preview = app.preview_correction(&id.to_string(), &input.correction()).await;
    match preview.and_then(Preview::into_result) {
        Ok(forecast) => Ok(view::preview(&input, &forecast)),
        Err(error) => Err(Page::refusal(&error, Some(id))),
    }
}

pub(super) async fn correct(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(input): Form<CorrectionForm>,
) -> Result<Redirect, Page> {
    let action = Action::Correct(input.correction().foreseen_at(input.version));
    submit(controller, &name, action, Some(&input.step)).await
}

/// Submits the action, and goes back to the plan, with `step` open.
async fn submit(
    controller: Controller,
    name: &str,
    action: Action,
    step: Option<&str>,
) -> Result<Redirect, Page> {
    let id = controller.app.find(name).await?;
    controller.submit(id, action).await.map_err(|error| Page::refusal(&error, Some(id)))?;
    Ok(Redirect::to(&view::address(id, step)))
}
