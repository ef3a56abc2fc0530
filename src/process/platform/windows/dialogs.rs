//! The "Abort, Retry, Ignore" box of a debug build. The C runtime shows it for a failed assertion and for `abort`, and only
//! the program itself can switch it off.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::{iter, ptr};

use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::System::JobObjects::IsProcessInJob;
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_INFORMATION};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    FindWindowExW, GetDlgItem, GetWindowThreadProcessId, IDABORT, PostMessageW, WM_COMMAND,
};
use windows_sys::core::w;

/// Presses "Abort" in each dialog that a process of `job` shows.
pub fn abort_all(job: &OwnedHandle) {
    // SAFETY: these calls take any window handle, even a stale one, and the name of the dialogs' class ends with a zero.
    unsafe {
        let next = |after: &HWND| {
            Some(FindWindowExW(ptr::null_mut(), *after, w!("#32770"), ptr::null())).filter(|it| !it.is_null())
        };
        for dialog in iter::successors(next(&ptr::null_mut()), next) {
            if !GetDlgItem(dialog, IDABORT).is_null() && belongs_to(dialog, job) {
                PostMessageW(dialog, WM_COMMAND, IDABORT as usize, 0);
            }
        }
    }
}

fn belongs_to(window: HWND, job: &OwnedHandle) -> bool {
    let (mut id, mut is_in_job) = (0, 0);
    // SAFETY: the process handle is new, and each call writes one number.
    unsafe {
        GetWindowThreadProcessId(window, &mut id);
        let process = HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_INFORMATION, 0, id));
        let Ok(process) = OwnedHandle::try_from(process) else { return false };
        IsProcessInJob(process.as_raw_handle(), job.as_raw_handle(), &mut is_in_job);
    }
    is_in_job != 0
}
