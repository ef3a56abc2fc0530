//! The exit statuses that stand for an exception. Windows ends a process with the code of one that nobody handles.

use std::process::ExitStatus;

use signal_hook::consts::{SIGABRT, SIGILL};
use windows_sys::Win32::Foundation::*;

/// With this, `abort` ends a debug build or one by MinGW. In a release build it raises an exception.
pub const ABORT_STATUS: Option<i32> = Some(3);
/// What `cmd.exe` gives for an unknown name, and the loader for a program whose libraries it cannot load.
pub const FAILURES_TO_START: &[i32] =
    &[9009, STATUS_DLL_NOT_FOUND, STATUS_ENTRYPOINT_NOT_FOUND, STATUS_ORDINAL_NOT_FOUND, STATUS_INVALID_IMAGE_FORMAT];

const MSVC_EXCEPTION: i32 = 0xE06D_7363_u32 as i32;
const GCC_EXCEPTION: i32 = 0x2047_4343;
const NAMES: [(i32, &str); 13] = [
    (STATUS_ACCESS_VIOLATION, "an access violation"),
    (STATUS_STACK_OVERFLOW, "a stack overflow"),
    (STATUS_ILLEGAL_INSTRUCTION, "an illegal instruction"),
    (STATUS_PRIVILEGED_INSTRUCTION, "a privileged instruction"),
    (STATUS_INTEGER_DIVIDE_BY_ZERO, "a division by zero"),
    (STATUS_INTEGER_OVERFLOW, "an integer overflow"),
    (STATUS_BREAKPOINT, "a breakpoint"),
    (STATUS_ASSERTION_FAILURE, "a failed assertion"),
    (STATUS_HEAP_CORRUPTION, "heap corruption"),
    (STATUS_STACK_BUFFER_OVERRUN, "an abort or a failed security check"),
    (STATUS_FATAL_APP_EXIT, "a fatal exit"),
    (MSVC_EXCEPTION, "an uncaught C++ exception"),
    (GCC_EXCEPTION, "an uncaught C++ exception"),
];

/// The code of the exception that ended a process.
pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.code().filter(|&code| is_exception(code))
}

/// A tool may also exit with -1, or with an HRESULT such as 0x80004005. Those are ordinary errors.
pub(super) fn is_exception(code: i32) -> bool {
    // The system's errors, those of programs, and the warnings that the processor raises.
    let is_in_range =
        matches!(code as u32, 0xC000_0000..=0xCFFF_FFFF | 0xE000_0000..=0xEFFF_FFFF | 0x8000_0001..=0x8000_0004);
    (is_in_range || NAMES.iter().any(|&(named, _)| named == code)) && !FAILURES_TO_START.contains(&code)
}

/// Whether the processor raises this exception for an instruction that it cannot carry out.
pub(super) fn is_fault(code: i32) -> bool {
    // The range holds the exceptions of arithmetic, and ends with that of a privileged instruction.
    (STATUS_ARRAY_BOUNDS_EXCEEDED..=STATUS_PRIVILEGED_INSTRUCTION).contains(&code)
        || matches!(
            code,
            STATUS_ACCESS_VIOLATION | STATUS_IN_PAGE_ERROR | STATUS_ILLEGAL_INSTRUCTION | STATUS_STACK_OVERFLOW
        )
}

/// Whether a program dies of this exception or signal when it gives up, as against when it faults.
pub fn is_deliberate(signal: i32) -> bool {
    matches!(signal, SIGABRT | SIGILL | STATUS_ILLEGAL_INSTRUCTION) || (is_exception(signal) && !is_fault(signal))
}

/// Small numbers are signals, as a POSIX shell for Windows reports them.
pub fn signal_name(signal: i32) -> String {
    match NAMES.iter().find(|&&(code, _)| code == signal) {
        Some((code, name)) => format!("{name} ({code:#010X})"),
        None if is_exception(signal) => format!("the exception {signal:#010X}"),
        None => signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned),
    }
}
