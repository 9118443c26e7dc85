//! The commands that go on until they are stopped: `serve` and `worker`.

use serde::Serialize;

use super::console::Console;
use crate::{
    Result,
    app::{
        App, Location, json::WorkedJson, notes::note, plans::WorkerOptions, signals::stop_token,
        text::counted,
    },
    web::Server,
};

pub(super) async fn page(console: &Console, location: Location, port: u16) -> Result<()> {
    #[derive(Serialize)]
    struct AddressJson {
        url: String,
    }
    let server = Server::bind(App::open(location).await?, port).await?;
    let stop = stop_token()?;
    console.answer(|| AddressJson { url: server.url() }, || vec![server.url()]);
    note("Open that address in a browser. Ctrl-C stops the server.");
    server.run_until(&stop).await
}

pub(super) async fn worker(
    console: &Console,
    location: Location,
    options: WorkerOptions,
) -> Result<()> {
    let ids = App::work(location, options).await?;
    let total = format!("Drove {}", counted(ids.len(), "plan"));
    console.answer(|| WorkedJson::new(&ids), || vec![total]);
    Ok(())
}
