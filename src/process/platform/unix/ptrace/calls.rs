//! The few system calls of tracing. They take plain numbers, since a tracer must also pass on real-time signals.
//!
//! A request fails if its thread was killed meanwhile. That death is reported next, so such errors need no handling.

use std::mem::{self, MaybeUninit};
use std::{io, ptr};

use libc::{c_int, c_void, pid_t, siginfo_t, user_regs_struct};

/// The kernel's number of a thread. That of a process is its first thread's.
pub type ThreadId = pid_t;

/// What `waitpid` tells of one thread.
#[derive(Clone, Copy)]
pub struct Notice {
    pub thread: ThreadId,
    pub status: c_int,
}

/// The next stop or end of `thread`, or of any child or traced thread.
pub fn wait(thread: Option<ThreadId>, flags: c_int) -> Option<Notice> {
    loop {
        let mut status = 0;
        // SAFETY: the pointer is to a live integer.
        let thread = unsafe { libc::waitpid(thread.unwrap_or(-1), &mut status, libc::__WALL | flags) };
        if thread > 0 {
            return Some(Notice { thread, status });
        }
        if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return None;
        }
    }
}

/// The requests that take a number and touch none of our memory.
#[derive(Clone, Copy)]
pub enum Control {
    /// The calling thread asks its parent to trace it, and stops after its next `exec`.
    TraceMe,
    Seize {
        options: c_int,
    },
    Detach {
        signal: c_int,
    },
    /// Goes on, and gets the signal unless that is 0.
    Resume {
        signal: c_int,
    },
    /// Stays stopped until SIGCONT, as an untraced thread would.
    Listen,
}

pub fn control(thread: ThreadId, control: Control) {
    let (request, data) = match control {
        Control::TraceMe => (libc::PTRACE_TRACEME, 0),
        Control::Seize { options } => (libc::PTRACE_SEIZE, options),
        Control::Detach { signal } => (libc::PTRACE_DETACH, signal),
        Control::Resume { signal } => (libc::PTRACE_CONT, signal),
        Control::Listen => (libc::PTRACE_LISTEN, 0),
    };
    // SAFETY: none of these requests reads or writes through its arguments.
    unsafe { libc::ptrace(request, thread, ptr::null_mut::<c_void>(), data as libc::c_long) };
}

pub fn send_signal(process: ThreadId, signal: c_int) {
    // SAFETY: it takes only numbers.
    unsafe { libc::kill(process, signal) };
}

/// The status with which a thread that has stopped at its exit is about to end.
pub fn exit_status(thread: ThreadId) -> Option<c_int> {
    let mut message: libc::c_ulong = 0;
    // SAFETY: the request writes one `c_ulong`.
    let result = unsafe { libc::ptrace(libc::PTRACE_GETEVENTMSG, thread, ptr::null_mut::<c_void>(), &raw mut message) };
    (result == 0).then_some(message as c_int)
}

/// The signal that has stopped a thread.
pub fn signal_info(thread: ThreadId) -> Option<siginfo_t> {
    let mut info = MaybeUninit::<siginfo_t>::zeroed();
    // SAFETY: the request writes one `siginfo_t`, for which zeros are valid too.
    unsafe {
        let result = libc::ptrace(libc::PTRACE_GETSIGINFO, thread, ptr::null_mut::<c_void>(), info.as_mut_ptr());
        (result == 0).then_some(info.assume_init())
    }
}

/// The registers of a stopped thread, unless it is a 32-bit one.
pub fn registers(thread: ThreadId) -> Option<user_regs_struct> {
    let mut registers = MaybeUninit::<user_regs_struct>::zeroed();
    let size = mem::size_of_val(&registers);
    let mut buffer = libc::iovec { iov_base: registers.as_mut_ptr().cast(), iov_len: size };
    // SAFETY: the request writes at most `size` bytes into a struct of integers.
    unsafe {
        let result = libc::ptrace(libc::PTRACE_GETREGSET, thread, libc::NT_PRSTATUS as libc::c_long, &raw mut buffer);
        (result == 0 && buffer.iov_len == size).then_some(registers.assume_init())
    }
}
