//! Restate, on one node with one partition, which is its fastest: a plan is an invocation.
//!
//! This program is the handler and the client, and it starts the server that `RESTATE_SERVER` names.
//! That server asks for a newer release when it starts, and no setting stops it. So the driver
//! refuses to run unless loopback is its only network. `--db` is a new folder.

mod workload;

use std::{fs, future::pending, net::TcpListener, path::Path, process::Stdio, time::Duration};

use clap::Parser;
use reqwest::Client;
use restate_sdk::prelude::*;
use serde_json::{Value, json};
use tokio::{
    net::TcpSocket,
    process::{Child, Command},
};
use workload::{Result, Run, Workload, peak_rss_mb};

const COUNT_RESULTS: &str = "SELECT count(*) AS stored \
    FROM sys_journal journal JOIN sys_invocation_status status ON journal.id = status.id \
    WHERE status.target_handler_name = 'timed' AND journal.entry_type = 'Notification: Run'";

struct Chains;

#[service]
impl Chains {
    #[handler]
    async fn timed(&self, context: Context<'_>, steps: u64) -> HandlerResult<u64> {
        chain(context, steps).await
    }

    #[handler]
    async fn warm(&self, context: Context<'_>, steps: u64) -> HandlerResult<u64> {
        chain(context, steps).await
    }
}

async fn chain(context: Context<'_>, steps: u64) -> HandlerResult<u64> {
    for number in 0..steps {
        context.run(move || async move { Ok(number) }).name("step").await?;
    }
    Ok(steps)
}

#[tokio::main]
async fn main() -> Result<()> {
    let workload = Workload::parse();
    require_loopback_alone()?;
    let handler = serve_handler()?;
    let [fabric, admin, ingress] = free_ports()?;
    let (server, sync) = start_server(Path::new(&workload.db), fabric, admin, ingress).await?;
    let client = Client::builder().no_proxy().build()?;

    let deployment = json!({ "uri": format!("http://127.0.0.1:{handler}") });
    post_when_up(&client, admin, "/deployments", deployment).await?;
    for _ in 0..300 {
        post_when_up(&client, ingress, "/Chains/warm", json!(1)).await?;
    }

    let steps = workload.steps;
    let shared = client.clone();
    let run_chain = move |_| {
        let client = shared.clone();
        async move { post(&client, ingress, "/Chains/timed", json!(steps)).await.map(drop) }
    };
    let seconds = workload.time(run_chain).await?;
    let peak_rss_mb =
        peak_rss_mb(std::process::id())? + peak_rss_mb(server.id().ok_or("the server has ended")?)?;

    let answer = post(&client, admin, "/query", json!({ "query": COUNT_RESULTS })).await?;
    let stored = answer["rows"][0]["stored"].as_u64().ok_or("the results cannot be counted")?;
    workload.report(Run { version: "1.8.1", sync, seconds, stored, peak_rss_mb })
}

fn require_loopback_alone() -> Result<()> {
    // Every network namespace has placeholders for tunnels, so the routes tell more than the devices.
    let routes = fs::read_to_string("/proc/net/route")?;
    let routes_v6 = fs::read_to_string("/proc/net/ipv6_route").unwrap_or_default();
    if routes.lines().count() > 1 || routes_v6.lines().any(|route| !route.ends_with(" lo")) {
        return Err("run it under `unshare -rn`, with `lo` up".into());
    }
    Ok(())
}

/// Serves the handler, and gives its port.
fn serve_handler() -> Result<u16> {
    let socket = TcpSocket::new_v4()?;
    // The SDK does not set this, and each accepted socket inherits it.
    socket.set_nodelay(true)?;
    socket.bind("127.0.0.1:0".parse()?)?;
    let listener = socket.listen(1024)?;
    let port = listener.local_addr()?.port();
    let server = HttpServer::new(Endpoint::builder().bind(Chains).build());
    tokio::spawn(server.serve_with_cancel(listener, pending::<()>()));
    Ok(port)
}

fn free_ports() -> Result<[u16; 3]> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let held = [bind()?, bind()?, bind()?];
    Ok([held[0].local_addr()?.port(), held[1].local_addr()?.port(), held[2].local_addr()?.port()])
}

/// The server, and what its loaded settings say of syncing its log.
async fn start_server(
    folder: &Path,
    fabric: u16,
    admin: u16,
    ingress: u16,
) -> Result<(Child, String)> {
    fs::create_dir(folder)?;
    let settings = folder.join("restate.toml");
    let text = format!(
        r#"
        base-dir = {folder:?}
        node-name = "bench"
        default-num-partitions = 1
        disable-telemetry = true
        log-filter = "warn"
        listen-mode = "tcp"
        bind-ip = "127.0.0.1"
        advertised-host = "127.0.0.1"
        bind-address = "127.0.0.1:{fabric}"
        admin = {{ bind-address = "127.0.0.1:{admin}", disable-web-ui = true }}
        ingress = {{ bind-address = "127.0.0.1:{ingress}" }}
        "#
    );
    fs::write(&settings, text)?;
    let program = std::env::var_os("RESTATE_SERVER").ok_or("set RESTATE_SERVER")?;
    let command = || {
        let mut command = Command::new(&program);
        command.env_clear().env("DO_NOT_TRACK", "1").env("TMPDIR", folder);
        command.arg("--config-file").arg(&settings).kill_on_drop(true);
        command
    };
    let loaded = String::from_utf8(command().arg("--dump-config").output().await?.stdout)?;
    let mut of_the_log = loaded.lines().skip_while(|line| *line != "[log-server]");
    let sync = of_the_log.find(|line| line.starts_with("rocksdb-disable-wal-fsync"));
    let sync = sync.ok_or("its settings do not say whether it syncs")?.to_owned();
    Ok((command().arg("--no-logo").stdout(Stdio::null()).spawn()?, sync))
}

async fn post(client: &Client, port: u16, path: &str, body: Value) -> Result<Value> {
    let request = client.post(format!("http://127.0.0.1:{port}{path}")).json(&body);
    let response = request.header("accept", "application/json").send().await?;
    Ok(response.error_for_status()?.json().await?)
}

/// As [`post`], for a server that may need up to a minute to start.
async fn post_when_up(client: &Client, port: u16, path: &str, body: Value) -> Result<Value> {
    for _ in 0..1200 {
        if let Ok(answer) = post(client, port, path, body.clone()).await {
            return Ok(answer);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    post(client, port, path, body).await
}
