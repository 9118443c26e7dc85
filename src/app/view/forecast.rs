//! What a correction did, or would do.

use super::{
    History,
    history::{AttemptRecord, spent, totals},
};
use crate::{
    Impact, Plan, StepKey,
    plan::text::{excerpt, listed},
};

/// What a correction did, as lines of a summary.
pub(crate) fn impact_lines(impact: &Impact) -> Vec<String> {
    let lists = [
        ("re-run", &impact.rerun),
        ("replayed", &impact.replayed),
        ("kept", &impact.kept),
        ("dropped", &impact.dropped),
    ];
    let lists = lists.into_iter().filter(|(_, keys)| !keys.is_empty());
    lists.map(|(name, keys)| format!("  {name}: {}", listed(keys))).collect()
}

/// The last attempt that the step `key` made, of those that ended.
pub(crate) fn last_time<'a>(
    plan: &Plan,
    history: &'a History,
    key: &StepKey,
) -> Option<&'a AttemptRecord> {
    history.attempts(plan.tree().get(key.as_str())?).iter().rfind(|attempt| attempt.end.is_some())
}

/// What may become of the plan's repairs, which cannot be known ahead, and what they cost last time.
pub(crate) fn repairs_outlook(
    corrected: &Plan,
    impact: &Impact,
    history: &History,
) -> Option<String> {
    let is_repair = |key: &&StepKey| corrected.droppable_repair(key).is_some();
    let replayed = Vec::from_iter(impact.replayed.iter().filter(is_repair));
    if replayed.is_empty() && impact.dropped.is_empty() {
        return None;
    }
    let mut text = String::new();
    if !replayed.is_empty() {
        text += &format!(
            "A repair ({}) drops out if it conflicts or is not needed. ",
            listed(&replayed)
        );
    }
    let all = replayed.into_iter().chain(&impact.dropped);
    let cost = spent(totals(all.filter_map(|key| last_time(corrected, history, key))));
    Some(text + &format!("New repairs may be needed; last time they took {cost}."))
}

/// What a correction that leaves the plan as `corrected` would do, and what that cost last time.
pub(crate) fn forecast_lines(corrected: &Plan, impact: &Impact, history: &History) -> Vec<String> {
    let last = |key| last_time(corrected, history, key);
    let mut lines = vec!["This correction would run:".to_owned()];
    lines.extend(impact.rerun.iter().map(|key| {
        let title = corrected.tree().get(key.as_str()).map(|step| excerpt(&step.title));
        let cost = last(key)
            .map_or("not run before".to_owned(), |it| format!("last time {}", spent(totals([it]))));
        format!("  {key} {} ({cost})", title.unwrap_or_default())
    }));
    lines.push(match impact.rerun.len() {
        0 => "  nothing".to_owned(),
        _ => {
            format!("  in all, last time: {}", spent(totals(impact.rerun.iter().filter_map(last))))
        }
    });
    let rest = impact_lines(&Impact { rerun: Vec::new(), ..impact.clone() });
    if !rest.is_empty() {
        lines.push("With no agent or command, these would be:".to_owned());
    }
    lines.extend(rest);
    lines.extend(repairs_outlook(corrected, impact, history));
    lines.push(
        "That assumes that each re-run differs and each replay is clean. Nothing was changed."
            .to_owned(),
    );
    lines
}
