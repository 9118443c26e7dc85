//! Asking for an approval in place, when a person is at the terminal.

use std::io::{IsTerminal, Write, stderr, stdin};

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::place::Place;
use crate::{
    app::{
        console::note,
        site::{Account, require_a_person},
        view::{decision_tree, last_summary},
    },
    lifecycle::Plan,
    plan::{
        error::{ErrorKind, Result},
        record::{Approval, ApprovalPoint},
    },
};

impl Place<'_> {
    /// Says whether the person has answered, so that the plan can go on.
    ///
    /// The plan is on record as waiting meanwhile, so any other terminal can answer too.
    pub(super) async fn ask(&self, account: &Account, stop: &CancellationToken) -> Result<bool> {
        let plan = &account.plan;
        let request = account.error.as_ref().filter(|error| error.kind() == ErrorKind::Approval);
        let can_answer = stdin().is_terminal()
            && stderr().is_terminal()
            && plan.rejection().is_none()
            && require_a_person().is_ok();
        let Some((request, approval)) = request.zip(plan.approval()).filter(|_| can_answer) else {
            return Ok(false);
        };
        let step = approval.step.as_ref().map(|key| key.as_str());
        if approval.point == ApprovalPoint::Strategy {
            decision_tree(plan, false).iter().for_each(note);
        }
        step.and_then(|key| last_summary(plan.step(key)?)).into_iter().for_each(note);
        note(request.to_string());
        let (id, subject) = (plan.id(), Some(approval.subject.clone()));
        let answered = loop {
            let answer = line("approve? [y]es, [n]o, show the [d]iff, or [l]ater: ", stop).await;
            match answer.as_deref().map(str::to_lowercase).as_deref() {
                Some("y" | "yes" | "a" | "approve") => {
                    break self.engine.approve(id, subject).await;
                }
                Some("n" | "no" | "r" | "reject") => match line("why? ", stop).await {
                    Some(why) if why.is_empty() => {}
                    Some(why) => break self.engine.reject(id, subject, why).await,
                    None => return Ok(false),
                },
                Some("d" | "diff") => match self.diff_to_approve(plan, &approval).await? {
                    patch if patch.is_empty() => note("nothing has changed yet"),
                    patch => note(String::from_utf8_lossy(&patch).replace("\r\n", "\n")),
                },
                Some("l" | "later" | "q") | None => return Ok(false),
                Some(_) => {}
            }
        };
        match answered {
            Err(refusal) if refusal.kind() == ErrorKind::Plan => {
                note(format!("it was answered elsewhere: {refusal}"));
                Ok(true)
            }
            answered => answered.map(|_| true),
        }
    }

    async fn diff_to_approve(&self, plan: &Plan, approval: &Approval) -> Result<Vec<u8>> {
        if approval.point == ApprovalPoint::Tests {
            return self.engine.diff_of_tests(plan).await;
        }
        self.engine.diff(plan, approval.step.as_ref().map(|key| key.as_str())).await
    }
}

/// What is typed at `prompt`, unless the input ends or `stop` fires first.
async fn line(prompt: &str, stop: &CancellationToken) -> Option<String> {
    _ = write!(stderr(), "{prompt}");
    let (typed, read) = oneshot::channel();
    // A thread of its own, since the runtime would wait for a blocked read before it let the process end.
    std::thread::spawn(|| typed.send(stdin().lines().next()));
    Some(stop.run_until_cancelled(read).await?.ok()??.ok()?.trim().to_owned())
}
