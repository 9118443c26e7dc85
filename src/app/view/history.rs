//! What has become of each step, which is read from the log and stored nowhere else.

use std::{collections::HashMap, sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{attempts::closing_message, narrate};
use crate::{
    Approval, Changeset, Event, Plan, PlanId, Recorded, Result, Review, StepKey, StepMove,
    StepProgress, StepResult, StrategyDecision, Usage,
};

/// Folds `log`, and shows `visit` each entry with the plan as that entry leaves it.
pub(crate) fn replay_each<'a>(
    id: PlanId,
    log: &'a [Recorded],
    mut visit: impl FnMut(&Plan, &'a Recorded),
) -> Result<Plan> {
    let mut plan = Plan::replay(id, log.first().map(|entry| &entry.event))?;
    for entry in log {
        if entry.seq > plan.version() {
            plan.apply(&entry.event);
        }
        visit(&plan, entry);
    }
    Ok(plan)
}

/// The steps that anything has happened to, by lineage. Those that have dropped out are here too.
#[derive(Default)]
pub(crate) struct History {
    steps: HashMap<StepKey, StepHistory>,
    /// Each approval that was given, with what has changed the work since, in words.
    approvals: Vec<(Approval, Option<String>)>,
}

#[derive(Clone)]
pub(crate) struct StepHistory {
    /// The step, as it last stood.
    pub(crate) decision: StrategyDecision,
    pub(crate) attempts: Vec<AttemptRecord>,
    /// Whatever else happened to it, in words: corrections, approvals, replays and conflicts.
    pub(crate) notes: Vec<Note>,
}

#[derive(Clone)]
pub(crate) struct Note {
    /// How many of its attempts had started by then.
    pub(crate) after: usize,
    pub(crate) at: Timestamp,
    pub(crate) text: String,
}

/// One attempt of a step.
#[derive(Clone)]
pub(crate) struct AttemptRecord {
    pub(crate) number: u32,
    /// The step as it stood then, which a correction may have superseded since.
    pub(crate) decision: StrategyDecision,
    /// Who carried it out, if an agent did.
    pub(crate) agent: Option<String>,
    pub(crate) started: Timestamp,
    /// Its work, if that went to the reviewer.
    submitted: Option<Arc<StepResult>>,
    /// When it ended and how, unless it is running or was cut short.
    pub(crate) end: Option<(Timestamp, StepMove)>,
}

impl History {
    /// The plan that `log` leaves, and its history.
    pub(crate) fn of(id: PlanId, log: &[Recorded]) -> Result<(Plan, Self)> {
        let mut history = Self::default();
        let plan = replay_each(id, log, |plan, entry| history.record(plan, entry))?;
        Ok((plan, history))
    }

    fn record(&mut self, plan: &Plan, entry: &Recorded) {
        self.track_approvals(plan, entry);
        let key = entry.event.step().map(StepKey::as_str);
        let Some((decision, progress)) =
            key.and_then(|key| plan.tree().get(key).zip(plan.step(key)))
        else {
            return;
        };
        let step = self
            .steps
            .entry(decision.lineage().clone())
            .or_insert_with(|| StepHistory::new(decision));
        step.decision.clone_from(decision);
        // Neither a review nor its end is an attempt.
        let open = step
            .attempts
            .last_mut()
            .filter(|it| it.end.is_none() && it.number >= progress.attempts);
        match (&entry.event, open) {
            (Event::Step(_, StepMove::Started), _) => step.attempts.push(AttemptRecord {
                number: progress.attempts,
                decision: decision.clone(),
                agent: progress.agent.clone(),
                started: entry.at,
                submitted: None,
                end: None,
            }),
            (Event::Step(_, StepMove::Submitted(result)), Some(open)) => {
                open.submitted = Some(Arc::clone(result));
            }
            (
                Event::Step(_, end @ (StepMove::Finished(_) | StepMove::Failed { .. })),
                Some(open),
            ) => {
                open.end = Some((entry.at, end.clone()));
            }
            // The attempt is over, though the step goes on until its child ends.
            (Event::Step(_, end @ StepMove::Delegated { .. }), Some(open)) => {
                open.end = Some((entry.at, end.clone()));
            }
            (Event::Step(_, end @ StepMove::Stopped(_)), Some(open)) => {
                open.end = Some((entry.at, end.clone()));
            }
            (Event::Step(_, end @ StepMove::Interrupted), open) => {
                if let Some(open) = open {
                    open.end = Some((entry.at, end.clone()));
                }
            }
            (Event::Step(_, StepMove::Withdrawn), _) => {
                step.attempts.pop_if(|it| it.number > progress.attempts);
            }
            (Event::Step(_, StepMove::Rechecking), _) => {}
            _ => {
                let after = step.attempts.len();
                let text = narrate(plan, entry);
                step.notes.push(Note { after, at: entry.at, text });
            }
        }
    }

    fn track_approvals(&mut self, plan: &Plan, entry: &Recorded) {
        match &entry.event {
            Event::Approved(approval) => self.approvals.push((approval.clone(), None)),
            Event::Corrected(..)
            | Event::Retargeted(_)
            | Event::Rebased(_)
            | Event::Configured { .. } => {
                for (_, change) in &mut self.approvals {
                    *change = Some(narrate(plan, entry));
                }
            }
            _ => {}
        }
    }

    /// Why `approval` is needed, if a person has approved the same point before.
    pub(crate) fn why_asked_again(&self, approval: &Approval) -> Option<&str> {
        let is_same_point = |it: &Approval| it.point == approval.point && it.step == approval.step;
        let (_, change) = self.approvals.iter().rfind(|(earlier, _)| is_same_point(earlier))?;
        Some(change.as_deref().unwrap_or("the work has changed"))
    }

    /// The attempts of one of the plan's steps.
    pub(crate) fn attempts(&self, step: &StrategyDecision) -> &[AttemptRecord] {
        self.steps.get(step.lineage()).map_or(&[], |step| &step.attempts)
    }

    /// Whether the log has any event for the step. One that was already ticked in its file has none.
    pub(super) fn has_events(&self, step: &StrategyDecision) -> bool {
        self.steps.contains_key(step.lineage())
    }

    /// The step that has this key, or else the one of that name that has dropped out.
    pub(crate) fn find(&self, plan: &Plan, key: &str) -> Option<StepHistory> {
        let Some(decision) = plan.tree().get(key) else {
            let dropped = self.dropped(plan).into_iter().find(|(name, _)| name == key);
            return dropped.map(|(_, step)| step.clone());
        };
        let known = self.steps.get(decision.lineage()).cloned();
        Some(StepHistory {
            decision: decision.clone(),
            ..known.unwrap_or_else(|| StepHistory::new(decision))
        })
    }

    /// The steps that ran and are no longer in the plan, each by a name that no other has.
    pub(crate) fn dropped(&self, plan: &Plan) -> Vec<(String, &StepHistory)> {
        let current = plan.tree().nodes_by_lineage();
        let gone = self
            .steps
            .iter()
            .filter(|(it, step)| !current.contains_key(*it) && !step.attempts.is_empty());
        let named = gone.map(|(lineage, step)| match plan.step(lineage.as_str()) {
            Some(_) => (format!("{lineage}~0"), step),
            None => (lineage.to_string(), step),
        });
        let mut dropped: Vec<_> = named.collect();
        dropped.sort_by_key(|(name, step)| (step.decision.sequence, name.clone()));
        dropped
    }
}

impl StepHistory {
    fn new(decision: &StrategyDecision) -> Self {
        Self { decision: decision.clone(), attempts: Vec::new(), notes: Vec::new() }
    }

    /// Where it stands, unless it has dropped out.
    pub(crate) fn progress<'a>(&self, plan: &'a Plan) -> Option<&'a StepProgress> {
        let key = self.decision.key.as_str();
        plan.tree()
            .get(key)
            .filter(|now| now.lineage() == self.decision.lineage())
            .and(plan.step(key))
    }

    pub(crate) fn changesets(&self) -> impl Iterator<Item = &Changeset> {
        self.attempts.iter().filter_map(AttemptRecord::changeset)
    }
}

