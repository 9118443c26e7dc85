//! Live progress on stderr: a line for each event, and on a terminal one for each running step.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    actor::STRATEGIST_STEP,
    app::{console::note, view::narrate},
    engine::service::Listener,
    lifecycle::{Event, Phase, Plan, Recorded, StepMove},
    plan::{
        id::{PlanId, StepKey},
        text::{excerpt, printable},
    },
};

#[derive(Clone)]
pub(super) struct Progress(Arc<Mutex<Screen>>);

struct Screen {
    plan: Option<Plan>,
    live: MultiProgress,
    /// The live line of each running step, and under `None` the gate's.
    lines: HashMap<Option<StepKey>, ProgressBar>,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Screen {
            plan: None,
            live: MultiProgress::new(),
            lines: HashMap::new(),
        })))
    }

    /// Shows whatever happens to `plan` from here on.
    pub(super) fn follow(&self, plan: Plan) {
        self.screen().plan = Some(plan);
    }

    /// Shows what a step is doing in its live line.
    pub(super) fn watcher(&self) -> impl Fn(PlanId, &StepKey, &str) + use<> {
        let progress = self.clone();
        move |_, key, activity| {
            if let Some(line) = progress.screen().lines.get(&Some(key.clone())) {
                line.set_message(printable(&format!("step {key}: {}", excerpt(activity))));
            }
        }
    }

    pub(super) fn clear(&self) {
        self.screen().lines.clear();
    }

    fn screen(&self) -> MutexGuard<'_, Screen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listener for Progress {
    fn hear(&self, _: PlanId, entry: &Recorded) {
        let Screen { plan, live, lines } = &mut *self.screen();
        let Some(plan) = plan.as_mut().filter(|plan| plan.version() + 1 == entry.seq) else {
            return;
        };
        plan.apply(&entry.event);
        let mut show = |key: Option<&StepKey>, text: String| {
            if live.is_hidden() {
                return note(text);
            }
            let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}");
            let line = ProgressBar::new_spinner()
                .with_style(style.unwrap_or(ProgressStyle::default_spinner()));
            let line =
                live.add(line.with_message(printable(&text)).with_finish(ProgressFinish::AndClear));
            line.enable_steady_tick(Duration::from_millis(120));
            lines.insert(key.cloned(), line);
        };
        match &entry.event {
            Event::Step(key, StepMove::Started) => show(Some(key), narrate(plan, entry)),
            Event::Assembled(_) | Event::Started(Phase::Execute)
                if plan.is_gated() && plan.head().is_some() =>
            {
                let command = plan.settings().test.as_ref().map_or("", |test| &test.command);
                show(None, format!("testing: {}", excerpt(command)));
            }
            Event::Started(Phase::Execute) if plan.needs_preflight() => {
                show(None, "trying the tests on the base".to_owned())
            }
            Event::Started(Phase::Strategize) if plan.spec().strategist.is_some() => {
                show(Some(&STRATEGIST_STEP.into()), "asking the strategist".to_owned())
            }
            Event::Decided(_) => _ = lines.remove(&Some(STRATEGIST_STEP.into())),
            Event::Step(_, StepMove::Reviewing) => {}
            event @ (Event::Step(..)
            | Event::Judged(..)
            | Event::Preflighted(_)
            | Event::Deferred(_)
            | Event::Retargeted(_)
            | Event::Intended) => {
                lines.remove(&if let Event::Step(key, _) = event {
                    Some(key.clone())
                } else {
                    None
                });
                live.suspend(|| note(narrate(plan, entry)));
            }
            _ => {}
        }
    }
}
