//! A plan, put into words.

mod added;
mod attempts;
mod diffstat;
mod explain;
mod findings;
mod forecast;
mod history;
mod mermaid;
mod narrate;
mod overview;
mod progress;
mod report;
mod tree;
mod undo;

pub(crate) use self::{
    added::{added_by, indent, named_dependencies},
    attempts::{closing_message, last_summary},
    diffstat::{Diffstat, Diffstats},
    explain::explanation,
    findings::{all_findings, review_standing},
    forecast::{forecast_lines, impact_lines, last_time},
    history::{AttemptRecord, History, StepHistory, replay_each, spent, totals},
    mermaid::mermaid,
    narrate::narrate,
    overview::{
        checks, first_wait, headline, last_lines, standing, step_table, summary, tests,
        touched_tests,
    },
    progress::{awaited, is_waiting, remark, shown_state},
    report::ReportWriter,
    tree::decision_tree,
    undo::{reversed, undo_progress, undo_reason},
};