impl AttemptRecord {
    pub(crate) fn how(&self) -> Option<&StepMove> {
        self.end.as_ref().map(|(_, how)| how)
    }

    pub(crate) fn took(&self) -> Option<Duration> {
        Some(self.end.as_ref()?.0.duration_since(self.started).try_into().unwrap_or_default())
    }

    pub(crate) fn usage(&self) -> Option<Usage> {
        let mut usage = self.submitted.as_ref().and_then(|result| result.outcome.usage);
        Usage::add_to(&mut usage, self.how().and_then(StepMove::usage));
        usage
    }

    /// What the reviewer made of it.
    pub(crate) fn review(&self) -> Option<&Review> {
        match self.how()? {
            StepMove::Finished(result) => result.review.as_deref(),
            StepMove::Failed { failure, .. } => failure.review.as_deref(),
            _ => None,
        }
    }

    /// Its actor's closing message.
    pub(crate) fn summary(&self) -> Option<&str> {
        closing_message(self.how()?)
    }

    /// What its agent left for later steps.
    pub(crate) fn notes(&self) -> &[String] {
        match self.how() {
            Some(StepMove::Finished(result)) => &result.outcome.notes,
            _ => &[],
        }
    }

    pub(crate) fn changeset(&self) -> Option<&Changeset> {
        match self.how()? {
            StepMove::Finished(result) => result.changeset.as_ref(),
            StepMove::Failed { failure, .. } => failure.changeset.as_ref(),
            StepMove::Stopped(changeset) => Some(changeset),
            _ => None,
        }
    }

