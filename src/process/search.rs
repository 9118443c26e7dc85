//! Finds the marks in the environments of this machine's processes.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
    thread::sleep,
    time::Duration,
};

use rustix::process::{Pid, getpid};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// How the name of a mark's variable starts.
pub(super) const NAME: &str = "PLANLOOM_TAG_";

/// Every mark on a live process, less those that this one carries itself.
pub(super) fn marks() -> Vec<(Pid, String)> {
    // Every command pays for this search, and sysinfo reads much that it does not need.
    let mut marks = if cfg!(target_os = "linux") { marks_in_proc() } else { marks_by_sysinfo() };
    let own = marks.iter().filter(|(pid, _)| *pid == getpid());
    let own: Vec<_> = own.map(|(_, mark)| mark.clone()).collect();
    marks.retain(|(_, mark)| !own.contains(mark));
    marks
}

pub(super) fn marks_in_proc() -> Vec<(Pid, String)> {
    let (mut marks, mut buffer) = (Vec::new(), vec![0; 16 << 10]);
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && let Some(size) = read_environment(&entry.path(), &mut buffer)
        {
            marks.extend(buffer[..size].split(|byte| *byte == 0).filter_map(|it| as_mark(pid, it)));
        }
    }
    marks
}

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
        if *memory? == "0" || (*code? != "0" && start == end) {
            return None;
        }
        sleep(Duration::from_micros(200));
    }
    None
}

pub(super) fn marks_by_sysinfo() -> Vec<(Pid, String)> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let marks = system.processes().iter().flat_map(|(pid, process)| {
        process.environ().iter().filter_map(|it| as_mark(pid.as_u32(), it.as_encoded_bytes()))
    });
    marks.collect()
}

fn as_mark(pid: u32, variable: &[u8]) -> Option<(Pid, String)> {
    let pid = Pid::from_raw(pid.try_into().ok()?)?;
    variable.starts_with(NAME.as_bytes()).then(|| (pid, String::from_utf8_lossy(variable).into()))
}
