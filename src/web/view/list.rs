//! The list of plans.

use maud::html;

use super::{
    frame::{Page, address, badge, link},
    text::line,
};
use crate::app::plans::ListedPlan;

/// `run` is the command that makes a plan.
pub(in crate::web) fn plans(rows: &[ListedPlan], has_older: bool, run: &str) -> Page {
    let body = html! {
        h1 { "Plans" }
        @if rows.is_empty() {
            p { "There are no plans yet. Start one with " code { (run) } "." }
        } @else {
            table.card #plans {
                thead { tr { @for name in ["Plan", "State", "Phase", "Created (UTC)", "Id"] { th { (name) } } } }
                tbody {
                    @for ListedPlan { row, wakes_at, standing, reason, .. } in rows {
                        tr id=(row.id) {
                            td {
                                a href=(address(row.id, None)) { (line(&row.title)) }
                                @if let Some(reason) = reason { p.quiet.reason { (line(reason)) } }
                            }
                            td {
                                (badge(standing))
                                @if let Some(due) = wakes_at { span.quiet { " wakes at " (due.strftime("%Y-%m-%d %H:%M")) } }
                            }
                            td { (row.standing.phase) }
                            td { (row.created_at.strftime("%Y-%m-%d %H:%M")) }
                            td { code { (row.id.short()) } }
                        }
                    }
                }
            }
        }
        @if has_older {
            @if let Some(last) = rows.last() {
                p { a href={ (link("")) "?before=" (last.row.id) } { "Older plans" } }
            }
        }
    };
    Page::live("Plans", body)
}
