//! The processes of one run, as a job object. No process can leave it, and all die with the runner that holds it.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{io, ptr, thread};

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, DEBUG_PROCESS};

use super::{debugger, dialogs};
use crate::process::ending::{Ending, Exit};
use crate::process::limits::Limits;

/// A process that is stuck in a driver may never end. Its files then stay locked, and the next run gets a new sandbox.
const TIME_TO_DIE: Duration = Duration::from_secs(10);

// The standard library does not hand out a child's first thread, which `ResumeThread` would need.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

pub struct ProcessTree {
    job: OwnedHandle,
    leader: u32,
}

impl ProcessTree {
    pub fn prepare() {}

    pub fn spawn(mut command: Command, limits: Limits, is_traced: bool) -> io::Result<(Self, Child)> {
        let job = new_job(limits)?;
        // It waits until it is in the job, so that no child of its own can start outside.
        let mut flags = CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED;
        if is_traced && debugger::CAN_TRACE {
            flags |= DEBUG_PROCESS;
            // Otherwise a debugged process gets a slower heap with another layout, which hides some bugs.
            command.env("_NO_DEBUG_HEAP", "1");
        }
        let mut child = command.creation_flags(flags).spawn()?;
        let process = child.as_raw_handle();
        // SAFETY: both handles are open.
        if unsafe { AssignProcessToJobObject(job.as_raw_handle(), process) == 0 || NtResumeProcess(process) < 0 } {
            let error = io::Error::last_os_error();
            let _ = child.kill();
            return Err(error);
        }
        Ok((Self { job, leader: child.id() }, child))
    }

    /// What all processes have used so far, in user and system mode.
    pub fn processor_time(&self) -> Duration {
        let account = self.account();
        Duration::from_nanos((account.TotalUserTime + account.TotalKernelTime) as u64 * 100)
    }

    /// Lets a process that waits in the dialog of a failed assertion go on to its end.
    pub fn answer_dialogs(&self) {
        dialogs::abort_all(&self.job);
    }

    pub fn ask_to_end(&self) {
        // SAFETY: it takes only numbers.
        unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, self.leader) };
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    /// Kills what is left once the leader has ended, and waits until its files are free.
    pub fn kill_leftovers(self) {
        let started = Instant::now();
        while self.account().ActiveProcesses > 0 && started.elapsed() < TIME_TO_DIE {
            self.kill();
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn account(&self) -> JOBOBJECT_BASIC_ACCOUNTING_INFORMATION {
        let mut account = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, size) = (self.job.as_raw_handle(), size_of_val(&account) as u32);
        // SAFETY: the handle is open, and the call writes at most `size` bytes.
        unsafe {
            QueryInformationJobObject(
                job,
                JobObjectBasicAccountingInformation,
                (&raw mut account).cast(),
                size,
                ptr::null_mut(),
            )
        };
        account
    }
}

fn new_job(limits: Limits) -> io::Result<OwnedHandle> {
    let mut rules = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // The second flag forbids the dialog of a crash even to a process that asks for it again.
    rules.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    if let Some(bytes) = limits.memory {
        rules.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
        rules.ProcessMemoryLimit = bytes.try_into().unwrap_or(usize::MAX);
    }
    // SAFETY: the handle is new, and the second call reads as many bytes as `rules` has.
    unsafe {
        let job = HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null()));
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let size = size_of_val(&rules) as u32;
        match SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const rules).cast(),
            size,
        ) {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(job),
        }
    }
}

/// Waits for the leader of a tree. Call it on the thread that started it, and then end that thread.
pub fn wait(leader: Child, is_traced: bool) -> Exit {
    if is_traced { debugger::follow(leader) } else { wait_untraced(leader) }
}

pub(super) fn wait_untraced(mut leader: Child) -> Exit {
    leader.wait().map_or(Ending::Exited(-1), Ending::of).untraced()
}
