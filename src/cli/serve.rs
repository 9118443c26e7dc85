//! `serve`: the page.

use serde_json::json;

use super::signals::stop_token;
use crate::{
    app::{
        console::{Console, note},
        site::{Location, Site},
    },
    plan::error::Result,
    web::Server,
};

pub(super) async fn run(console: &Console, location: Location, port: u16) -> Result<()> {
    // Not a `Place`, whose progress display follows one plan at a time.
    let site = Site::open(location, |engine, tools| engine.tools(tools)).await?;
    let server = Server::bind(site, port).await?;
    let stop = stop_token()?;
    console.answer(|| json!({ "url": server.url() }), || vec![server.url()]);
    note("Open that address in a browser. Ctrl-C stops the server.");
    server.run_until(&stop).await
}
