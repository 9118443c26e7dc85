//! Live progress on stderr: a line for each event, and on a terminal a spinner for each running step.

use std::{collections::HashMap, time::Duration};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    Event, Phase, Plan, PlanId, Recorded, StepKey, StepMove,
    app::{
        notes::note,
        terminal::STRATEGIST_STEP,
        text::{excerpt, printable},
        view::narrate,
    },
};

#[derive(Default)]
pub(super) struct Progress {
    plan: Option<Plan>,
    spinners: Spinners,
}

/// What a spinner stands for.
#[derive(PartialEq, Eq, Hash)]
enum Activity {
    Step(StepKey),
    Gate,
}

impl Activity {
    /// The review of the whole change runs as a step with an empty key.
    fn review() -> Self {
        Self::Step("".into())
    }

    fn strategist() -> Self {
        Self::Step(STRATEGIST_STEP.into())
    }
}

#[derive(Default)]
struct Spinners {
    area: MultiProgress,
    running: HashMap<Activity, ProgressBar>,
}

impl Progress {
    pub(super) fn follow(&mut self, plan: Plan) {
        self.plan = Some(plan);
    }

    pub(super) fn clear(&mut self) {
        self.spinners.running.clear();
    }

    pub(super) fn show_activity(&self, key: &StepKey, activity: &str) {
        if let Some(spinner) = self.spinners.running.get(&Activity::Step(key.clone())) {
            let who =
                if key.as_str().is_empty() { "review".to_owned() } else { format!("step {key}") };
            spinner.set_message(printable(&format!("{who}: {}", excerpt(activity))));
        }
    }

    pub(super) fn show_event(&mut self, id: PlanId, entry: &Recorded) {
        let Self { plan: Some(plan), spinners } = self else { return };
        // The engine also tells of the plan's children.
        if id != plan.id() || entry.seq != plan.version() + 1 {
            return;
        }
        plan.apply(&entry.event);
        match &entry.event {
            Event::Step(key, StepMove::Started | StepMove::Submitted(_)) => {
                spinners.start(Activity::Step(key.clone()), &narrate(plan, entry));
            }
            Event::Assembled(_) | Event::Started(Phase::Execute)
                if plan.is_gated() && plan.head().is_some() && plan.verdict().is_none() =>
            {
                let command = plan.settings().test.as_ref().map_or("", |test| &test.command);
                spinners.start(Activity::Gate, &format!("testing: {}", excerpt(command)));
            }
            Event::Started(Phase::Execute) if plan.needs_preflight() => {
                spinners.start(Activity::Gate, "trying the tests on the base");
            }
            Event::Started(Phase::Strategize) if plan.spec().strategist.is_some() => {
                spinners.start(Activity::strategist(), "asking the strategist");
            }
            Event::Decided(_) => _ = spinners.running.remove(&Activity::strategist()),
            Event::Step(_, StepMove::Rechecking | StepMove::Checkpointed(_)) => {}
            Event::Step(key, _) => {
                spinners.finish(&Activity::Step(key.clone()), &narrate(plan, entry));
            }
            Event::Judged(..)
            | Event::Preflighted(_)
            | Event::Deferred(_)
            | Event::Retargeted(_)
            | Event::Intended => spinners.finish(&Activity::Gate, &narrate(plan, entry)),
            Event::Reviewed(..) => spinners.finish(&Activity::review(), &narrate(plan, entry)),
            Event::Signalled(_) | Event::UndoBegan(_) | Event::Undo(..) => {
                spinners.area.suspend(|| note(narrate(plan, entry)));
            }
            _ => {}
        }
        let may_begin_review = matches!(
            entry.event,
            Event::Assembled(_) | Event::Judged(..) | Event::Started(Phase::Execute)
        );
        if may_begin_review && plan.needs_review() {
            spinners.running.remove(&Activity::Gate);
            spinners.start(Activity::review(), "reviewing the whole change");
        }
    }
}

impl Spinners {
    /// Where stderr is no terminal, this prints `text` as a plain line.
    fn start(&mut self, activity: Activity, text: &str) {
        if self.area.is_hidden() {
            return note(text);
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}");
        let spinner = ProgressBar::new_spinner()
            .with_style(style.unwrap_or(ProgressStyle::default_spinner()))
            .with_message(printable(text))
            .with_finish(ProgressFinish::AndClear);
        let spinner = self.area.add(spinner);
        spinner.enable_steady_tick(Duration::from_millis(120));
        self.running.insert(activity, spinner);
    }

    /// Removes the activity's spinner, and prints `text` for good.
    fn finish(&mut self, activity: &Activity, text: &str) {
        self.running.remove(activity);
        self.area.suspend(|| note(text));
    }
}
