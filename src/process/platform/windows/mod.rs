//! Windows 10 and later.

#[cfg(target_arch = "x86_64")]
mod debugger;
#[cfg(not(target_arch = "x86_64"))]
mod debugger {
    pub(super) use crate::process::platform::windows::process_tree::wait_untraced as follow;
    pub const CAN_TRACE: bool = false;
}
mod dialogs;
mod exceptions;
mod files;
mod process_tree;
mod programs;

use std::ffi::OsString;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;
use std::{env, io, iter, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;
use windows_sys::core::BOOL;

use crate::threads::lock;

pub use self::{debugger::CAN_TRACE, exceptions::*, files::*, process_tree::*, programs::*};

/// What a tool prints for a line feed.
pub const LINE_END: &str = "\r\n";
pub const TEMPORARY_FOLDER_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP"];
pub const CAN_LIMIT_MEMORY: bool = true;
/// Under a debugger a tool's last-resort handler is not called, and many tools ask whether there is one.
pub const TOOLS_NOTICE_TRACING: bool = true;

/// Switches off the dialogs of a crash, also for all descendants, and puts the Vulkan SDK at the end of PATH.
pub fn prepare_to_spawn() {
    // SAFETY: it takes only a number.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX) };
    let Some(sdk) = env::var_os("VULKAN_SDK").map(|sdk| Path::new(&sdk).join("Bin")) else { return };
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    if !folders.contains(&sdk)
        && let Ok(path) = env::join_paths(folders.into_iter().chain([sdk]))
    {
        // SAFETY: on Windows the environment may be changed at any time.
        unsafe { env::set_var("PATH", path) };
    }
}

pub fn allow_open_files(_count: u64) {}

/// Calls `handle`, on another thread, with SIGINT for Ctrl-C or Ctrl-Break, and with SIGTERM when the console closes.
pub fn on_termination(handle: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    type Handler = Box<dyn FnMut(i32) + Send>;
    static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);
    /// Windows ends the process when the call for a closing console returns, and after this long in any case.
    const TIME_TO_CLOSE: Duration = Duration::from_secs(5);

    extern "system" fn on_event(event: u32) -> BOOL {
        let is_key = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
        if let Some(handle) = &mut *lock(&HANDLER) {
            handle(if is_key { SIGINT } else { SIGTERM });
        }
        if !is_key {
            thread::sleep(TIME_TO_CLOSE);
        }
        true.into()
    }
    *lock(&HANDLER) = Some(Box::new(handle));
    // SAFETY: the function has the type that is asked for, and lives as long as the process.
    if unsafe { SetConsoleCtrlHandler(Some(on_event), true.into()) } == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Ctrl-C does not reach a process of another group.
pub fn start_own_group(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// The file name, in lower case, of the program that started this one.
pub fn parent_program() -> Option<String> {
    static NAME: LazyLock<Option<String>> = LazyLock::new(|| {
        let processes = all_processes()?;
        let with_id = |id| processes.iter().find(|process| process.th32ProcessID == id);
        let name = with_id(with_id(std::process::id())?.th32ParentProcessID)?.szExeFile;
        Some(String::from_utf16_lossy(name.split(|&unit| unit == 0).next()?).to_lowercase())
    });
    NAME.clone()
}

fn all_processes() -> Option<Vec<PROCESSENTRY32W>> {
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the handle is new, and each call fills one entry that states its own size.
    unsafe {
        let list = HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
        let list = OwnedHandle::try_from(list).ok()?;
        let first = (Process32FirstW(list.as_raw_handle(), &mut entry) != 0).then_some(entry);
        Some(
            iter::successors(first, |_| (Process32NextW(list.as_raw_handle(), &mut entry) != 0).then_some(entry))
                .collect(),
        )
    }
}

/// The file of a running program cannot be removed here, so it needs no second path.
pub fn running_image() -> Option<&'static Path> {
    None
}

/// Takes bytes that came from `OsStr::as_encoded_bytes`.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
