//! What the kernel has counted for a process and its children.

use capw_tests::Daemon;
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::{fs, thread, time::Duration};

const TICKS_A_SECOND: f64 = 100.0;

pub fn cpu_seconds(process: &Daemon) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.pid())).unwrap();
    // User and system time, then the same of the children that have ended.
    let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(4);
    times.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_A_SECOND
}

pub fn resident_mib(process: &Daemon) -> f64 {
    mebibytes(process.pid(), "status", "VmRSS:")
}

fn mebibytes(pid: u32, file: &str, field: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let found = text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<f64>().ok());
    found.unwrap_or_default() / 1024.0
}

fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let lists: String = threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
    lists.split_whitespace().map(|child| child.parse().unwrap()).collect()
}

/// The most MiB that were resident by the end of `work`. While it has children, a page that they share counts once.
pub fn peak_mib(process: &Daemon, work: impl FnOnce()) -> f64 {
    assert!(fs::exists("/proc/thread-self/children").unwrap(), "this kernel does not list a process's children");
    let (pid, (working, ended)) = (process.pid(), mpsc::channel::<()>());
    let sampler = thread::spawn(move || {
        let mut peak = 0.0f64;
        while ended.recv_timeout(Duration::from_millis(20)) == Err(Timeout) {
            let own_pages =
                |child| ["Private_Clean:", "Private_Dirty:"].map(|field| mebibytes(child, "smaps_rollup", field));
            peak = peak
                .max(children(pid).into_iter().flat_map(own_pages).sum::<f64>() + mebibytes(pid, "status", "VmRSS:"));
        }
        peak
    });
    work();
    drop(working);
    sampler.join().unwrap().max(mebibytes(pid, "status", "VmHWM:"))
}
