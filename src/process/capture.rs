//! Keeps a command's output, in a bounded amount of memory and of disk.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write},
    os::unix::fs::FileExt,
    path::Path,
};

use tokio::io::{AsyncRead, AsyncReadExt};

use super::output::{End, Finished, Stream, Watch};
use crate::{plan::secrets::Secrets, store::private};

const KIB: usize = 1024;

/// A log that reaches this size loses its middle.
pub(super) const MAX_LOG: u64 = 16 << 20;
/// How much of its start it keeps then, and how much of its end.
const KEPT: u64 = MAX_LOG / 4;
const GAP: &[u8] = b"\n[planloom: the middle of this log was left out]\n";

pub(super) struct Capture {
    log: File,
    fault: Option<io::Error>,
    secrets: Secrets,
    /// For each stream, the bytes that may be the start of a secret.
    pending: [Vec<u8>; 2],
    stdout: Tail<{ 64 * KIB }>,
    both: Tail<{ 8 * KIB }>,
}

impl Capture {
    pub(super) fn open(path: &Path, secrets: Secrets) -> io::Result<Self> {
        Ok(Self {
            log: private::append(path)?,
            fault: None,
            secrets,
            pending: Default::default(),
            stdout: Tail::default(),
            both: Tail::default(),
        })
    }

    /// Copies both streams until they end. After a fault it closes them, so that no writer blocks.
    pub(super) async fn copy(
        &mut self,
        mut stdout: Option<impl AsyncRead + Unpin>,
        mut stderr: Option<impl AsyncRead + Unpin>,
        watch: Watch<'_>,
    ) {
        let mut out = vec![0; 64 * KIB];
        let mut err = vec![0; 64 * KIB];
        while self.fault.is_none() {
            let (stream, bytes) = tokio::select! {
                Some(bytes) = read(&mut stdout, &mut out) => (Stream::Out, bytes),
                Some(bytes) = read(&mut stderr, &mut err) => (Stream::Err, bytes),
                else => return,
            };
            match bytes {
                Ok(bytes) => {
                    watch(stream, bytes);
                    self.fault = self.keep(stream, Some(bytes)).err();
                }
                Err(error) => self.fault = Some(error),
            }
        }
    }

    /// Keeps the next `bytes` of `stream`, or at its end whatever was held back.
    fn keep(&mut self, stream: Stream, bytes: Option<&[u8]>) -> io::Result<()> {
        let pending = &mut self.pending[stream as usize];
        pending.extend(bytes.unwrap_or_default());
        let bytes = &self.secrets.drain(pending, bytes.is_none());
        if let Stream::Out = stream {
            self.stdout.push(bytes);
        }
        self.both.push(bytes);
        self.log.write_all(bytes)?;
        let size = self.log.metadata()?.len();
        if size >= MAX_LOG {
            let mut end = vec![0; KEPT as usize];
            self.log.read_exact_at(&mut end, size - KEPT)?;
            self.log.set_len(KEPT)?;
            self.log.write_all(GAP)?;
            self.log.write_all(&end)?;
        }
        Ok(())
    }

    /// Keeps the last of the output. Fails if some could not be kept.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        if let Some(error) = self.fault.take() {
            return Err(error);
        }
        self.keep(Stream::Out, None)?;
        self.keep(Stream::Err, None)
    }

    pub(super) fn finish(self, end: End) -> Finished {
        Finished { end, stdout: self.stdout.text(), output: self.both.text(), was_confined: false }
    }
}

/// The next bytes of `stream`, or `None` once it has ended.
async fn read<'a>(
    stream: &mut Option<impl AsyncRead + Unpin>,
    buffer: &'a mut [u8],
) -> Option<io::Result<&'a [u8]>> {
    match stream.as_mut()?.read(buffer).await {
        Ok(0) => {
            *stream = None;
            None
        }
        count => Some(count.map(|count| &buffer[..count])),
    }
}

/// The last `SIZE` bytes of a stream.
#[derive(Default)]
struct Tail<const SIZE: usize>(VecDeque<u8>);

impl<const SIZE: usize> Tail<SIZE> {
    fn push(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(SIZE));
    }

    fn text(mut self) -> String {
        String::from_utf8_lossy(self.0.make_contiguous()).into_owned()
    }
}
