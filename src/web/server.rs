//! Listening, and the routes.

use std::{net::Ipv4Addr, sync::Arc};

use axum::{
    Router,
    http::header::CONTENT_TYPE,
    middleware,
    routing::{MethodRouter, get, post},
};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{
    actions,
    guard::{self, Guard},
    pages,
};
use crate::{
    Error, ErrorKind, Result,
    app::{App, plans::Controller},
};

pub(crate) struct Server {
    listener: TcpListener,
    guard: Arc<Guard>,
    controller: Controller,
}

impl Server {
    /// Listens on loopback. Port 0 is any free one.
    pub(crate) async fn bind(app: App, port: u16) -> Result<Self> {
        let fault = |cause| {
            let doing = format_args!("cannot listen on port {port}");
            Error::caused(ErrorKind::Environment, doing, cause)
                .with_hint(app.command("serve --port 0"))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(fault)?;
        let guard = Guard::new(listener.local_addr().map_err(fault)?.port())?;
        Ok(Self { listener, guard: Arc::new(guard), controller: Controller::new(app) })
    }

    /// The address to open, with its token.
    pub(crate) fn url(&self) -> String {
        self.guard.url()
    }

    /// Returns once the plans that it was driving are ready to resume.
    pub(crate) async fn run_until(self, stop: &CancellationToken) -> Result<()> {
        // A program that gives the token with each request needs no prefix.
        let routes = routes().nest(&self.guard.prefix, routes()).fallback(pages::missing);
        let guard = middleware::from_fn_with_state(self.guard, guard::protect);
        let routes = routes.layer(middleware::map_response(pages::readable_error));
        let routes = routes.layer(guard).with_state(self.controller.clone());
        let served = stop.run_until_cancelled(axum::serve(self.listener, routes).into_future());
        let served = served.await.unwrap_or(Ok(()));
        self.controller.stop().await;
        served.map_err(|cause| Error::caused(ErrorKind::Environment, "cannot serve", cause))
    }
}

fn routes() -> Router<Controller> {
    Router::new()
        .route("/", get(pages::plans))
        .route("/plans/{plan}", get(pages::plan))
        .route("/plans/{plan}/diff", get(pages::file))
        .route("/plans/{plan}/resume", post(actions::resume))
        .route("/plans/{plan}/apply", post(actions::apply))
        .route("/plans/{plan}/pause", post(actions::pause))
        .route("/plans/{plan}/skip", post(actions::skip))
        .route("/plans/{plan}/signal", post(actions::signal))
        .route("/plans/{plan}/approve", post(actions::approve))
        .route("/plans/{plan}/reject", post(actions::reject))
        .route("/plans/{plan}/cancel", post(actions::cancel))
        .route("/plans/{plan}/preview", post(actions::preview))
        .route("/plans/{plan}/correct", post(actions::correct))
        .route("/page.css", asset("text/css; charset=utf-8", include_str!("assets/page.css")))
        .route("/page.js", asset("text/javascript; charset=utf-8", include_str!("assets/page.js")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
}

fn asset(kind: &'static str, text: &'static str) -> MethodRouter<Controller> {
    get(([(CONTENT_TYPE, kind)], text))
}
