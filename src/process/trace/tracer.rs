//! Following every process and thread of a run, and disturbing them as little as possible.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use super::crashes::Crashes;
use super::ptrace::{self, Control, Notice, ThreadId};
use super::tracee;
use crate::process::ending::Ending;
use crate::process::job::{Aftermath, TraceResult};

pub const IS_AVAILABLE: bool = true;

const OPTIONS: i32 = libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACEEXIT
    | libc::PTRACE_O_EXITKILL;
/// A process can have only one tracer, so these cannot do their work under ours.
const TRACERS: [&str; 7] = ["gdb", "gdbserver", "lldb", "lldb-server", "strace", "ltrace", "rr"];

/// Makes the command stop before its first instruction. Where tracing is forbidden, it simply runs.
pub fn hold_at_start(command: &mut Command) {
    let ask_to_be_traced = || {
        ptrace::control(0, Control::TraceMe);
        Ok(())
    };
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(ask_to_be_traced) };
}

/// Waits for a child that was held at its start, and takes the status of every other child too.
///
/// Call it on the thread that started the child, and then end that thread: this kills whatever is still traced.
pub fn follow(child: Child) -> Aftermath {
    let mut tracer = ProcessTracer { crashes: Crashes::default(), has_disturbed: false };
    let ending = tracer.follow(child.id() as ThreadId).map_or(Ending::Exited(-1), ending);
    let stack = ending.signal().and_then(|signal| tracer.crashes.stack_for(signal));
    let trace = if tracer.has_disturbed {
        TraceResult::Disturbed
    } else {
        stack.map_or(TraceResult::Nothing, TraceResult::Crash)
    };
    Aftermath { ending, trace }
}

struct ProcessTracer {
    crashes: Crashes,
    has_disturbed: bool,
}

impl ProcessTracer {
    /// Gives the status with which `leader` ends.
    fn follow(&mut self, leader: ThreadId) -> Option<i32> {
        let mut notice = ptrace::wait(Some(leader), 0)?;
        if libc::WIFSTOPPED(notice.status) {
            self.has_disturbed = cannot_work_when_traced(leader);
            // Only a thread that was seized can be stopped and continued by signals as usual. So it is let go in a
            // stopped state, and seized.
            ptrace::control(leader, Control::Detach { signal: libc::SIGSTOP });
            notice = ptrace::wait(Some(leader), libc::WUNTRACED)?;
        }
        if !libc::WIFSTOPPED(notice.status) {
            return Some(notice.status);
        }
        ptrace::control(leader, Control::Seize { options: OPTIONS });
        ptrace::send_signal(leader, libc::SIGCONT);
        loop {
            let notice = ptrace::wait(None, 0)?;
            if libc::WIFSTOPPED(notice.status) {
                ptrace::control(notice.thread, self.answer_stop(notice));
            } else if notice.thread == leader {
                return Some(notice.status);
            }
        }
    }

    fn answer_stop(&mut self, Notice { thread, status }: Notice) -> Control {
        const SIGNAL_ARRIVES: i32 = 0;
        let signal = libc::WSTOPSIG(status);
        match status >> 16 {
            SIGNAL_ARRIVES => {
                self.crashes.note_signal(thread, signal);
                return Control::Resume { signal };
            }
            // With SIGTRAP it is the first stop of a new thread, or the end of a pause.
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => return Control::Listen,
            libc::PTRACE_EVENT_EXEC => self.has_disturbed |= cannot_work_when_traced(thread),
            libc::PTRACE_EVENT_EXIT => {
                let signal = ptrace::exit_status(thread).and_then(|status| ending(status).signal());
                self.crashes.note_exit(thread, signal);
            }
            _ => {}
        }
        Control::Resume { signal: 0 }
    }
}

fn ending(status: i32) -> Ending {
    Ending::of(ExitStatus::from_raw(status))
}

/// Whether the program that `thread` has just started is a tracer, or needs rights that a traced one does not get.
fn cannot_work_when_traced(thread: ThreadId) -> bool {
    if TRACERS.contains(&tracee::program_name(thread).as_str()) {
        return true;
    }
    let changes_rights = |file: fs::Metadata| file.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
    // A program that we may not read, as `sudo` often is, cannot be looked at. Nor could its stack.
    !rustix::process::geteuid().is_root() && fs::metadata(tracee::proc_file(thread, "exe")).map_or(true, changes_rights)
}
