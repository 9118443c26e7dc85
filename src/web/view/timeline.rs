//! Attempts as bars on one axis of time.
//!
//! The axis leaves out the time in which nothing ran, or a night's wait for an approval would
//! squeeze every bar to nothing.

use std::time::Duration;

use jiff::Timestamp;
use maud::{Markup, html};

use super::text::line;
use crate::app::view::{AttemptRecord, spent};

pub(super) struct Bar<'a> {
    pub attempt: &'a AttemptRecord,
    pub state: &'static str,
    is_running: bool,
    end: Timestamp,
}

/// `is_running` says whether the last of `attempts` is still going.
pub(super) fn bars(attempts: &[AttemptRecord], is_running: bool, now: Timestamp) -> Vec<Bar<'_>> {
    let bars = attempts.iter().zip(1..).map(|(attempt, count)| {
        let is_running = is_running && count == attempts.len();
        let (state, _why) = attempt.outcome(is_running);
        let end = match &attempt.end {
            Some((at, _)) => *at,
            None if is_running => now,
            None => attempt.started,
        };
        Bar { attempt, state, is_running, end: end.max(attempt.started) }
    });
    bars.collect()
}

impl Bar<'_> {
    pub(super) fn length(&self) -> Duration {
        between(self.attempt.started, self.end)
    }

    fn caption(&self) -> String {
        let number = self.attempt.number;
        let ending = self.attempt.ending(self.is_running);
        format!("attempt {number}, {}: {}", spent((self.length(), None)), line(&ending))
    }
}

pub(super) struct Timeline {
    /// Where on the axis each bar starts, in order of time.
    starts: Vec<(Timestamp, Duration)>,
    pub length: Duration,
}

impl Timeline {
    pub(super) fn of<'a>(bars: impl Iterator<Item = &'a Bar<'a>>) -> Self {
        let mut spans = Vec::from_iter(bars.map(|bar| (bar.attempt.started, bar.end)));
        spans.sort();
        let mut starts = Vec::new();
        let mut length = Duration::ZERO;
        let mut reached = Timestamp::MIN;
        for (start, end) in spans {
            starts.push((start, length.saturating_sub(between(start, reached))));
            length += between(start.max(reached), end);
            reached = reached.max(end);
        }
        Self { starts, length }
    }

    pub(super) fn draw(&self, bars: &[Bar]) -> Markup {
        html! {
            svg.timeline {
                @for bar in bars {
                    rect class=(bar.state) x=(self.share(self.start(bar))) width=(self.share(bar.length())) y="9" height="12" rx="2" {
                        title { (bar.caption()) }
                    }
                }
            }
        }
    }

    fn start(&self, bar: &Bar) -> Duration {
        let found = self.starts.partition_point(|(at, _)| *at < bar.attempt.started);
        self.starts.get(found).map_or(Duration::ZERO, |(_, start)| *start)
    }

    /// `time` as a percentage of the axis. It is never 0, since such a bar would not be drawn.
    fn share(&self, time: Duration) -> String {
        format!("{:.2}%", (100.0 * time.div_duration_f64(self.length)).max(0.1))
    }
}

/// Zero if `to` comes first.
fn between(from: Timestamp, to: Timestamp) -> Duration {
    to.duration_since(from).try_into().unwrap_or_default()
}
