//! Finding the stack of a crash among the processes of a run, as their debugger.
//!
//! This file answers the events of every process, and picks the death that ended the run. `debuggee` walks a stack, with
//! what `image` reads from the files.

mod debuggee;
mod image;

use std::collections::HashMap;
use std::fs::File;
use std::os::windows::io::{HandleOrNull, OwnedHandle};
use std::process::Child;
use std::sync::LazyLock;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::INFINITE;
use windows_sys::core::s;

use self::debuggee::Debuggee;
use super::exceptions::{ABORT_STATUS, is_exception, is_fault};
use crate::process::ending::{Ending, Exit};
use crate::process::trace::{CallStack, CrashCause, TraceResult, walks::HandledFaults};

pub const CAN_TRACE: bool = true;

/// Waits for a child that was started for debugging.
///
/// Call it on the thread that started the child, and then end that thread: this kills whatever is still debugged.
pub fn follow(mut leader: Child) -> Exit {
    let mut debugger = Debugger::default();
    let mut event = DEBUG_EVENT::default();
    // SAFETY: the call writes one event.
    while unsafe { WaitForDebugEvent(&mut event, INFINITE) } != 0 {
        let answer = debugger.answer(&event).unwrap_or(DBG_CONTINUE);
        // SAFETY: it takes only numbers.
        unsafe { ContinueDebugEvent(event.dwProcessId, event.dwThreadId, answer) };
        if event.dwDebugEventCode == EXIT_PROCESS_DEBUG_EVENT && event.dwProcessId == leader.id() {
            break;
        }
    }
    let ending = leader.wait().map_or(Ending::Exited(-1), Ending::of);
    let stack = ending.shell_status().and_then(|status| debugger.crashes.remove(&status));
    Exit { ending, trace: stack.map_or(TraceResult::Nothing, TraceResult::Crash) }
}

#[derive(Default)]
struct Debugger {
    processes: HashMap<u32, Process>,
    /// For each exit status, the stack of the last process that crashed with it.
    crashes: HashMap<i32, CallStack>,
}

struct Process {
    debuggee: Debuggee,
    /// The loader stops at a breakpoint once, for the debugger alone.
    has_loaded: bool,
    faults: HandledFaults,
    /// At the exception that no handler took.
    fatal: Option<CallStack>,
    /// The byte that our breakpoint at [`EXIT_CALL`] replaces. `abort` may end a process there, with no exception.
    exit_byte: Option<u8>,
    /// At that call, if its status was that of a crash.
    at_exit: Option<CallStack>,
}

impl Debugger {
    /// Gives how the thread is to go on, unless that is simply to continue.
    fn answer(&mut self, event: &DEBUG_EVENT) -> Option<NTSTATUS> {
        let (id, thread) = (event.dwProcessId, event.dwThreadId);
        // SAFETY: the code of an event says which member of its union is set. Its file handles are ours to close, and the
        // system keeps those of a process or thread open until that has ended.
        unsafe {
            let file = |handle| OwnedHandle::try_from(HandleOrNull::from_raw_handle(handle)).ok().map(File::from);
            if event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT {
                let created = event.u.CreateProcessInfo;
                let mut debuggee = Debuggee::new(created.hProcess, created.lpBaseOfImage.addr() as u64);
                debuggee.threads.insert(thread, created.hThread);
                debuggee.files.extend(file(created.hFile).map(|file| (created.lpBaseOfImage.addr() as u64, file)));
                self.processes.insert(id, Process::new(debuggee));
                return None;
            }
            let process = self.processes.get_mut(&id)?;
            let Debuggee { threads, files, .. } = &mut process.debuggee;
            match event.dwDebugEventCode {
                CREATE_THREAD_DEBUG_EVENT => drop(threads.insert(thread, event.u.CreateThread.hThread)),
                EXIT_THREAD_DEBUG_EVENT => drop(threads.remove(&thread)),
                LOAD_DLL_DEBUG_EVENT => {
                    drop(files.insert(event.u.LoadDll.lpBaseOfDll.addr() as u64, file(event.u.LoadDll.hFile)?))
                }
                UNLOAD_DLL_DEBUG_EVENT => drop(files.remove(&(event.u.UnloadDll.lpBaseOfDll.addr() as u64))),
                EXCEPTION_DEBUG_EVENT => return Some(process.answer_exception(thread, &event.u.Exception)),
                EXIT_PROCESS_DEBUG_EVENT => self.note_exit(id, event.u.ExitProcess.dwExitCode as i32),
                _ => {}
            }
        }
        None
    }

    fn note_exit(&mut self, id: u32, status: i32) {
        let Some(Process { faults, fatal, at_exit, .. }) = self.processes.remove(&id) else { return };
        // A wrapper such as `cmd.exe` exits with the status that its child died of, and its own stack says nothing.
        let Some(stack) = fatal.or(at_exit.filter(|_| !self.crashes.contains_key(&status))) else { return };
        self.crashes.insert(status, if stack.cause == CrashCause::Raised { faults.behind(stack) } else { stack });
    }
}

/// The system call through which every process ends itself. All processes have `ntdll.dll` at the same address.
static EXIT_CALL: LazyLock<u64> = LazyLock::new(|| {
    // SAFETY: both names end with a zero.
    let call = unsafe { GetProcAddress(GetModuleHandleA(s!("ntdll.dll")), s!("NtTerminateProcess")) };
    call.map_or(0, |call| call as usize as u64)
});

impl Process {
    fn new(debuggee: Debuggee) -> Self {
        Self { debuggee, has_loaded: false, faults: Default::default(), fatal: None, exit_byte: None, at_exit: None }
    }

    /// The debugger is told of an exception before the process's own handlers, and again if none of them takes it.
    fn answer_exception(&mut self, thread: u32, exception: &EXCEPTION_DEBUG_INFO) -> NTSTATUS {
        let (code, address) =
            (exception.ExceptionRecord.ExceptionCode, exception.ExceptionRecord.ExceptionAddress.addr() as u64);
        let cause = match code {
            STATUS_STACK_OVERFLOW => CrashCause::StackOverflow,
            _ if code == STATUS_BREAKPOINT || is_fault(code) => CrashCause::Fault,
            _ => CrashCause::Raised,
        };
        let walk = || Some(CallStack::new(self.debuggee.stack(thread, Some(address))?, cause));
        match code {
            _ if exception.dwFirstChance == 0 => self.fatal = walk(),
            STATUS_BREAKPOINT if !self.has_loaded => {
                self.has_loaded = true;
                self.exit_byte = self.debuggee.set_breakpoint(*EXIT_CALL);
                return DBG_CONTINUE;
            }
            STATUS_BREAKPOINT if address == *EXIT_CALL => {
                let status = self.debuggee.second_argument(thread);
                if status.is_some_and(is_exception) || status == ABORT_STATUS {
                    self.at_exit = walk().map(|stack| CallStack { cause: CrashCause::Raised, ..stack });
                }
                self.exit_byte.and_then(|byte| self.debuggee.undo_breakpoint(thread, address, byte));
                return DBG_CONTINUE;
            }
            // The second breakpoint of a 32-bit loader, and what `CloseHandle` raises only under a debugger.
            STATUS_WX86_BREAKPOINT | STATUS_INVALID_HANDLE => return DBG_CONTINUE,
            _ if is_fault(code) => self.faults.note(walk),
            _ => {}
        }
        DBG_EXCEPTION_NOT_HANDLED
    }
}
