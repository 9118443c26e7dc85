//! Cuts an agent's output into lines as it arrives, and adds each line to the transcript.

use super::{
    dialect::Dialect,
    events,
    transcript::{Cause, Transcript},
};
use crate::{
    plan::secrets::Secrets,
    process::{End, Stream},
};

/// A longer line is skipped. Only a tool's result ever comes near this size.
const MAX_LINE: usize = 16 << 20;

pub(super) struct OutputReader {
    dialect: Dialect,
    secrets: Secrets,
    /// The unfinished line of each stream.
    lines: [Vec<u8>; 2],
    pub(super) transcript: Transcript,
}

impl OutputReader {
    pub(super) fn new(dialect: Dialect, secrets: Secrets) -> Self {
        Self { dialect, secrets, lines: Default::default(), transcript: Transcript::default() }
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

    /// Reads any last line that has no line break, and what the program's exit code means.
    pub(super) fn finish(mut self, end: End) -> Transcript {
        self.end_line(Stream::Out);
        self.end_line(Stream::Err);
        let mut transcript = self.transcript;
        // A message that came in pieces may have had a secret split among them.
        transcript.message = self.secrets.hide(transcript.message.trim().as_bytes());
        if let (Dialect::Gemini, End::Exited(code)) = (self.dialect, end) {
            events::gemini_exit(&mut transcript, code);
        }
        // This error comes with the status of a rate limit, but waiting would not help.
        if let Some((cause, message)) = &mut transcript.error
            && message.to_lowercase().contains("request too large")
        {
            *cause = Cause::Other;
        }
        transcript
    }

    fn end_line(&mut self, stream: Stream) {
        let line = std::mem::take(&mut self.lines[stream as usize]);
        if line.len() > MAX_LINE {
            return;
        }
        let line = self.secrets.hide(&line);
        let transcript = &mut self.transcript;
        let read_event = match (stream, self.dialect) {
            (Stream::Err, _) => return transcript.append_other_output(&line),
            (Stream::Out, Dialect::Text) => return transcript.append_message(&line),
            (Stream::Out, Dialect::Claude) => events::claude,
            (Stream::Out, Dialect::Codex) => events::codex,
            (Stream::Out, Dialect::Gemini) => events::gemini,
        };
        match serde_json::from_str(&line) {
            Ok(event) => read_event(transcript, &event),
            Err(_) => transcript.append_other_output(&line),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_survives_any_split_and_whatever_comes_between() {
        let mut reader = OutputReader::new(Dialect::Claude, Secrets::default());
        for byte in r#"{"type":"result","result":"完成"}"#.bytes() {
            reader.feed(Stream::Out, &[byte]);
            reader.feed(Stream::Err, b"warning\n");
        }
        let transcript = reader.finish(End::Exited(0));
        assert_eq!((transcript.has_ended, &*transcript.message), (true, "完成"));
    }

    #[test]
    fn an_endless_line_is_dropped_and_the_next_is_read() {
        let mut reader = OutputReader::new(Dialect::Codex, Secrets::default());
        let block = vec![b'x'; 1 << 20];
        (0..20).for_each(|_| reader.feed(Stream::Out, &block));
        assert!(reader.lines[0].len() <= MAX_LINE + block.len());
        reader.feed(Stream::Out, b"\n{\"type\":\"turn.completed\"}\n");
        assert!(reader.transcript.has_ended && reader.transcript.other_output.is_empty());
    }
}
