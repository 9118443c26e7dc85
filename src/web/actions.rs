//! The page's forms.

use axum::{
    Form,
    extract::{Path, State},
    response::Redirect,
};
use serde::Deserialize;

use super::view::{self, CorrectionForm, Page};
use crate::{
    Correction, Digest, Error, PlanId, Result,
    app::{
        App,
        plans::{Action, Controller, Preview, SignalRequest},
    },
};

/// An answer to the approval that the page showed.
#[derive(Deserialize)]
pub(super) struct Answer {
    subject: Digest,
    #[serde(default)]
    why: String,
}

/// The fields of the other forms. Each has only some of them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    /// The version of the plan that the page showed.
    version: u64,
    now: bool,
    step: String,
    name: String,
    value: String,
}

pub(super) async fn resume(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(fields): Form<Fields>,
) -> Result<Redirect, Page> {
    submit(controller, &name, Action::Resume(fields.version), None).await
}

pub(super) async fn apply(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(answer): Form<Answer>,
) -> Result<Redirect, Page> {
    submit(controller, &name, Action::Apply(answer.subject), None).await
}

pub(super) async fn pause(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(fields): Form<Fields>,
) -> Result<Redirect, Page> {
    submit(controller, &name, Action::Pause { now: fields.now }, None).await
}

pub(super) async fn skip(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(fields): Form<Fields>,
) -> Result<Redirect, Page> {
    let skip = Correction::skip(fields.step.as_str()).foreseen_at(fields.version);
    submit(controller, &name, Action::Correct(skip), Some(&fields.step)).await
}

pub(super) async fn signal(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(fields): Form<Fields>,
) -> Result<Redirect, Page> {
    // The same form, sent twice, is one delivery.
    let key = format!("page-{:.16}", Digest::of(&(fields.version, &fields.name, &fields.value)));
    let json = Some(view::typed(&fields.value)).filter(|value| !value.is_empty());
    let request = SignalRequest { name: fields.name, json, key: Some(key) };
    submit(controller, &name, Action::Signal(request), None).await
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
        Err(error) => Err(refused(&app, id, &input, &error).await),
    }
}

pub(super) async fn correct(
    State(controller): State<Controller>,
    Path(name): Path<String>,
    Form(input): Form<CorrectionForm>,
) -> Result<Redirect, Page> {
    let id = controller.app.find(&name).await?;
    let action = Action::Correct(input.correction().foreseen_at(input.version));
    match controller.submit(id, action).await {
        Ok(()) => Ok(Redirect::to(&view::address(id, Some(&input.step)))),
        Err(error) => Err(refused(&controller.app, id, &input, &error).await),
    }
}

/// The page for a correction that was refused, which keeps what was typed.
async fn refused(app: &App, id: PlanId, input: &CorrectionForm, error: &Error) -> Page {
    match app.status(&id.to_string()).await {
        Ok(status) => view::refused_correction(&status.plan, input, error),
        Err(unreadable) => unreadable.into(),
    }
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
