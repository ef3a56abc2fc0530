//! The processes of one run, as a process group. Only Linux can find the descendants that left the group.
//!
//! All of this is for the runner alone, since it waits for every child of this process, and kills every one.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitOptions};

use super::ptrace;
use crate::process::ending::{Ending, Exit};

pub struct ProcessTree {
    leader: Pid,
}

impl ProcessTree {
    /// Makes this process the parent of every descendant that loses its own.
    pub fn prepare() {
        #[cfg(target_os = "linux")]
        let _ = sys::set_child_subreaper(Some(sys::getpid()));
    }

    /// A limit or tracing makes the command start by a fork, which is cheap only in a process as small as the runner.
    pub fn spawn(mut command: Command, memory_limit: Option<u64>, is_traced: bool) -> io::Result<(Self, Child)> {
        if let Some(bytes) = memory_limit {
            let bytes = Some(sys::getrlimit(Resource::As).maximum.map_or(bytes, |maximum| maximum.min(bytes)));
            let limit = Rlimit { current: bytes, maximum: bytes };
            // SAFETY: the closure makes one system call and allocates nothing.
            unsafe { command.pre_exec(move || Ok(sys::setrlimit(Resource::As, limit)?)) };
        }
        if is_traced {
            ptrace::hold_at_start(&mut command);
        }
        let child = command.process_group(0).spawn()?;
        Ok((Self { leader: Pid::from_child(&child) }, child))
    }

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
            let mut killed = children();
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

fn children() -> Vec<Pid> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|number| Pid::from_raw(number.parse().ok()?)).collect()
}
