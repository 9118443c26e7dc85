//! The last line that a running step or the tests have printed. It is read from their logs, so any process can show it.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{StrategyDecision, agent::readable, changeset::context::PlanFiles};

/// How far back from a log's end a line is looked for.
const TAIL_BYTES: u64 = 64 * 1024;

/// The logs of one plan.
#[derive(Clone)]
pub(crate) struct PlanLogs(pub(super) PlanFiles);

/// Something that is running, and prints.
pub(crate) enum LiveLog {
    Command(PathBuf),
    Agent(PathBuf),
    /// The gate has a log for each run. Only those that were written since this time count.
    Tests {
        folder: PathBuf,
        since: SystemTime,
    },
}

impl PlanLogs {
    pub(crate) fn of_step(&self, step: &StrategyDecision, attempt: u32) -> LiveLog {
        let path = self.0.log(step.lineage(), attempt);
        if step.needs_agent() { LiveLog::Agent(path) } else { LiveLog::Command(path) }
    }

    pub(crate) fn of_tests(&self, since: SystemTime) -> LiveLog {
        LiveLog::Tests { folder: self.0.0.join("gate"), since }
    }
}

impl LiveLog {
    pub(crate) fn last_line(&self) -> Option<String> {
        let text = match self {
            Self::Command(path) => tail(path)?,
            Self::Agent(path) => readable(&tail(path)?),
            Self::Tests { folder, since } => tail(&newest_log(folder, *since)?)?,
        };
        // A progress bar redraws its line after a carriage return.
        let lines = text.rsplit(['\n', '\r']).map(strip_ansi_escapes::strip_str);
        let mut lines = lines.map(|line| line.trim().to_owned());
        // An event that is only half written is not shown.
        lines.find(|line| !line.is_empty() && !line.starts_with("{\""))
    }
}

fn tail(path: &Path) -> Option<String> {
    let mut file = File::open(path).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let whole_lines = if start > 0 { text.split_once('\n')?.1 } else { &text };
    Some(whole_lines.to_owned())
}

fn newest_log(folder: &Path, since: SystemTime) -> Option<PathBuf> {
    let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let logs = paths.filter(|path| path.extension().is_some_and(|it| it == "log"));
    let timed = logs.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
    timed.filter(|(written, _)| *written >= since).max().map(|(_, path)| path)
}
