//! Walking the stack of a thread that is stopped.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;

use framehop::FrameAddress;

use super::elf::ElfBinary;
use super::registers::Registers;
use super::tracee::{Mapping, Tracee};
use crate::process::trace::{CallStack, CrashCause, StackFrame, walks::MAX_FRAMES};
use crate::threads::lock;

/// A command that builds a new program in each run must not fill the runner with old ones.
const MAX_BINARIES: usize = 64;
/// A function touches memory at most this far from its stack pointer when it makes room for its frame.
const STACK_REACH: u64 = 64 << 10;

/// Each file is read once, for all the runs of this runner.
static BINARIES: Mutex<BTreeMap<FileVersion, Option<ElfBinary>>> = Mutex::new(BTreeMap::new());

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileVersion {
    device: u64,
    inode: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

/// A signal of a crash that a thread has got. It may have survived it.
#[derive(Clone, Copy)]
pub struct CrashSignal {
    pub number: i32,
    pub registers: Registers,
    pub source: SignalSource,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignalSource {
    /// With the address that it could not use, if that was the trouble.
    Processor { address: u64 },
    /// The thread raised it.
    Thread,
    /// The process sent it to itself, so any of its threads may have got it.
    Process,
}

/// The stack at the signal that began it all: `signal` itself, or the one of `earlier` in whose handler it arose.
pub fn stack_at(tracee: &Tracee, signal: CrashSignal, earlier: &[CrashSignal]) -> CallStack {
    let walk = walk(tracee, signal.registers);
    stack_below_handler(tracee, &walk, earlier).unwrap_or(CallStack::new(walk.frames, cause(tracee, signal)))
}

/// The stack at the one of `signals` whose handler a thread with these registers is running, if there is one.
pub fn stack_being_handled(tracee: &Tracee, registers: Registers, signals: &[CrashSignal]) -> Option<CallStack> {
    stack_below_handler(tracee, &walk(tracee, registers), signals)
}

fn stack_below_handler(tracee: &Tracee, walk: &StackWalk, signals: &[CrashSignal]) -> Option<CallStack> {
    let saved = walk.signal_frame?.checked_add(Registers::SAVED_STACK_POINTER)?;
    let (stack_pointer, instruction) = (tracee.word_at(saved)?, tracee.word_at(saved + 8)?);
    let was_interrupted =
        |it: &CrashSignal| it.registers.stack_pointer() == stack_pointer && it.registers.instruction == instruction;
    let handled = signals.iter().position(was_interrupted)?;
    Some(stack_at(tracee, signals[handled], &signals[..handled]))
}

fn cause(tracee: &Tracee, signal: CrashSignal) -> CrashCause {
    let SignalSource::Processor { address } = signal.source else { return CrashCause::Raised };
    let top = signal.registers.stack_pointer();
    let is_off_the_stack = !tracee.mapping_at(top).is_some_and(|mapping| mapping.is_writable);
    let has_hit_its_end = address <= top && top - address < STACK_REACH;
    if signal.number == libc::SIGSEGV && (is_off_the_stack || has_hit_its_end) {
        CrashCause::StackOverflow
    } else {
        CrashCause::Fault
    }
}

#[derive(Default)]
struct StackWalk {
    frames: Vec<StackFrame>,
    /// If the outermost frame is a signal handler, where the kernel has put what that interrupted.
    signal_frame: Option<u64>,
}

fn walk(tracee: &Tracee, mut registers: Registers) -> StackWalk {
    let mut walk = StackWalk::default();
    let code_at = |address| tracee.mapping_at(address).filter(|mapping| mapping.is_executable);
    let mut next = Some(FrameAddress::from_instruction_pointer(registers.instruction));
    if code_at(registers.instruction).is_none() {
        // A call through a bad pointer is its caller's fault.
        next = registers.undo_call(|address| tracee.word_at(address)).and_then(FrameAddress::from_return_address);
    }
    let mut binaries = lock(&BINARIES);
    if binaries.len() > MAX_BINARIES {
        binaries.clear();
    }
    while let Some(address) = next
        && walk.frames.len() < MAX_FRAMES
    {
        if tracee.word_at(address.address()).map(u64::to_ne_bytes) == Some(Registers::HANDLER_RETURN) {
            walk.signal_frame = Some(registers.stack_pointer());
            break;
        }
        let Some(mapping) = code_at(address.address_for_lookup()) else { break };
        let Some(binary) = tracee.open_file(mapping).and_then(|file| binary_in(&mut binaries, &file)) else {
            // Nothing says where such code starts, or how to leave it.
            walk.frames.push(StackFrame::default());
            break;
        };
        next = walk.step(tracee, mapping, binary, address, &mut registers);
    }
    walk
}

impl StackWalk {
    /// Adds the frame at `address`, and gives that of its caller.
    fn step(
        &mut self,
        tracee: &Tracee,
        mapping: &Mapping,
        binary: &mut ElfBinary,
        address: FrameAddress,
        registers: &mut Registers,
    ) -> Option<FrameAddress> {
        let in_file =
            binary.address_of(address.address_for_lookup() - mapping.addresses.start + mapping.file_offset)?;
        let located = binary.locate(in_file);
        self.frames.push(StackFrame {
            file: mapping.file_name(),
            is_in_program: tracee.is_program(mapping),
            offset: located.start,
            instruction: in_file,
            function: located.name,
        });
        // Without a table, the unwinder takes an innermost function for one that has no frame, and would read a stale
        // word as its caller. As any other function, it is left by its frame pointer.
        let address = if address.is_return_address() || !located.has_frame_table {
            FrameAddress::from_return_address(in_file.checked_add(1)?)?
        } else {
            FrameAddress::from_instruction_pointer(in_file)
        };
        let caller = binary.leave_frame(address, &mut registers.unwinding, |address| tracee.word_at(address))?;
        FrameAddress::from_return_address(caller)
    }
}

fn binary_in<'a>(binaries: &'a mut BTreeMap<FileVersion, Option<ElfBinary>>, file: &File) -> Option<&'a mut ElfBinary> {
    let metadata = file.metadata().ok()?;
    let version = FileVersion {
        device: metadata.dev(),
        inode: metadata.ino(),
        changed_seconds: metadata.ctime(),
        changed_nanoseconds: metadata.ctime_nsec(),
    };
    binaries.entry(version).or_insert_with(|| ElfBinary::read(file)).as_mut()
}
