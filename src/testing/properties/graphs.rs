//! Random graphs of steps.

use proptest::{
    bool::weighted,
    collection::{SizeRange, vec},
    option,
    prelude::{Strategy, any},
    sample::Index,
};
use serde_json::json;

use crate::{
    plan::{
        decision::StrategyDecision,
        record::{ApprovalPoint, OnFailure, PlanSpec},
        retry::RetryPolicy,
    },
    testing::{
        script::Script,
        time::{HOUR, SECOND},
    },
};

/// A step, apart from its place in the graph. Each part shrinks towards its absence.
#[derive(Debug)]
struct Shape {
    after: Vec<Index>,
    is_ok: bool,
    condition: Option<(Index, bool)>,
    delay_hours: Option<u32>,
    /// The signal's number, and the hours to the deadline.
    signal: Option<(u32, Option<u32>)>,
    has_undo: bool,
}

/// Graphs of `count` steps, with conditions, timers, signals, deadlines and undo.
///
/// The keys are `s0`, `s1` and so on, and a step waits only for earlier ones. Its input is `{"ok": true}` or
/// `{"ok": false}`, which a [`Script`] outputs and conditions test. The signals are `signal0` and
/// `signal1`, timers and deadlines are 1 to 48 hours, and the undo actor is [`Script::ACTOR`].
pub fn any_steps(count: impl Into<SizeRange>) -> impl Strategy<Value = Vec<StrategyDecision>> {
    vec(any_shape(), count).prop_map(|shapes| shapes.into_iter().enumerate().map(step).collect())
}

/// Plans of 1 to 8 [such steps](any_steps) for [`Script::ACTOR`], with any jobs, retries, approvals and `on_failure`.
pub fn any_plan() -> impl Strategy<Value = PlanSpec> {
    let parts = (any_steps(1..=8), 1..=4usize, 0..=2u32, weighted(0.3), weighted(0.1));
    parts.prop_map(|(steps, jobs, retries, undoes, asks)| {
        let mut spec = PlanSpec::from_steps(Script::ACTOR, steps);
        spec.settings.jobs = jobs;
        spec.settings.retry = RetryPolicy::new(retries, SECOND);
        if undoes {
            spec.settings.on_failure = OnFailure::Undo;
        }
        if asks {
            spec.settings.approve.insert(ApprovalPoint::Strategy);
        }
        spec
    })
}

fn any_shape() -> impl Strategy<Value = Shape> {
    let parts = (
        vec(any::<Index>(), 0..3),
        any::<bool>(),
        option::weighted(0.25, any::<(Index, bool)>()),
        option::weighted(0.2, 1..=48u32),
        option::weighted(0.25, (0..2u32, option::of(1..=48u32))),
        any::<bool>(),
    );
    parts.prop_map(|(after, is_ok, condition, delay_hours, signal, has_undo)| Shape {
        after,
        is_ok,
        condition,
        delay_hours,
        signal,
        has_undo,
    })
}

fn step((number, shape): (usize, Shape)) -> StrategyDecision {
    let mut step = StrategyDecision::new(format!("s{number}"), format!("Step {number}"))
        .with_input(json!({"ok": shape.is_ok}));
    if number > 0 {
        let earlier = |index: &Index| format!("s{}", index.index(number));
        step = step.after(std::collections::BTreeSet::from_iter(shape.after.iter().map(earlier)));
        if let Some((index, value)) = shape.condition {
            step = step.when(earlier(&index), "/ok", value);
        }
    }
    step.delay = shape.delay_hours.map(|hours| hours * HOUR);
    if let Some((signal, deadline_hours)) = shape.signal {
        step = step.awaits(format!("signal{signal}"));
        step.deadline = deadline_hours.map(|hours| hours * HOUR);
    }
    if shape.has_undo { step.undo(Script::ACTOR) } else { step }
}
