//! `examples/service.rs`, over HTTP.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::needs::has;

struct Service {
    process: Child,
    url: String,
}

impl Service {
    fn start(store: &Path) -> Self {
        // Cargo becomes the example, so a signal reaches it.
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "--example", "service", "--"]).arg(store).arg("0");
        let mut process = cargo.stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    fn curl(&self, tenant: &str, path: &str, more: &[&str]) -> Command {
        let mut curl = Command::new("curl");
        curl.args([
            "-sN",
            "--noproxy",
            "*",
            "-m",
            "120",
            "-H",
            &format!("Authorization: Bearer {tenant}-key"),
        ]);
        curl.arg(format!("{}{path}", self.url)).args(more).stdout(Stdio::piped());
        curl
    }

    fn ask(&self, tenant: &str, path: &str, more: &[&str]) -> (u16, Value) {
        let output =
            self.curl(tenant, path, more).args(["-w", "%{http_code}"]).output().unwrap().stdout;
        let (body, status) = output.split_at(output.len() - 3);
        (
            str::from_utf8(status).unwrap().parse().unwrap(),
            serde_json::from_slice(body).unwrap_or_default(),
        )
    }

    /// Adds to `seen` the names of the events that follow those in it, up to `last` or the stream's end.
    fn follow(&self, plan: &str, seen: &mut Vec<String>, last: &str) {
        let after = format!("Last-Event-ID: {}", seen.len());
        let mut curl =
            self.curl("acme", &format!("{plan}/events"), &["-H", &after]).spawn().unwrap();
        for line in BufReader::new(curl.stdout.take().unwrap()).lines().map(Result::unwrap) {
            match line.split_once(": ") {
                Some(("id", seq)) => assert_eq!(seq, (seen.len() + 1).to_string()),
                Some(("event", name)) => seen.push(name.to_owned()),
                _ => {}
            }
            if line.strip_prefix("event: ") == Some(last) {
                break;
            }
        }
        _ = (curl.kill(), curl.wait());
    }

    fn stop(mut self) {
        let terminate = format!("kill {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &terminate]).status().unwrap().success());
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn two_tenants_an_approval_and_a_restart_in_mid_plan() {
    if !has("curl", "the service example's test") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("plans.db");
    let mut seen = Vec::new();
    let service = Service::start(&store);
    let order = ["-H", "Idempotency-Key: 1", "-d", &"Pack\n".repeat(10)];
    let [id, again, theirs] =
        ["acme", "acme", "globex"].map(|it| service.ask(it, "/plans", &order).1["id"].clone());
    assert!(id == again && id != theirs);
    let plan = format!("/plans/{}", id.as_str().unwrap());
    assert_eq!(service.ask("nobody", &plan, &[]).0, 401);

    service.follow(&plan, &mut seen, "waiting");
    let subject = service.ask("acme", &plan, &[]).1["subject"].as_str().unwrap().to_owned();
    let approve =
        |tenant, subject| service.ask(tenant, &format!("{plan}/approve"), &["-d", subject]).0;
    assert_eq!(
        [approve("globex", &subject), approve("acme", "other"), approve("acme", &subject)],
        [404, 409, 200]
    );
    service.follow(&plan, &mut seen, "step_started");
    service.stop();

    let service = Service::start(&store);
    service.follow(&plan, &mut seen, "");
    assert!(seen.contains(&"suspended".to_owned()), "{seen:?}");
    assert_eq!(
        service.ask("acme", &plan, &[]).1["steps"],
        json!(vec![json!({ "attempts": 1, "output": "Pack for acme" }); 10])
    );
    assert_eq!(service.ask("acme", &plan, &["-X", "DELETE"]).0, 204);
    assert_eq!(service.ask("acme", "/plans", &[]).1, json!([]));
    assert_eq!(
        service.ask("globex", "/plans", &[]).1,
        json!([{ "id": theirs, "state": "waiting" }])
    );
    service.stop();
}
