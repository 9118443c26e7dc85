//! The list of plans.

use jiff::Timestamp;
use maud::html;

use super::{
    frame::{Page, address, badge},
    text::line,
};
use crate::store::PlanRow;

/// `run` is the command that makes a plan.
pub(in crate::web) fn plans(rows: &[PlanRow], has_older: bool, now: Timestamp, run: &str) -> Page {
    let body = html! {
        h1 { "Plans" }
        @if rows.is_empty() {
            p { "There are no plans yet. Start one with " code { (run) } "." }
        } @else {
            table.card {
                thead { tr { @for name in ["Plan", "State", "Phase", "Created (UTC)", "Id"] { th { (name) } } } }
                tbody {
                    @for row in rows {
                        tr id=(row.id) {
                            td { a href=(address(row.id, None)) { (line(&row.title)) } }
                            td {
                                @if row.is_interrupted(now) { (badge("interrupted")) }
                                @else { (badge(row.standing.state)) }
                            }
                            td { (row.standing.phase) }
                            td { (row.created_at.strftime("%Y-%m-%d %H:%M")) }
                            td { code { (row.id.short()) } }
                        }
                    }
                }
            }
        }
        @if let Some(last) = rows.last().filter(|_| has_older) {
            p { a href={ (super::frame::link("")) "?before=" (last.id) } { "Older plans" } }
        }
    };
    Page::live("Plans", body)
}
