//! The processes of one run, as a process group. Only Linux can find the descendants that left the group.
//!
//! All of this is for the runner alone, since it waits for every child of this process, and kills every one.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{fs, io, mem};

use bstr::ByteSlice;
use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitOptions};

use super::ptrace;
use crate::process::ending::{Ending, Exit};
use crate::process::limits::Limits;

pub struct ProcessTree {
    leader: Pid,
    /// The processor time of the runner's earlier jobs.
    earlier_time: Duration,
}

impl ProcessTree {
    /// Makes this process the parent of every descendant that loses its own.
    pub fn prepare() {
        #[cfg(target_os = "linux")]
        let _ = sys::set_child_subreaper(Some(sys::getpid()));
    }

    /// A limit or tracing makes the command start by a fork, which is cheap only in a process as small as the runner.
    pub fn spawn(mut command: Command, limits: Limits, is_traced: bool) -> io::Result<(Self, Child)> {
        if let Some(bytes) = limits.memory {
            limit(&mut command, Resource::As, bytes);
        }
        // Without /proc, only the time of processes that have ended is seen. So each is ended just past the limit.
        if let Some(time) = limits.processor_time.filter(|_| !cfg!(target_os = "linux")) {
            limit(&mut command, Resource::Cpu, time.as_secs().saturating_add(1));
        }
        if is_traced {
            ptrace::hold_at_start(&mut command);
        }
        let earlier_time = time_of_ended_children();
        let child = command.process_group(0).spawn()?;
        Ok((Self { leader: Pid::from_child(&child), earlier_time }, child))
    }

    /// What all processes have used so far, in user and system mode.
    pub fn processor_time(&self) -> Duration {
        let mut total = time_of_ended_children().saturating_sub(self.earlier_time);
        // A parent is read before its children. So a child that ends meanwhile is missed once, and never counted twice.
        let mut pending = children(sys::getpid());
        while let Some(process) = pending.pop() {
            total += time_of(process).unwrap_or_default();
            pending.extend(children(process));
        }
        total
    }

    /// No failed assertion opens a dialog here.
    pub fn answer_dialogs(&self) {}

    pub fn ask_to_end(&self) {
        let _ = sys::kill_process_group(self.leader, Signal::TERM);
    }

    /// Kills the group, and the leader even if it has left the group. The leader must not have been waited for.
    pub fn kill(&self) {
        let _ = sys::kill_process_group(self.leader, Signal::KILL);
        let _ = sys::kill_process(self.leader, Signal::KILL);
    }

    /// Kills what is left once the leader has ended.
    pub fn kill_leftovers(self) {
        let _ = sys::kill_process_group(self.leader, Signal::KILL);
        // Each child that dies hands its own children to us, so this goes on until there are none.
        while sys::wait(WaitOptions::NOHANG).is_ok() {
            let mut killed = children(sys::getpid());
            killed.retain(|&child| sys::kill_process(child, Signal::KILL).is_ok());
            if killed.is_empty() {
                return;
            }
            for child in killed {
                let _ = sys::waitpid(Some(child), WaitOptions::empty());
            }
        }
    }
}

/// Waits for the leader of a tree. Call it on the thread that started it, and then end that thread.
pub fn wait(leader: Child, is_traced: bool) -> Exit {
    if is_traced { ptrace::follow(leader) } else { wait_untraced(leader) }
}

pub(super) fn wait_untraced(leader: Child) -> Exit {
    loop {
        match sys::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == Pid::from_child(&leader) => {
                return Ending::of(ExitStatus::from_raw(status.as_raw())).untraced();
            }
            Ok(_) | Err(Errno::INTR) => {}
            // The status is lost, so it counts as the highest that there is.
            Err(_) => return Ending::Exited(255).untraced(),
        }
    }
}

fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|number| Pid::from_raw(number.parse().ok()?)).collect()
}

fn limit(command: &mut Command, resource: Resource, value: u64) {
    let value = Some(sys::getrlimit(resource).maximum.map_or(value, |maximum| maximum.min(value)));
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(move || Ok(sys::setrlimit(resource, Rlimit { current: value, maximum: value })?)) };
}

/// The processor time of a process, with that of the children that it has waited for.
fn time_of(process: Pid) -> Option<Duration> {
    let status = fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
    // The program's name, in brackets, is the second field and may hold anything. Fields 14 to 17 are the times.
    let (_, after_name) = status.rsplit_once_str(")")?;
    let times = after_name.fields_with(|letter| letter == ' ').skip(11).take(4);
    let ticks: u64 = times.filter_map(|field| field.to_str().ok()?.parse::<u64>().ok()).sum();
    Some(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()))
}

fn time_of_ended_children() -> Duration {
    // SAFETY: zeros are a valid `rusage`, and the call writes one.
    let usage = unsafe {
        let mut usage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
