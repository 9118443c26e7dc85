//! A plan, put into words.

mod attempts;
mod diffstat;
mod explain;
mod forecast;
mod history;
mod mermaid;
mod narrate;
mod overview;
mod report;

pub(crate) use self::{
    attempts::{closing_message, last_summary},
    diffstat::{Diffstat, Diffstats},
    explain::explanation,
    forecast::{forecast_lines, impact_lines, last_time},
    history::{AttemptRecord, History, StepHistory, replay_each, spent, totals},
    mermaid::mermaid,
    narrate::narrate,
    overview::{
        checks, decision_tree, headline, last_lines, shown_state, standing, step_table, summary,
        tests, touched_tests,
    },
    report::ReportWriter,
};
