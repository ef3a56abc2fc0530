//! Linux, macOS and their kin.

mod files;
mod process_tree;
mod programs;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod ptrace;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod ptrace {
    pub(super) use crate::process::platform::unix::process_tree::wait_untraced as follow;
    pub const CAN_TRACE: bool = false;
    pub fn hold_at_start(_command: &mut std::process::Command) {}
}

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{io, mem, ptr, thread};

use rustix::process::{self as sys, Resource, Rlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

pub use self::{files::*, process_tree::*, programs::*, ptrace::CAN_TRACE};

/// The exit status with which `abort` may end a process, in place of a signal.
pub const ABORT_STATUS: Option<i32> = None;
/// Whether ordinary tools may end in another way when they are traced.
pub const TOOLS_NOTICE_TRACING: bool = false;
/// What a tool prints for a line feed.
pub const LINE_END: &str = "\n";
pub const TEMPORARY_FOLDER_VARIABLES: &[&str] = &["TMPDIR"];
/// macOS knows the limit on the address space by name, but does not apply it as Linux does.
pub const CAN_LIMIT_MEMORY: bool = !cfg!(target_vendor = "apple");

/// Undoes what our parent may have done to signals, and forbids core dumps. Call it before any thread starts.
pub fn prepare_to_spawn() {
    // With SIGCHLD ignored there is no exit status to wait for, and with it blocked no wake-up.
    // SAFETY: the set is initialised before use, and no handler is installed.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let mut none = mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, ptr::null_mut());
    }
    // Where Linux pipes cores to a program, it ignores every limit but 1. No core file fits into one byte either.
    let limit = sys::getrlimit(Resource::Core);
    let bytes = if cfg!(target_os = "linux") && limit.maximum != Some(0) { 1 } else { 0 };
    let _ = sys::setrlimit(Resource::Core, Rlimit { current: Some(bytes), ..limit });
}

/// Raises the limit on open files to `count`, as far as that is allowed.
pub fn allow_open_files(count: u64) {
    let limit = sys::getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < count) {
        let current = Some(limit.maximum.map_or(count, |maximum| maximum.min(count)));
        let _ = sys::setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

/// Calls `handle`, on a thread of its own, with each signal that asks this process to end.
pub fn on_termination(mut handle: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    // SAFETY: with no new action given, this only reads the present one.
    let under_nohup = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(SIGHUP, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    // SIGXFSZ is caught only so that a write past the file size limit fails like any other.
    let mut caught = vec![SIGINT, SIGTERM, SIGXFSZ];
    if !under_nohup {
        caught.push(SIGHUP);
    }
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    thread::Builder::new()
        .spawn(move || signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(&mut handle))?;
    Ok(())
}

pub fn start_own_group(command: &mut Command) {
    command.process_group(0);
}

/// The name of the program that started this one, where the choice of a shell depends on it.
pub fn parent_program() -> Option<String> {
    None
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned)
}

/// Whether a program dies of `signal` when it gives up, as against when it faults.
pub fn is_deliberate(signal: i32) -> bool {
    matches!(signal, libc::SIGABRT | libc::SIGILL | libc::SIGTRAP)
}

pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// The exit statuses, other than a shell's 128+N, of a program that dies of `signal`.
pub fn statuses_of_signal(_signal: i32) -> Vec<i32> {
    Vec::new()
}

/// On Linux this path starts the program of whichever process opens it, whether or not its file still has a name.
pub fn running_image() -> Option<&'static Path> {
    Some(Path::new("/proc/self/exe")).filter(|image| image.exists())
}

/// Takes bytes that came from `OsStr::as_encoded_bytes`.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
