//! Finds the tag variables in the environments of this machine's processes.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
    thread::sleep,
    time::Duration,
};

use rustix::process::{Pid, getpid};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// How the name of a tag variable starts.
pub(super) const TAG_PREFIX: &str = "PLANLOOM_TAG_";

/// Every tag variable of a live process, except those that this process has too.
pub(super) fn tagged() -> Vec<(Pid, String)> {
    // Every command pays for this search, and sysinfo reads much that it does not need.
    let mut tagged = if cfg!(target_os = "linux") { tagged_in_proc() } else { tagged_by_sysinfo() };
    let own = tagged.iter().filter(|(pid, _)| *pid == getpid());
    let own: Vec<_> = own.map(|(_, variable)| variable.clone()).collect();
    tagged.retain(|(_, variable)| !own.contains(variable));
    tagged
}

pub(super) fn tagged_in_proc() -> Vec<(Pid, String)> {
    let mut tagged = Vec::new();
    let mut buffer = vec![0; 16 << 10];
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && let Some(size) = read_environment(&entry.path(), &mut buffer)
        {
            tagged.extend(buffer[..size].split(|byte| *byte == 0).filter_map(|it| as_tag(pid, it)));
        }
    }
    tagged
}

/// Reads the environment into `buffer` in one call, and returns its size.
///
/// An `exec` cuts a series of reads short, and until it is over the environment reads as empty.
/// A daemon is often at just that point when the command that started it ends.
fn read_environment(process: &Path, buffer: &mut Vec<u8>) -> Option<usize> {
    // The cheapest way to pass over kernel threads, zombies and other users' processes.
    fs::read_link(process.join("exe")).ok()?;
    for _ in 0..500 {
        let size = File::open(process.join("environ")).ok()?.read(buffer).ok()?;
        if size == buffer.len() {
            buffer.resize(2 * size, 0);
            continue;
        }
        if size > 0 {
            return Some(size);
        }
        let stat = fs::read_to_string(process.join("stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        // As proc_pid_stat(5) numbers them. An `exec` sets the start of the code last.
        let [memory, code, start, end] = [23, 26, 50, 51].map(|number| fields.get(number - 3));
        let has_exited = *memory? == "0";
        let is_really_empty = *code? != "0" && start == end;
        if has_exited || is_really_empty {
            return None;
        }
        sleep(Duration::from_micros(200));
    }
    None
}

pub(super) fn tagged_by_sysinfo() -> Vec<(Pid, String)> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let tagged = system.processes().iter().flat_map(|(pid, process)| {
        process.environ().iter().filter_map(|it| as_tag(pid.as_u32(), it.as_encoded_bytes()))
    });
    tagged.collect()
}

fn as_tag(pid: u32, variable: &[u8]) -> Option<(Pid, String)> {
    let pid = Pid::from_raw(pid.try_into().ok()?)?;
    if !variable.starts_with(TAG_PREFIX.as_bytes()) {
        return None;
    }
    Some((pid, String::from_utf8_lossy(variable).into()))
}
