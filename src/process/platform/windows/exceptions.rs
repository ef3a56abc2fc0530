//! The exit statuses that stand for an exception. Windows ends a process with the code of one that nobody handles.

use std::process::ExitStatus;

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
/// The signals of a crash, by the numbers of Cygwin, and so of MSYS2 and Git for Windows.
const SIGNALS: [(i32, &str); 6] =
    [(SIGILL, "SIGILL"), (SIGTRAP, "SIGTRAP"), (SIGABRT, "SIGABRT"), (8, "SIGFPE"), (10, "SIGBUS"), (11, "SIGSEGV")];
const SIGILL: i32 = 4;
const SIGTRAP: i32 = 5;
const SIGABRT: i32 = 6;

/// The code of the exception that ended a process, or the signal that ended one of Cygwin's.
pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    let code = status.code()?;
    let signal = SIGNALS.iter().map(|&(signal, _)| signal).find(|&signal| statuses_of_signal(signal).contains(&code));
    signal.or(is_exception(code).then_some(code))
}

/// The exit statuses of a program of Cygwin that dies of `signal`, without and with a core dump.
pub fn statuses_of_signal(signal: i32) -> Vec<i32> {
    vec![signal << 8, (signal | 0x80) << 8]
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
    matches!(signal, SIGABRT | SIGILL | SIGTRAP | STATUS_ILLEGAL_INSTRUCTION)
        || (is_exception(signal) && !is_fault(signal))
}

/// Small numbers are signals, as a POSIX shell for Windows reports them.
pub fn signal_name(signal: i32) -> String {
    match NAMES.iter().find(|&&(code, _)| code == signal) {
        Some((code, name)) => format!("{name} ({code:#010X})"),
        None if is_exception(signal) => format!("the exception {signal:#010X}"),
        None => match SIGNALS.iter().find(|&&(number, _)| number == signal) {
            Some((_, name)) => name.to_string(),
            None => format!("signal {signal}"),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::os::windows::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_shell_for_windows_that_dies_of_a_signal_has_crashed() {
        let signals = [2816, 35584, 1536, 256, 11].map(|code| fatal_signal(ExitStatus::from_raw(code)));
        assert_eq!(signals, [Some(11), Some(11), Some(6), None, None]);
    }
}
