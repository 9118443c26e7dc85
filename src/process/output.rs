//! A command's output, and how it ended.

use std::fmt;

/// Receives each piece of output as it arrives.
pub(crate) type Watch<'a> = &'a mut (dyn FnMut(Stream, &[u8]) + Send);

/// Which of a command's two streams some output came from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Stream {
    Out,
    Err,
}

/// The result of running a command.
#[derive(Debug)]
pub(crate) struct Finished {
    pub end: End,
    /// The last 64 KiB of its stdout.
    pub stdout: String,
    /// The last 8 KiB of both streams.
    pub output: String,
    /// Whether it ran in a sandbox.
    pub was_confined: bool,
}

impl Finished {
    /// Whether its output suggests that the sandbox refused it a write.
    pub(crate) fn was_refused_a_write(&self) -> bool {
        self.was_confined && tells_of_a_refused_write(&self.output)
    }
}

/// Whether `output` has the error that a write outside the sandbox gets.
pub(crate) fn tells_of_a_refused_write(output: &str) -> bool {
    output.to_lowercase().contains("read-only file system")
}

/// Why a command is no longer running. It reads as the end of "the command …".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Cancelled,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}
