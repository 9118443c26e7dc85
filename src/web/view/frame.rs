//! What every page has in common.

use std::fmt::Display;

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use super::text::{line, prose, url_encoded};
use crate::{Error, ErrorKind, PlanId, app::remedy::hint_of};

tokio::task_local! {
    /// What every address starts with, while a request is answered.
    pub(in crate::web) static PREFIX: String;
}

pub(in crate::web) struct Page {
    status: StatusCode,
    title: String,
    body: Markup,
    /// Whether the script keeps it current.
    is_live: bool,
    /// The script sends this back, to be spared a page that has not changed.
    stamp: Option<String>,
}

impl Page {
    pub(super) fn still(title: &str, body: Markup) -> Self {
        Self { status: StatusCode::OK, title: line(title), body, is_live: false, stamp: None }
    }

    pub(super) fn live(title: &str, body: Markup) -> Self {
        Self { is_live: true, ..Self::still(title, body) }
    }

    pub(in crate::web) fn stamped(self, stamp: Option<String>) -> Self {
        Self { stamp, ..self }
    }

    pub(in crate::web) fn refusal(error: &Error, about: Option<PlanId>) -> Self {
        let back = html! {
            @if let Some(id) = about {
                p { a href=(address(id, None)) { "Back to the plan" } }
            } @else {
                p { a href=(link("")) { "Back to the plans" } }
            }
        };
        Self::refusal_with(error, back)
    }

    /// The page for `error`, with `rest` below it.
    pub(super) fn refusal_with(error: &Error, rest: Markup) -> Self {
        let status = match error.kind() {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Validation => StatusCode::BAD_REQUEST,
            ErrorKind::Store | ErrorKind::Environment => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::CONFLICT,
        };
        let body = html! { h1 { "That could not be done" } (notice(error)) (rest) };
        Self { status, ..Self::still("That could not be done", body) }
    }
}

/// A page for somebody who has not shown the token. It holds no address, since those are secret.
pub(in crate::web) fn bare_page(heading: &str, advice: &str) -> Html<String> {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { "planloom" }
            }
            body { main { h1 { (heading) } " " p { (advice) } } }
        }
    };
    Html(document.into_string())
}

impl From<Error> for Page {
    fn from(error: Error) -> Self {
        Self::refusal(&error, None)
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · planloom" }
                    link rel="icon" href=(link("/icon.svg"));
                    link rel="stylesheet" href=(link("/page.css"));
                    script type="module" src=(link("/page.js")) {}
                }
                body {
                    header {
                        a #home href=(link("")) { img src=(link("/icon.svg")) alt=""; "planloom" }
                        span #connection role="status" {}
                    }
                    main data-live[self.is_live] data-stamp=[self.stamp] { (self.body) }
                }
            }
        };
        (self.status, Html(document.into_string())).into_response()
    }
}

/// The address of the page's route `path`.
pub(super) fn link(path: &str) -> String {
    PREFIX.try_with(|prefix| format!("{prefix}{path}")).unwrap_or_else(|_| path.to_owned())
}

/// The address of a plan's page, with `step` open.
pub(in crate::web) fn address(id: PlanId, step: Option<&str>) -> String {
    link(&match step {
        Some(key) => format!("/plans/{id}?step={}", url_encoded(key)),
        None => format!("/plans/{id}"),
    })
}

pub(in crate::web) fn notice(error: &Error) -> Markup {
    html! {
        section #notice .notice {
            p.prose { strong { (prose(&error.to_string())) } }
            p.prose { (prose(&hint_of(error))) }
        }
    }
}

/// A state in words. The style sheet gives each its own sign and colour.
pub(super) fn badge(state: impl Display) -> Markup {
    let state = state.to_string();
    // A reason after a colon has no sign of its own.
    let class = state.split(':').next().unwrap_or_default().replace(' ', "-");
    html! { span class={ "badge " (class) } { (state) } }
}
