//! The user's terminal, where progress is shown and approvals are asked for.

use std::{
    io::{IsTerminal, Write, stderr, stdin},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use async_trait::async_trait;
use tokio::sync::oneshot;

use super::progress::Progress;
use crate::{
    Approval, ApprovalPoint, Error, Listener, Plan, PlanId, Recorded, StepKey,
    app::{
        live::PlanLogs,
        notes::note,
        terminal::{ApprovalReply, Terminal},
        view::{History, decision_tree, last_summary},
    },
};

#[derive(Clone)]
pub(super) struct UserTerminal(Arc<Mutex<Progress>>);

impl UserTerminal {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listener for UserTerminal {
    fn hear(&self, id: PlanId, entry: &Recorded) {
        self.progress().show_event(id, entry);
    }
}

#[async_trait]
impl Terminal for UserTerminal {
    fn follow(&self, plan: Plan, logs: Option<PlanLogs>) {
        self.progress().follow(plan, logs);
    }

    fn show_running(&self, history: &History) {
        self.progress().show_running(history);
    }

    fn show_event(&self, id: PlanId, entry: &Recorded) {
        self.progress().show_event(id, entry);
    }

    fn show_activity(&self, step: &StepKey, activity: &str) {
        self.progress().show_activity(step, activity);
    }

    fn clear(&self) {
        self.progress().clear();
    }

    fn is_interactive(&self) -> bool {
        stdin().is_terminal() && stderr().is_terminal()
    }

    fn show_request(&self, plan: &Plan, approval: &Approval, request: &Error) {
        if approval.point == ApprovalPoint::Strategy {
            decision_tree(plan, false).iter().for_each(note);
        }
        let step = approval.step.as_ref().and_then(|key| plan.step(key.as_str()));
        if let Some(summary) = step.and_then(last_summary) {
            note(summary);
        }
        note(request.to_string());
    }

    fn show_diff(&self, patch: &[u8]) {
        if patch.is_empty() {
            note("nothing has changed yet");
        } else {
            note(String::from_utf8_lossy(patch).replace("\r\n", "\n"));
        }
    }

    async fn ask(&self) -> ApprovalReply {
        loop {
            let answer = read_line("approve? [y]es, [n]o, show the [d]iff, or [l]ater: ").await;
            match answer.as_deref().map(str::to_lowercase).as_deref() {
                Some("y" | "yes" | "a" | "approve") => return ApprovalReply::Approve,
                Some("n" | "no" | "r" | "reject") => match read_line("why? ").await {
                    Some(why) if why.is_empty() => {}
                    Some(why) => return ApprovalReply::Reject { why },
                    None => return ApprovalReply::Later,
                },
                Some("d" | "diff") => return ApprovalReply::ShowDiff,
                Some("l" | "later" | "q") | None => return ApprovalReply::Later,
                Some(_) => {}
            }
        }
    }
}

/// What is typed at `prompt`, unless the input ends first.
async fn read_line(prompt: &str) -> Option<String> {
    _ = write!(stderr(), "{prompt}");
    let (sender, receiver) = oneshot::channel();
    // A thread of its own, since the runtime would wait for a blocked read before it let the process end.
    std::thread::spawn(|| sender.send(stdin().lines().next()));
    match receiver.await {
        Ok(Some(Ok(line))) => Some(line.trim().to_owned()),
        _ => None,
    }
}
