//! Linux, macOS and their kin. Only Linux can find the descendants that left a run's process group.

use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::{io, mem, ptr, thread};

use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

pub const SHELL: &str = "/bin/sh";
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

/// Makes this process the parent of every descendant that loses its own.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = sys::set_child_subreaper(Some(sys::getpid()));
}

pub fn start_own_group(command: &mut Command) {
    command.process_group(0);
}

/// Makes the command start by a fork, which is cheap only in a process as small as the runner.
pub fn limit_memory(command: &mut Command, bytes: u64) {
    let bytes = Some(sys::getrlimit(Resource::As).maximum.map_or(bytes, |maximum| maximum.min(bytes)));
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(move || Ok(sys::setrlimit(Resource::As, Rlimit { current: bytes, maximum: bytes })?)) };
}

pub fn is_unknown_format(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::NOEXEC)
}

pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Waits for `child`. Only for the runner, since it takes the status of every other child too.
pub fn wait_and_reap_orphans(child: Child) -> ExitStatus {
    loop {
        match sys::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == Pid::from_child(&child) => {
                return ExitStatus::from_raw(status.as_raw());
            }
            Ok(_) | Err(Errno::INTR) => {}
            // The status is lost, so it counts as the highest that there is.
            Err(_) => return ExitStatus::from_raw(0xff00),
        }
    }
}

pub fn ask_group_to_end(leader: u32) {
    signal_group(leader, Signal::TERM);
}

/// Kills a child that has not been waited for, and its process group.
pub fn kill_group(leader: u32) {
    signal_group(leader, Signal::KILL);
    // It may have moved to another group.
    let _ = pid(leader).map(|leader| sys::kill_process(leader, Signal::KILL));
}

/// Kills what is left of a run whose leader has ended. Only for the runner: it kills every child.
pub fn kill_leftovers(leader: u32) {
    signal_group(leader, Signal::KILL);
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

fn children() -> Vec<Pid> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|number| pid(number.parse().ok()?)).collect()
}

fn signal_group(leader: u32, signal: Signal) {
    let _ = pid(leader).map(|leader| sys::kill_process_group(leader, signal));
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

/// Takes bytes that came from `OsStr::as_encoded_bytes`.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// Changes when a file is replaced, or written to and given its old date again.
pub type FileIdentity = (u64, i64, i64);

pub fn file_identity(metadata: &Metadata) -> FileIdentity {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

pub fn with_run_bit(permissions: Permissions) -> Permissions {
    Permissions::from_mode(permissions.mode() | 0o100)
}

/// Whether the owner can read and write a file, and it has no second name.
pub fn is_ours_alone(metadata: &Metadata) -> bool {
    metadata.mode() & 0o600 == 0o600 && metadata.nlink() == 1
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

/// Frees the disk blocks of part of a file, where the system can.
pub fn free_range(path: &Path, range: Range<u64>) {
    #[cfg(target_os = "linux")]
    if let Ok(file) = fs::File::options().write(true).open(path) {
        use rustix::fs::{FallocateFlags, fallocate};
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        let _ = fallocate(file, flags, range.start, range.end - range.start);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (path, range);
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

const OWNER_ONLY: u32 = 0o700;

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(OWNER_ONLY).create(path)
}

/// Gives the owner, and nobody else, every right to a folder.
pub fn unlock_folder(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.mode() & 0o777 == OWNER_ONLY {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
}
