//! What is known of an agent's run so far, kept in bounded memory.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::plan::{
    record::Usage,
    text::{excerpt, tail},
};

const MAX_MESSAGE: usize = 1 << 20;
const MAX_OTHER_OUTPUT: usize = 4 << 10;
const MAX_DENIALS: usize = 100;

/// Why an agent could not work, as its error fields have it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Login,
    Credit,
    RateLimit,
    Untrusted,
    Other,
}

#[derive(Default)]
pub(super) struct Transcript {
    /// The end of its stderr, and of any stdout that was not an event.
    pub(super) other_output: String,
    /// Its latest message, which is the final one once it has ended.
    pub(super) message: String,
    /// What it is doing, if that has not been reported yet.
    pub(super) activity: Option<String>,
    /// Its latest call of a tool.
    pub(super) last_call: String,
    pub(super) tool_calls: u64,
    pub(super) usage: Option<Usage>,
    /// The id of the last message whose tokens were added to `usage`.
    pub(super) counted_message_id: String,
    pub(super) denied: Vec<String>,
    /// Its latest error, unless it has recovered since.
    pub(super) error: Option<(Cause, String)>,
    /// When its rate limit ends.
    pub(super) resets_at: Option<Timestamp>,
    /// The ids of the tasks that it has started, and that have yet to end.
    pub(super) background_tasks: HashSet<String>,
    /// Whether it has given its result, with no task left running.
    pub(super) has_ended: bool,
}

impl Transcript {
    pub(super) fn set_message(&mut self, text: &str) {
        self.message.clear();
        self.append_message(text);
    }

    pub(super) fn append_message(&mut self, text: &str) {
        append(&mut self.message, text, MAX_MESSAGE);
        if let Some(line) = tail(&self.message, 1024).trim_end().lines().last() {
            self.activity = Some(excerpt(line));
        }
    }

    /// Also clears the message, since what comes before a tool call is not the final message.
    pub(super) fn record_tool_call(&mut self, tool: &str, subject: &str) {
        self.message.clear();
        self.tool_calls += 1;
        self.last_call = excerpt(&format!("{tool} {subject}"));
        self.activity = Some(self.last_call.clone());
    }

    pub(super) fn record_denial(&mut self, what: &str) {
        let what = format!("`{}`", excerpt(what));
        if self.denied.len() < MAX_DENIALS && !self.denied.contains(&what) {
            self.denied.push(what);
        }
    }

    pub(super) fn append_other_output(&mut self, line: &str) {
        append(&mut self.other_output, line, MAX_OTHER_OUTPUT);
    }

    /// What a person or the next attempt is shown, in place of the raw events.
    pub(super) fn output_tail(&self) -> String {
        [tail(&self.other_output, MAX_OTHER_OUTPUT), tail(&self.message, MAX_OTHER_OUTPUT)].concat()
    }
}

/// Keeps at least the last `limit` bytes, and at most twice as many.
fn append(kept: &mut String, text: &str, limit: usize) {
    kept.push_str(text);
    if kept.len() > 2 * limit {
        *kept = tail(kept, limit).to_owned();
    }
}
