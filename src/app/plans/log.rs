//! What has happened to a plan, or to one step with what it printed.

use serde::Serialize;

use crate::{
    Event, Plan, PlanId, Recorded, Result, StepMove,
    agent::readable,
    app::{
        App,
        view::{History, StepHistory, narrate, replay_each},
    },
};

/// How an agent's output is shown.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LogForm {
    Readable,
    /// As the agent printed it, with its events in JSON.
    Raw,
}

pub(crate) struct PlanLog {
    pub id: PlanId,
    pub events: Vec<LoggedEvent>,
    /// Empty unless one step was asked about.
    pub attempts: Vec<AttemptOutput>,
}

pub(crate) struct LoggedEvent {
    pub entry: Recorded,
    /// The event in words.
    pub text: String,
}

impl LoggedEvent {
    fn new(plan: &Plan, entry: &Recorded) -> Self {
        Self { entry: entry.clone(), text: narrate(plan, entry) }
    }

    pub(crate) fn line(&self) -> String {
        format!("{:.0}  {}", self.entry.at, self.text)
    }
}

#[derive(Serialize)]
pub(crate) struct AttemptOutput {
    pub number: u32,
    pub output: String,
    /// The output, with an agent's events put into words.
    pub transcript: String,
}

impl App {
    /// The plan's events, or those of the step `key` with its output.
    pub(crate) async fn log(&self, id: PlanId, key: Option<&str>) -> Result<PlanLog> {
        let log = self.engine.log(id).await?;
        let (plan, history) = History::of(id, &log)?;
        let step = key.map(|key| self.find_step(&plan, &history, key)).transpose()?;
        let mut events = Vec::new();
        replay_each(id, &log, |plan, entry| {
            if is_about(step.as_ref(), plan, entry) {
                events.push(LoggedEvent::new(plan, entry));
            }
        })?;
        let mut attempts = Vec::new();
        if let Some(step) = &step {
            for attempt in &step.attempts {
                let number = attempt.number;
                let output = self.output_of(id, step, number, LogForm::Raw);
                let transcript = self.output_of(id, step, number, LogForm::Readable);
                attempts.push(AttemptOutput { number, output, transcript });
            }
        }
        Ok(PlanLog { id, events, attempts })
    }

    /// Passes the same to `show` a line at a time, for as long as somebody drives the plan.
    pub(crate) async fn follow_log(
        &self,
        id: PlanId,
        key: Option<&str>,
        form: LogForm,
        show: impl FnMut(&str),
    ) -> Result<()> {
        let log = self.engine.log(id).await?;
        let (plan, history) = History::of(id, &log)?;
        let step = key.map(|key| self.find_step(&plan, &history, key)).transpose()?;
        let mut follower = Follower { app: self, id, step, form, show, attempt: 0, shown_bytes: 0 };
        replay_each(id, &log, |plan, entry| follower.show_event(plan, entry))?;
        self.follow(plan, |plan, entry| match entry {
            Some(entry) => follower.show_event(plan, entry),
            None => follower.show_output(LastLine::HoldBack),
        })
        .await
    }

    fn output_of(&self, id: PlanId, step: &StepHistory, attempt: u32, form: LogForm) -> String {
        let (_prompt, output) = self.engine.transcript(id, step.decision.lineage(), attempt);
        let is_an_agents = step.decision.needs_agent();
        if form == LogForm::Readable && is_an_agents { readable(&output) } else { output }
    }
}

/// How much of a log has been shown.
struct Follower<'a, F> {
    app: &'a App,
    id: PlanId,
    step: Option<StepHistory>,
    form: LogForm,
    show: F,
    /// The attempt whose output is being shown.
    attempt: u32,
    shown_bytes: usize,
}

/// What to do with a last line of output that has no line break yet.
enum LastLine {
    Show,
    HoldBack,
}

impl<F: FnMut(&str)> Follower<'_, F> {
    fn show_event(&mut self, plan: &Plan, entry: &Recorded) {
        if !is_about(self.step.as_ref(), plan, entry) {
            return;
        }
        self.show_output(LastLine::Show);
        (self.show)(&LoggedEvent::new(plan, entry).line());
        if let Event::Step(key, StepMove::Started) = &entry.event {
            self.attempt = plan.step(key.as_str()).map_or(0, |step| step.attempts);
            self.shown_bytes = 0;
        }
    }

    fn show_output(&mut self, last_line: LastLine) {
        let Some(step) = &self.step else { return };
        let output = self.app.output_of(self.id, step, self.attempt, self.form);
        let end = match last_line {
            LastLine::Show => output.len(),
            LastLine::HoldBack => output.rfind('\n').map_or(0, |at| at + 1),
        };
        for line in output.get(self.shown_bytes..end).unwrap_or_default().lines() {
            (self.show)(line);
        }
        self.shown_bytes = self.shown_bytes.max(end);
    }
}

/// Whether `entry`, which leaves the plan as `plan`, is about `step`. With no step, every entry is.
fn is_about(step: Option<&StepHistory>, plan: &Plan, entry: &Recorded) -> bool {
    let Some(step) = step else { return true };
    let subject = entry.event.step().and_then(|key| plan.tree().get(key.as_str()));
    subject.is_some_and(|subject| subject.lineage() == step.decision.lineage())
}
