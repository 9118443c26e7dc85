//! What a process has used, and a place for its store.

use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tempfile::TempDir;

pub struct Used {
    /// Processor time so far, in the process and in the kernel.
    pub cpu: Duration,
    pub resident_bytes: u64,
}

pub fn used_by(process: u32) -> Used {
    let pid = Pid::from_u32(process);
    let mut system = System::new().unwrap();
    let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let process = system.process(pid).unwrap();
    Used {
        cpu: Duration::from_millis(process.accumulated_cpu_time()),
        resident_bytes: process.memory(),
    }
}

/// A folder beside the build, since the system's own may be in memory, where a sync costs nothing.
pub fn folder_on_disk() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}