    /// How it ended, in a word, and why if it failed. `is_running` says whether one with no end on
    /// record is still going.
    pub(crate) fn outcome(&self, is_running: bool) -> (&'static str, Option<&str>) {
        match self.how() {
            Some(StepMove::Failed { failure, .. }) => {
                let is_blocked = failure.kind.needs_a_person() || failure.is_reviewers_own();
                let word = match failure.review {
                    _ if is_blocked => "blocked",
                    Some(_) => "returned",
                    None => "failed",
                };
                (word, Some(&failure.message))
            }
            Some(StepMove::Stopped(_) | StepMove::Interrupted) => ("interrupted", None),
            Some(_) => ("done", None),
            None if is_running => ("running", None),
            None => ("interrupted", None),
        }
    }

    /// The same, as one phrase.
    pub(crate) fn ending(&self, is_running: bool) -> String {
        let (word, why) = self.outcome(is_running);
        why.map_or_else(|| word.to_owned(), |why| format!("{word}: {why}"))
    }
}

/// The time and the usage of `attempts`, in all.
pub(crate) fn totals<'a>(
    attempts: impl IntoIterator<Item = &'a AttemptRecord>,
) -> (Duration, Option<Usage>) {
    let mut time = Duration::ZERO;
    let mut usage = None;
    for attempt in attempts {
        time += attempt.took().unwrap_or_default();
        Usage::add_to(&mut usage, attempt.usage());
    }
    (time, usage)
}

/// A time as a person would say it, with any usage after it.
pub(crate) fn spent((time, usage): (Duration, Option<Usage>)) -> String {
    let seconds = time.as_secs();
    let time = match seconds {
        0..60 => format!("{:.1}s", time.as_secs_f64()),
        60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        _ => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
    };
    usage.map_or(time.clone(), |usage| format!("{time}, {usage}"))
}
