//! A plan, put into words.

#[cfg(feature = "cli")]
mod attempts;
mod commit;
#[cfg(feature = "cli")]
mod diffstat;
#[cfg(feature = "cli")]
mod explain;
#[cfg(feature = "cli")]
mod forecast;
#[cfg(feature = "cli")]
mod history;
#[cfg(feature = "cli")]
mod mermaid;
#[cfg(feature = "cli")]
mod narrate;
#[cfg(feature = "cli")]
mod overview;
#[cfg(feature = "cli")]
mod report;

pub(crate) use self::commit::{commit_message, settled_message, squashed_message};
#[cfg(feature = "git")]
pub(crate) use self::commit::{rollback_message, rollback_trailer};
#[cfg(feature = "cli")]
pub(crate) use self::{
    attempts::{account, last_summary},
    diffstat::{Diffstat, Diffstats},
    explain::explanation,
    forecast::{forecast, impact_lines, last_time},
    history::{Attempted, History, StepHistory, replay_each, spent, totals},
    mermaid::mermaid,
    narrate::narrate,
    overview::{
        checks, decision_tree, headline, last_lines, shown_state, standing, step_table, summary,
        tests, touched_tests,
    },
    report::Report,
};
pub(crate) use super::text::listed;

/// `count` of `noun`, as in "1 step" and "2 steps".
#[cfg(feature = "git")]
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text`, with each control character but a line break or a tab spelt out.
#[cfg(feature = "cli")]
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        // The last of these reorder the text around them.
        if (c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
            && !matches!(c, '\n' | '\t')
        {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
