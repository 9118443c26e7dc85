//! Who holds a lease, and whether they are still alive.

use std::{fmt, sync::OnceLock};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
use uuid::Uuid;

/// One claim of a plan, by one process on one machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    host: String,
    /// Names one boot of one machine, since two machines can share a host name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    boot: String,
    /// Containers can share a host name and still not see each other's processes.
    pid_namespace: String,
    pid: u32,
    /// Tells the process from a later one that is given its id.
    started: Option<u64>,
    claim: Uuid,
    /// Whether it only takes requests from the inbox, so that the lease is worth waiting for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    brief: bool,
}

impl Owner {
    /// A new claim by this process. No two are equal.
    pub fn this_process() -> Self {
        static PROCESS: OnceLock<Owner> = OnceLock::new();
        let process = PROCESS.get_or_init(|| Self {
            host: System::host_name().unwrap_or_default(),
            boot: boot(),
            pid_namespace: std::fs::read_link("/proc/self/ns/pid")
                .unwrap_or_default()
                .display()
                .to_string(),
            pid: std::process::id(),
            started: start_time(std::process::id()),
            claim: Uuid::nil(),
            brief: false,
        });
        Self { claim: Uuid::now_v7(), ..process.clone() }
    }

    /// A claim that any later one by this same process takes over from.
    pub(crate) fn reservation() -> Self {
        Self { claim: Uuid::nil(), ..Self::this_process() }
    }

    /// A new claim by this process, which will give the lease up in a moment.
    pub(crate) fn brief() -> Self {
        Self { brief: true, ..Self::this_process() }
    }

    pub(crate) fn is_brief(&self) -> bool {
        self.brief
    }

    pub(crate) fn is_this_process(&self) -> bool {
        Self { claim: Uuid::nil(), brief: false, ..self.clone() } == Self::reservation()
    }

    /// Whether the process is known to have ended. A process on another machine never is.
    pub(crate) fn is_dead(&self) -> bool {
        if self.is_this_process() {
            return false;
        }
        let here = Self::this_process();
        let is_visible = self.host == here.host
            && self.boot == here.boot
            && self.pid_namespace == here.pid_namespace;
        let is_gone =
            |started: u64| start_time(self.pid).is_none_or(|now| now.abs_diff(started) > 1);
        is_visible && self.started.is_some_and(is_gone)
    }
}

/// Linux draws an id at each boot. Elsewhere, the time of the boot has to do.
fn boot() -> String {
    match std::fs::read_to_string("/proc/sys/kernel/random/boot_id") {
        Ok(id) => id.trim().to_owned(),
        Err(_) => System::boot_time().unwrap_or_default().to_string(),
    }
}

/// When the living process `pid` started, in seconds.
fn start_time(pid: u32) -> Option<u64> {
    let mut system = System::new().ok()?;
    let pid = Pid::from_u32(pid);
    let only_basics = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, only_basics);
    let process =
        system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?;
    // Linux counts from a boot time that shifts whenever the clock is set, so that is taken out again.
    let origin = if cfg!(target_os = "linux") { System::boot_time().ok()? } else { 0 };
    Some(process.start_time().saturating_sub(origin))
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} on {}", self.pid, self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_that_is_known_to_be_gone_is_dead() {
        let me = Owner::this_process();
        assert!(!me.is_dead());
        assert!(Owner { started: me.started.map(|at| at + 60), ..me.clone() }.is_dead());
        let gone = Owner { pid: 0x3fff_ffff, ..me };
        assert!(gone.is_dead());
        assert!(!Owner { boot: "of a namesake".into(), ..gone.clone() }.is_dead());
        assert!(!Owner { host: "elsewhere".into(), ..gone }.is_dead());
    }
}
