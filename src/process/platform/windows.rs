//! Windows. A process tree is killed by `taskkill`, which misses descendants whose parent has ended.

use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::ops::Range;
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, thread};

use signal_hook::consts::{SIGABRT, SIGFPE, SIGILL, SIGINT, SIGSEGV};

use crate::process::ending::{Ending, Exit};

/// Shell lines are POSIX everywhere; Git for Windows and MSYS2 bring this shell.
pub const SHELL: &str = "sh";
pub const TEMPORARY_FOLDER_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP"];
pub const CAN_TRACE: bool = false;
pub const CAN_LIMIT_MEMORY: bool = false;

pub fn prepare_to_spawn() {}

pub fn allow_open_files(_count: u64) {}

pub fn on_termination(mut handle: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, Arc::clone(&interrupted))?;
    thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(Duration::from_millis(100));
            if interrupted.swap(false, Ordering::Relaxed) {
                handle(SIGINT);
            }
        }
    })?;
    Ok(())
}

pub fn running_image() -> Option<&'static Path> {
    None
}

pub fn start_own_group(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

pub fn is_unknown_format(error: &io::Error) -> bool {
    const ERROR_BAD_EXE_FORMAT: i32 = 193;
    error.raw_os_error() == Some(ERROR_BAD_EXE_FORMAT)
}

/// Tells the exceptions that end a process as the signals that they would be elsewhere.
pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    match status.code()? as u32 {
        0xC000_0005 | 0xC000_00FD => Some(SIGSEGV), // access violation, stack overflow
        0xC000_001D => Some(SIGILL),
        0xC000_0094 => Some(SIGFPE),
        0xC000_0409 => Some(SIGABRT), // fail fast, as `abort` does in a release build
        _ => None,
    }
}

pub fn wait(mut leader: Child, _is_traced: bool) -> Exit {
    leader.wait().map_or(Ending::Exited(-1), Ending::of).untraced()
}

pub struct ProcessTree(u32);

impl ProcessTree {
    pub fn prepare() {}

    pub fn spawn(mut command: Command, _memory_limit: Option<u64>, _is_traced: bool) -> io::Result<(Self, Child)> {
        start_own_group(&mut command);
        command.spawn().map(|child| (Self(child.id()), child))
    }

    pub fn ask_to_end(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &self.0.to_string()]).output();
    }

    pub fn kill_leftovers(self) {}
}

pub fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub type FileIdentity = u64;

pub fn file_identity(metadata: &Metadata) -> FileIdentity {
    metadata.creation_time()
}

pub fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn with_run_bit(permissions: Permissions) -> Permissions {
    permissions
}

/// A second name of a file cannot be seen here, so none is known to be.
pub fn is_ours_alone(_metadata: &Metadata) -> bool {
    false
}

pub fn is_executable(_metadata: &Metadata) -> bool {
    true
}

pub fn free_range(_path: &Path, _range: Range<u64>) {}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let linked =
        if link.with_file_name(target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) };
    linked.map_err(|error| io::Error::other(format!("{error}; links need Developer Mode, or use --no-sandbox")))
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn unlock_folder(_path: &Path, _metadata: &Metadata) -> io::Result<()> {
    Ok(())
}
