//! Live progress on stderr: a line for each event, and on a terminal a spinner for each running step.

use std::time::{Duration, SystemTime};

use super::spinners::{Activity, Spinners};
use crate::{
    Event, Phase, Plan, PlanId, Recorded, State, StepKey, StepMove, StepState, Timestamp,
    app::{
        live::PlanLogs,
        terminal::STRATEGIST_STEP,
        text::excerpt,
        view::{History, PhaseWork, narrate, phase_work},
    },
};

#[derive(Default)]
pub(super) struct Progress {
    plan: Option<Plan>,
    logs: Option<PlanLogs>,
    spinners: Spinners,
    /// The work outside any step that a spinner is shown for.
    phase_work: Option<PhaseWork>,
}

impl Progress {
    pub(super) fn follow(&mut self, plan: Plan, logs: Option<PlanLogs>) {
        self.plan = Some(plan);
        self.logs = logs;
    }

    pub(super) fn clear(&mut self) {
        self.spinners.clear();
        self.phase_work = None;
    }

    pub(super) fn show_activity(&self, key: &StepKey, activity: &str) {
        let who = if key.as_str().is_empty() { "review".to_owned() } else { format!("step {key}") };
        self.spinners.show_text(&Activity::Step(key.clone()), &who, activity);
    }

    /// Starts a spinner for all that the plan is doing already.
    pub(super) fn show_running(&mut self, history: &History) {
        let Some(plan) = self.plan.clone() else { return };
        for (step, _) in plan.steps().filter(|(_, step)| step.state == StepState::Running) {
            let started = history.attempts(step).last().map(|attempt| attempt.started);
            let elapsed =
                started.and_then(|at| Timestamp::now().duration_since(at).try_into().ok());
            let text = format!("step {} is running: {}", step.key, excerpt(&step.title));
            self.start_step(&step.key, &text, elapsed.unwrap_or_default());
        }
        self.show_phase_work(SystemTime::UNIX_EPOCH);
    }

    pub(super) fn show_event(&mut self, id: PlanId, entry: &Recorded) {
        let Some(plan) = &mut self.plan else { return };
        // The engine also tells of the plan's children.
        if id != plan.id() || entry.seq != plan.version() + 1 {
            return;
        }
        plan.apply(&entry.event);
        if plan.state() != State::Processing {
            self.spinners.clear();
        }
        let text = narrate(plan, entry);
        match &entry.event {
            Event::Step(key, StepMove::Started) => self.start_step(key, &text, Duration::ZERO),
            Event::Step(key, StepMove::Submitted(_)) => {
                self.spinners.start(Activity::Step(key.clone()), &text, Duration::ZERO);
            }
            Event::Step(_, StepMove::Rechecking | StepMove::Checkpointed(_)) => {}
            Event::Step(key, _) => self.spinners.finish(&Activity::Step(key.clone()), &text),
            Event::Corrected(correction, _) if correction.is_live => self.spinners.print(&text),
            Event::Judged(..)
            | Event::Preflighted(_)
            | Event::Deferred(_)
            | Event::Retargeted(_)
            | Event::Rebased(_)
            | Event::Intended
            | Event::Pushing(_)
            | Event::Reviewed(..)
            | Event::Paused
            | Event::Signalled(_)
            | Event::UndoBegan(_)
            | Event::Undo(..) => self.spinners.print(&text),
            _ => {}
        }
        if !matches!(entry.event, Event::Step(..)) || self.phase_work.is_some() {
            self.show_phase_work(SystemTime::UNIX_EPOCH + entry.at.as_duration().unsigned_abs());
        }
    }

    fn start_step(&mut self, key: &StepKey, text: &str, elapsed: Duration) {
        self.spinners.start(Activity::Step(key.clone()), text, elapsed);
        let Some(plan) = &self.plan else { return };
        let Some(logs) = &self.logs else { return };
        if let Some((step, progress)) = plan.tree().get(key.as_str()).zip(plan.step(key.as_str())) {
            let log = logs.of_step(step, progress.attempts);
            self.spinners.show_log(&Activity::Step(key.clone()), format!("step {key}"), log);
        }
    }

    /// Keeps one spinner for whatever the plan does outside its steps, which it began at the time `since`.
    fn show_phase_work(&mut self, since: SystemTime) {
        let Some(plan) = &self.plan else { return };
        let work = phase_work(plan);
        if work == self.phase_work {
            return;
        }
        if let Some(ended) = std::mem::replace(&mut self.phase_work, work) {
            self.spinners.remove(&activity_of(ended));
        }
        let Some(work) = work else { return };
        // Apply is over in a moment, unless another plan has its turn.
        if plan.phase() == Phase::Apply && self.spinners.are_hidden() {
            return;
        }
        self.spinners.start(activity_of(work), &work.in_words(plan), Duration::ZERO);
        if matches!(work, PhaseWork::Preflight | PhaseWork::Gate)
            && let Some(logs) = &self.logs
        {
            self.spinners.show_log(&Activity::Gate, "testing".to_owned(), logs.of_tests(since));
        }
    }
}

fn activity_of(work: PhaseWork) -> Activity {
    match work {
        PhaseWork::Strategist => Activity::Step(STRATEGIST_STEP.into()),
        PhaseWork::Preflight | PhaseWork::Gate => Activity::Gate,
        // The review of the whole change runs as a step with an empty key.
        PhaseWork::Review => Activity::Step("".into()),
        PhaseWork::Apply => Activity::Apply,
    }
}
