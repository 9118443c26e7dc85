//! A plan, put into words.

mod added;
mod attempts;
mod attention;
mod explain;
mod findings;
mod forecast;
mod history;
mod mermaid;
mod narrate;
mod overview;
mod patch;
mod phase_work;
mod progress;
mod report;
mod tree;
mod undo;

pub(crate) use self::{
    added::{added_by, indent, named_dependencies},
    attempts::{closing_message, last_summary, retry_due},
    attention::Attention,
    explain::explanation,
    findings::{all_findings, review_standing},
    forecast::{forecast_lines, impact_lines, last_time, repairs_outlook},
    history::{AttemptRecord, History, StepHistory, replay_each, spent, totals},
    mermaid::mermaid,
    narrate::narrate,
    overview::{
        checks, first_wait, headline, last_lines, standing, step_table, summary, target_line,
        tests, touched_tests,
    },
    patch::{Diffstat, Diffstats, FilePatch, files_of, stat_lines},
    phase_work::{PhaseWork, phase_work},
    progress::{awaited, is_waiting, remark, shown_state},
    report::ReportWriter,
    tree::decision_tree,
    undo::{reversed, undo_progress, undo_reason},
};
