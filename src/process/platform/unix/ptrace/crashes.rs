//! The signals and deaths among the processes of one run, and which of them ended it.
//!
//! A signal is only noted when it arrives, since a program may handle thousands and go on. Stacks are walked when a
//! thread is about to end, and for the first few faults that a handler takes.

use std::collections::HashMap;
use std::iter;

use super::calls::{self, ThreadId};
use super::registers::Registers;
use super::tracee::{self, Tracee};
use super::unwind::{self, CrashSignal, SignalSource};
use crate::process::trace::{CallStack, CrashCause, walks::HandledFaults};

const CRASH_SIGNALS: [i32; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT, libc::SIGSYS];
/// So many of a thread's last signals are kept. It is more than handlers nest.
const SIGNALS_KEPT: usize = 8;
/// A shell that dies of such a signal passes on what happened elsewhere, and its own stack says nothing.
const SHELLS: [&str; 7] = ["sh", "dash", "bash", "zsh", "ksh", "mksh", "busybox"];

#[derive(Default)]
pub struct Crashes {
    /// The oldest first.
    signals: HashMap<ThreadId, Vec<CrashSignal>>,
    /// By process.
    handled: HashMap<ThreadId, HandledFaults>,
    /// In the order of their deaths.
    crashed: Vec<CrashedProcess>,
}

struct CrashedProcess {
    /// The process, its parent, and so on.
    lineage: Vec<ThreadId>,
    /// The signal that its parent is told of.
    signal: i32,
    stack: CallStack,
    blame: Blame,
}

/// How sure it is that a thread has brought its process down, the least sure first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Blame {
    GotTheSignalOfItsProcess,
    WasHandlingACrash,
    GotItsOwnSignal,
}

impl Crashes {
    /// `thread` has stopped, and is about to get the signal `number`.
    pub fn note_signal(&mut self, thread: ThreadId, number: i32) {
        if !CRASH_SIGNALS.contains(&number) {
            return;
        }
        let (Some(source), Some(registers)) = (signal_source(thread), Registers::of(thread)) else { return };
        let signals = self.signals.entry(thread).or_default();
        // A handler that raises its signal again and returns gets it at the same place. The first one tells more.
        let is_repeat =
            signals.last().is_some_and(|last| last.number == number && last.registers.is_same_place(&registers));
        if is_repeat && !matches!(source, SignalSource::Processor { .. }) {
            return;
        }
        if signals.len() == SIGNALS_KEPT {
            signals.remove(0);
        }
        let signal = CrashSignal { number, registers, source };
        if matches!(source, SignalSource::Processor { .. })
            && tracee::has_handler(thread, number)
            && let Some(process) = tracee::status_number(thread, "Tgid:")
        {
            let walk = || Some(unwind::stack_at(&Tracee::open(thread)?, signal, signals));
            self.handled.entry(process).or_default().note(walk);
        }
        signals.push(signal);
    }

    /// `thread` has stopped at its exit. Its process ends of `signal`, or with the status that stands for that.
    pub fn note_exit(&mut self, thread: ThreadId, signal: Option<i32>) {
        if let Some(signals) = self.signals.remove(&thread)
            && let Some(signal) = signal
            && !SHELLS.contains(&tracee::program_name(thread).as_str())
            && let Some(crashed) = examine(thread, signal, &signals)
        {
            self.add(crashed);
        }
    }

    fn add(&mut self, mut crashed: CrashedProcess) {
        let process = crashed.lineage[0];
        if let Some(known) = self.crashed.iter().position(|other| other.lineage[0] == process) {
            if self.crashed[known].blame >= crashed.blame {
                return;
            }
            self.crashed.remove(known);
        }
        // A wrapper such as `timeout` raises the signal that its child died of.
        if crashed.stack.cause == CrashCause::Raised
            && let Some(descendant) = self.crashed.iter().rfind(|other| other.lineage.contains(&process))
            && descendant.signal == crashed.signal
        {
            crashed.stack = descendant.stack.clone();
        } else if crashed.stack.cause == CrashCause::Raised
            && let Some(handled) = self.handled.get(&process)
        {
            crashed.stack = handled.behind(crashed.stack);
        }
        self.crashed.push(crashed);
    }

    /// The stack of the last process that died of `signal`.
    pub fn stack_for(self, signal: i32) -> Option<CallStack> {
        self.crashed.into_iter().rfind(|crashed| crashed.signal == signal).map(|crashed| crashed.stack)
    }
}

/// Gives `None` for a signal from another process, which finds a thread at any place.
fn signal_source(thread: ThreadId) -> Option<SignalSource> {
    let info = calls::signal_info(thread)?;
    // SAFETY: these read integers of a struct that is fully initialised.
    let (address, sender) = unsafe { (info.si_addr().addr() as u64, info.si_pid()) };
    if info.si_code > 0 {
        return Some(SignalSource::Processor { address });
    }
    // The sender is given by its number in the tracee's own namespace.
    if Some(sender) != tracee::status_number(thread, "NStgid:") {
        return None;
    }
    Some(if info.si_code == libc::SI_TKILL { SignalSource::Thread } else { SignalSource::Process })
}

fn examine(thread: ThreadId, signal: i32, signals: &[CrashSignal]) -> Option<CrashedProcess> {
    let (tracee, registers) = (Tracee::open(thread)?, Registers::of(thread)?);
    let (&last, earlier) = signals.split_last()?;
    let (stack, blame) = if last.number == signal && last.registers.is_same_place(&registers) {
        let is_its_own = last.source != SignalSource::Process;
        let blame = if is_its_own { Blame::GotItsOwnSignal } else { Blame::GotTheSignalOfItsProcess };
        (unwind::stack_at(&tracee, last, earlier), blame)
    } else {
        (unwind::stack_being_handled(&tracee, registers, signals)?, Blame::WasHandlingACrash)
    };
    let process = tracee::status_number(thread, "Tgid:")?;
    let lineage = iter::successors(Some(process), |&child| tracee::status_number(child, "PPid:")).collect();
    Some(CrashedProcess { lineage, signal, stack, blame })
}
