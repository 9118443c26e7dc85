//! A line on the terminal for each thing that is running.

use std::{collections::HashMap, thread, time::Duration};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    CancellationToken, StepKey,
    app::{
        live::LiveLog,
        notes::note,
        text::{excerpt, printable},
    },
};

const LOG_POLL: Duration = Duration::from_millis(250);

/// What a spinner stands for.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Activity {
    Step(StepKey),
    Gate,
    Apply,
}

#[derive(Default)]
pub(super) struct Spinners {
    area: MultiProgress,
    running: HashMap<Activity, Spinner>,
}

struct Spinner {
    bar: ProgressBar,
    /// Ends the thread that shows the log's last line.
    stop_reading: CancellationToken,
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.stop_reading.cancel();
    }
}

impl Spinners {
    pub(super) fn are_hidden(&self) -> bool {
        self.area.is_hidden()
    }

    /// Starts a spinner that has run for `elapsed`. Where stderr is no terminal, this prints `text` as a plain line.
    pub(super) fn start(&mut self, activity: Activity, text: &str, elapsed: Duration) {
        if self.are_hidden() {
            return note(text);
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or(ProgressStyle::default_spinner()))
            .with_message(printable(text))
            .with_elapsed(elapsed)
            .with_finish(ProgressFinish::AndClear);
        let bar = self.area.add(bar);
        bar.enable_steady_tick(Duration::from_millis(120));
        self.running.insert(activity, Spinner { bar, stop_reading: CancellationToken::new() });
    }

    /// Has the spinner show the last line of `log`, after `label`.
    pub(super) fn show_log(&self, activity: &Activity, label: String, log: LiveLog) {
        let Some(spinner) = self.running.get(activity) else { return };
        let bar = spinner.bar.downgrade();
        let stop = spinner.stop_reading.clone();
        thread::spawn(move || {
            while !stop.is_cancelled() {
                if let Some((line, bar)) = log.last_line().zip(bar.upgrade())
                    && !stop.is_cancelled()
                {
                    bar.set_message(labelled(&label, &line));
                }
                thread::sleep(LOG_POLL);
            }
        });
    }

    /// Shows what an agent says that it is doing, in place of its log.
    pub(super) fn show_text(&self, activity: &Activity, label: &str, text: &str) {
        if let Some(spinner) = self.running.get(activity) {
            spinner.stop_reading.cancel();
            spinner.bar.set_message(labelled(label, text));
        }
    }

    /// Removes the activity's spinner, and prints `text` for good.
    pub(super) fn finish(&mut self, activity: &Activity, text: &str) {
        self.remove(activity);
        self.print(text);
    }

    pub(super) fn print(&self, text: &str) {
        self.area.suspend(|| note(text));
    }

    pub(super) fn remove(&mut self, activity: &Activity) {
        self.running.remove(activity);
    }

    pub(super) fn clear(&mut self) {
        self.running.clear();
    }
}

fn labelled(label: &str, text: &str) -> String {
    printable(&format!("{label}: {}", excerpt(text))).replace('\t', " ")
}
