//! The steps in plan order, a row each: its edges, its state, and its attempts in time.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    iter::successors,
};

use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    frame::{address, badge},
    rails::Rails,
    text::{line, url_encoded},
    timeline::{Bar, Timeline, bars},
};
use crate::{
    Plan, StepProgress, StepState, StrategyDecision,
    app::{
        plans::PlanStatus,
        text::listed,
        view::{History, indent, named_dependencies, remark, shown_state, spent},
    },
};

/// A longer plan is shown in parts.
const ROWS_AT_ONCE: usize = 1000;

struct Row<'a> {
    step: &'a StrategyDecision,
    progress: &'a StepProgress,
    state: StepState,
    bars: Vec<Bar<'a>>,
}

pub(in crate::web) fn graph(
    status: &PlanStatus,
    history: &History,
    selected: Option<&str>,
    filter: &str,
    now: Timestamp,
) -> Markup {
    let plan = &status.plan;
    let mut all = Vec::from_iter(plan.tree().plan_order().filter_map(|step| {
        let progress = plan.step(step.key.as_str())?;
        let state = shown_state(plan, progress, status.interrupted);
        let bars = bars(history.attempts(step), state == StepState::Running, now);
        Some(Row { step, progress, state, bars })
    }));
    let tally = tally(plan, &all);
    let has_steps = !all.is_empty();
    let wanted = filter.trim().to_lowercase();
    all.retain(|row| {
        format!("{} {} {}", row.step.key, row.step.title, row.state)
            .to_lowercase()
            .contains(&wanted)
    });
    let is_selected = |row: &Row| selected == Some(row.step.key.as_str());
    let entry = all.iter().position(is_selected).unwrap_or(0);
    let first = entry - entry % ROWS_AT_ONCE;
    let rows = &all[first..all.len().min(first + ROWS_AT_ONCE)];
    let needs = Vec::from_iter(rows.iter().map(|row| named_dependencies(plan.tree(), row.step)));
    let rails = Rails::lay(&row_numbers(rows, &needs));
    let timeline = Timeline::of(rows.iter().flat_map(|row| &row.bars));
    let link = |key: &str, text: &str| html! { a href=(address(plan.id(), Some(key))) data-select { (line(text)) } };
    html! {
        div.caption {
            h2 { "Steps" }
            (tally)
            span.axis.quiet { "Timeline: " (spent((timeline.length, None))) " of work" }
        }
        form #filter method="get" action=(address(plan.id(), None)) role="search" {
            input type="search" name="filter" value=(filter) aria-label="Filter the steps" placeholder="Filter by key, title or state";
        }
        ol #graph {
            @for (number, (row, needs)) in rows.iter().zip(&needs).enumerate() {
                @let key = row.step.key.as_str();
                li id={ "step-" (url_encoded(key)) } {
                    // The list is one stop for Tab. The script moves within it by the arrow keys.
                    a class=(row.state) href=(address(plan.id(), Some(key))) data-select
                        tabindex=(if first + number == entry { 0 } else { -1 })
                        aria-current=[is_selected(row).then_some("step")]
                    {
                        (rails.draw(number))
                        span.name title=(tooltip(row.step, needs)) {
                            @for _ in 0..indent(plan.tree(), row.step) { span.added-step {} }
                            b { (line(key)) } " " (line(&row.step.title))
                            @if let Some(remark) = remark(plan, row.step, row.progress) { span.quiet { " · " (line(&remark)) } }
                        }
                        @if row.bars.len() > 1 { span.quiet { "×" (row.bars.len()) } }
                        (badge(row.state))
                        (timeline.draw(&row.bars))
                    }
                }
            }
        }
        div #footnotes .quiet {
            @if !has_steps { p { "No steps are decided yet." } }
            @else if all.is_empty() { p { "No step matches the filter." } }
            @if !rails.is_complete { p { "Some edges are not drawn. A step's tooltip names what it waits for." } }
            @if let Some(row) = all[..first].last() { p { (link(row.step.key.as_str(), "Earlier steps")) } }
            @if let Some(row) = all.get(first + ROWS_AT_ONCE) { p { (link(row.step.key.as_str(), "Later steps")) } }
            @for (name, step) in history.dropped(plan) {
                p { "Dropped from the plan: " (link(&name, &step.decision.title)) }
            }
        }
    }
}

/// How many steps are in each state, with a link to the first, so that one failure among 500 is easy to find.
fn tally(plan: &Plan, rows: &[Row]) -> Markup {
    use StepState::*;
    html! {
        @for state in [Failed, Blocked, Running, Waiting, Pending, Done, Undone, Skipped] {
            @let mut found = rows.iter().filter(|row| row.state == state);
            @if let Some(first) = found.next() {
                a id={ "first-" (state) } class={ "badge " (state) } data-select
                    href=(address(plan.id(), Some(first.step.key.as_str())))
                { (1 + found.count()) " " (state) }
            }
        }
    }
}

/// For each row, the rows that it waits for: those of its `needs`, and those that they have added.
fn row_numbers(rows: &[Row], needs: &[Vec<&StrategyDecision>]) -> Vec<Vec<usize>> {
    let numbers: HashMap<_, _> = rows.iter().map(|row| &row.step.key).zip(0..).collect();
    let adders = Vec::from_iter(rows.iter().map(|row| numbers.get(row.step.added_by()?).copied()));
    let sources_of = |(row, needs): (usize, &Vec<&StrategyDecision>)| {
        let named = needs.iter().filter_map(|step| numbers.get(&step.key).copied());
        let mut sources = BTreeSet::from_iter(named);
        // A step does not wait for what its own adders have added.
        let own_adders: HashSet<usize> = successors(adders[row], |adder| adders[*adder]).collect();
        for (earlier, adder) in adders[..row].iter().enumerate() {
            if adder.is_some_and(|adder| sources.contains(&adder) && !own_adders.contains(&adder)) {
                sources.insert(earlier);
            }
        }
        Vec::from_iter(sources)
    };
    needs.iter().enumerate().map(sources_of).collect()
}

fn tooltip(step: &StrategyDecision, needs: &[&StrategyDecision]) -> String {
    let keys = Vec::from_iter(needs.iter().map(|step| &step.key));
    let after = if keys.is_empty() { "nothing".to_owned() } else { line(&listed(&keys)) };
    format!("{}\nWaits for {after}", line(&step.title))
}
