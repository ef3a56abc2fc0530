//! Finding the stack of a crash among the processes of a run on Linux, with no debugger and no symbols.
//!
//! This file follows every process and thread, disturbing them as little as possible, and `crashes` picks the death that
//! ended the run. `unwind` walks a stack, with what `tracee` reads from the process and `elf` from its files.

mod calls;
mod crashes;
mod elf;
mod registers;
mod tracee;
mod unwind;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use self::calls::{Control, Notice, ThreadId};
use self::crashes::Crashes;
use crate::process::ending::{Ending, Exit};
use crate::process::trace::TraceResult;

pub const CAN_TRACE: bool = true;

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
        calls::control(0, Control::TraceMe);
        Ok(())
    };
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(ask_to_be_traced) };
}

/// Waits for a child that was held at its start, and takes the status of every other child too.
///
/// Call it on the thread that started the child, and then end that thread: this kills whatever is still traced.
pub fn follow(child: Child) -> Exit {
    let mut tracer = Tracer { crashes: Crashes::default(), has_disturbed: false };
    let ending = tracer.follow(child.id() as ThreadId).map_or(Ending::Exited(-1), ending);
    let stack = ending.signal().and_then(|signal| tracer.crashes.stack_for(signal));
    let trace = if tracer.has_disturbed {
        TraceResult::Disturbed
    } else {
        stack.map_or(TraceResult::Nothing, TraceResult::Crash)
    };
    Exit { ending, trace }
}

struct Tracer {
    crashes: Crashes,
    has_disturbed: bool,
}

impl Tracer {
    /// Gives the status with which `leader` ends.
    fn follow(&mut self, leader: ThreadId) -> Option<i32> {
        let mut notice = calls::wait(Some(leader), 0)?;
        if libc::WIFSTOPPED(notice.status) {
            self.has_disturbed = cannot_work_when_traced(leader);
            // Only a thread that was seized can be stopped and continued by signals as usual. So it is let go in a
            // stopped state, and seized.
            calls::control(leader, Control::Detach { signal: libc::SIGSTOP });
            notice = calls::wait(Some(leader), libc::WUNTRACED)?;
        }
        if !libc::WIFSTOPPED(notice.status) {
            return Some(notice.status);
        }
        calls::control(leader, Control::Seize { options: OPTIONS });
        calls::send_signal(leader, libc::SIGCONT);
        loop {
            let notice = calls::wait(None, 0)?;
            if libc::WIFSTOPPED(notice.status) {
                calls::control(notice.thread, self.answer_stop(notice));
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
                let signal = calls::exit_status(thread).and_then(|status| ending(status).signal());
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
