//! Sending a plan a signal.

use serde_json::Value;
use uuid::Uuid;

use super::status::PlanStatus;
use crate::{
    Error, ErrorKind, Plan, PlanId, Request, Result,
    app::App,
    plan::text::{excerpt, listed},
};

/// A signal, as a person or a client gives it.
#[derive(Clone, PartialEq)]
pub(crate) struct SignalRequest {
    pub name: String,
    /// Its value. None stands for null.
    pub json: Option<String>,
    /// Names the delivery. With none, it is a new one.
    pub key: Option<String>,
}

/// A signal that is on record.
pub(crate) struct SentSignal {
    pub status: PlanStatus,
    pub name: String,
    pub key: String,
    /// Whether its key had been used, so that nothing has changed.
    pub is_repeat: bool,
    pub warning: Option<String>,
}

impl App {
    /// Returns once the signal is durable. It runs no step, and needs no repository.
    pub(crate) async fn signal(&self, plan: &str, request: SignalRequest) -> Result<SentSignal> {
        let SignalRequest { name, json, key } = request;
        let value = json.as_deref().map_or(Ok(Value::Null), read_value)?;
        let key = key.unwrap_or_else(|| Uuid::now_v7().to_string());
        let id = self.find(plan).await?;
        let is_repeat = self.has_delivery(id, &key).await?;
        let sent = self.engine.signal(id, &name, &value, &key).await;
        let mut status = self.load_status(id).await?;
        self.notify(&status).await;
        if let Err(refusal) = sent {
            return Err(self.with_command(refusal, &status));
        }
        // Whatever else holds the plan up, this call has succeeded.
        status.error = None;
        let warning = if is_repeat { None } else { unawaited(&status.plan, &name) };
        Ok(SentSignal { status, name, key, is_repeat, warning })
    }

    async fn has_delivery(&self, id: PlanId, key: &str) -> Result<bool> {
        // A signal moves from the inbox to the log, so looking in this order cannot miss it.
        let inbox = self.store.inbox(id).await?;
        let is_in_inbox = inbox.iter().any(|envelope| {
            matches!(&envelope.request, Request::Signal(signal) if signal.delivery_key == key)
        });
        Ok(is_in_inbox || self.engine.plan(id).await?.has_signal(key))
    }
}

fn read_value(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|cause| {
        Error::caused(ErrorKind::Validation, "the signal's value is not JSON", cause).with_hint(
            r#"text needs its own double quotes, as in '"yes"' or '{"ok": true}'; or give no value"#,
        )
    })
}

/// A warning if no step awaits `name`, which is most often a typo.
fn unawaited(plan: &Plan, name: &str) -> Option<String> {
    let steps = plan.tree().decisions();
    let mut names = Vec::from_iter(steps.iter().filter_map(|step| step.awaits.as_deref()));
    if steps.is_empty() || names.contains(&name) {
        return None;
    }
    names.sort_unstable();
    names.dedup();
    let mut warning = format!("no step waits for a signal {}, so it is only kept", excerpt(name));
    if !names.is_empty() {
        warning += &format!("; the plan's signals are {}", listed(&names));
    }
    Some(warning)
}
