//! What an agent has printed so far, read as it comes and kept in bounded memory.

use std::collections::HashSet;

use jiff::Timestamp;

use super::dialect;
use crate::{
    plan::{
        record::{AgentStream, Usage},
        secrets::Secrets,
        text::{excerpt, tail},
    },
    process::{End, Stream},
};

/// A longer line is passed over. Only a tool's result ever comes near it.
const MAX_LINE: usize = 16 << 20;
const MAX_MESSAGE: usize = 1 << 20;
const MAX_ASIDES: usize = 4 << 10;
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
    format: AgentStream,
    secrets: Secrets,

    /// The unfinished line of each stream.
    lines: [Vec<u8>; 2],
    /// The end of whatever it printed that was no event.
    asides: String,
    /// Its latest message, which is the final one once it has ended.
    pub(super) message: String,
    /// What it is doing, if that is news.
    pub(super) activity: Option<String>,
    /// Its latest call of a tool.
    pub(super) last_call: String,
    pub(super) tool_calls: u64,
    pub(super) usage: Option<Usage>,
    /// The last message whose tokens are in that.
    pub(super) counted: String,
    pub(super) denied: Vec<String>,
    /// The error that it has not got past.
    pub(super) error: Option<(Cause, String)>,
    pub(super) resets_at: Option<Timestamp>,
    /// The ids of the tasks that it has started, and that have yet to end.
    pub(super) background_tasks: HashSet<String>,
    /// Whether it has given its result, with no task left running.
    pub(super) has_ended: bool,
}

impl Transcript {
    pub(super) fn new(format: AgentStream, secrets: Secrets) -> Self {
        Self { format, secrets, ..Self::default() }
    }

    pub(super) fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let line = &mut self.lines[stream as usize];
            if line.len() <= MAX_LINE {
                line.extend(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line(stream);
            }
        }
    }

    /// Takes in a last line that has no line break.
    pub(super) fn close(&mut self) {
        self.end_line(Stream::Out);
        self.end_line(Stream::Err);
        // A message that came in pieces may have had a secret split among them.
        self.message = self.secrets.hide(self.message.trim().as_bytes());
    }

    fn end_line(&mut self, stream: Stream) {
        let line = std::mem::take(&mut self.lines[stream as usize]);
        if line.len() > MAX_LINE {
            return;
        }
        let line = self.secrets.hide(&line);
        let read = match (stream, self.format) {
            (Stream::Err, _) => return append(&mut self.asides, &line, MAX_ASIDES),
            (_, AgentStream::Text) => return self.say_more(&line),
            (_, AgentStream::Claude) => dialect::claude,
            (_, AgentStream::Codex) => dialect::codex,
            (_, AgentStream::Gemini) => dialect::gemini,
        };
        match serde_json::from_str(&line) {
            Ok(event) => read(self, &event),
            Err(_) => append(&mut self.asides, &line, MAX_ASIDES),
        }
    }

    pub(super) fn say(&mut self, text: &str) {
        self.message.clear();
        self.say_more(text);
    }

    pub(super) fn say_more(&mut self, text: &str) {
        append(&mut self.message, text, MAX_MESSAGE);
        if let Some(line) = tail(&self.message, 1024).trim_end().lines().last() {
            self.activity = Some(excerpt(line));
        }
    }

    /// Whatever it said before a call was not its final message.
    pub(super) fn call(&mut self, tool: &str, subject: &str) {
        self.message.clear();
        self.tool_calls += 1;
        self.last_call = excerpt(&format!("{tool} {subject}"));
        self.activity = Some(self.last_call.clone());
    }

    pub(super) fn deny(&mut self, what: &str) {
        let what = format!("`{}`", excerpt(what));
        if self.denied.len() < MAX_DENIALS && !self.denied.contains(&what) {
            self.denied.push(what);
        }
    }

    /// The error that it reported, in an event or by an exit code of its own.
    pub(super) fn fault(&self, end: End) -> Option<(Cause, String)> {
        let (cause, said) = self.reported_fault(end)?;
        // This comes with the status of a rate limit, but no wait would mend it.
        let is_too_large = said.to_lowercase().contains("request too large");
        Some((if is_too_large { Cause::Other } else { cause }, said))
    }

    fn reported_fault(&self, end: End) -> Option<(Cause, String)> {
        let cause = match (self.format, end) {
            (AgentStream::Gemini, End::Exited(41)) => Cause::Login,
            (AgentStream::Gemini, End::Exited(55)) => Cause::Untrusted,
            // It exits with the low byte of an HTTP status, which its events leave out.
            (AgentStream::Gemini, End::Exited(code)) if code == 401 % 256 => Cause::Login,
            (AgentStream::Gemini, End::Exited(code)) if code == 429 % 256 => Cause::RateLimit,
            _ => return self.error.clone(),
        };
        let said = self.error.as_ref().map(|(_, said)| said.as_str());
        Some((cause, said.or(self.asides.trim_end().lines().last()).unwrap_or_default().to_owned()))
    }

    /// What a person or the next attempt is shown, in place of the raw events.
    pub(super) fn last_words(&self) -> String {
        [tail(&self.asides, MAX_ASIDES), tail(&self.message, MAX_ASIDES)].concat()
    }
}

/// Keeps at least the last `limit` bytes, and at most twice as many.
fn append(kept: &mut String, text: &str, limit: usize) {
    kept.push_str(text);
    if kept.len() > 2 * limit {
        *kept = tail(kept, limit).to_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_survives_any_split_and_whatever_comes_between() {
        let mut transcript = Transcript::new(AgentStream::Claude, Secrets::default());
        for byte in r#"{"type":"result","result":"完成"}"#.bytes() {
            transcript.feed(Stream::Out, &[byte]);
            transcript.feed(Stream::Err, b"warning\n");
        }
        transcript.close();
        assert_eq!((transcript.has_ended, &*transcript.message), (true, "完成"));
    }

    #[test]
    fn an_endless_line_is_dropped_and_the_next_is_read() {
        let mut transcript = Transcript::new(AgentStream::Codex, Secrets::default());
        let block = vec![b'x'; 1 << 20];
        (0..20).for_each(|_| transcript.feed(Stream::Out, &block));
        assert!(transcript.lines[0].len() <= MAX_LINE + block.len());
        transcript.feed(Stream::Out, b"\n{\"type\":\"turn.completed\"}\n");
        assert!(transcript.has_ended && transcript.asides.is_empty());
    }
}
