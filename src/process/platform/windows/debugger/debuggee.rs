//! Walking the stack of a thread that is stopped.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ptr;

use pe_unwind_info::x86_64::{Register, UnwindState, XmmRegister};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, CONTEXT_CONTROL_AMD64, CONTEXT_INTEGER_AMD64, GetThreadContext, ReadProcessMemory, SetThreadContext,
    WriteProcessMemory,
};
use windows_sys::Win32::System::Memory::{MEMORY_BASIC_INFORMATION, VirtualQueryEx};

use super::image::{Image, pop};
use crate::process::trace::{StackFrame, walks::MAX_FRAMES};

const PAGE_BYTES: usize = 4096;

/// A process that is being debugged. The system owns its handles.
pub struct Debuggee {
    process: HANDLE,
    program_base: u64,
    pub threads: HashMap<u32, HANDLE>,
    /// The program and its libraries, by the address at which each is loaded.
    pub files: BTreeMap<u64, File>,
}

/// The general registers of one frame, in the order of their numbers.
struct Frame<'a> {
    debuggee: &'a Debuggee,
    registers: [u64; 16],
    /// The pages of the stack by their address. Reading a page of another process takes no longer than reading a word.
    pages: HashMap<u64, Option<[u8; PAGE_BYTES]>>,
}

#[repr(C, align(16))]
struct AlignedContext(CONTEXT);

impl Debuggee {
    pub fn new(process: HANDLE, program_base: u64) -> Self {
        Self { process, program_base, threads: HashMap::new(), files: BTreeMap::new() }
    }

    /// The innermost frame first. `exception` is the address of the instruction that raised one.
    pub fn stack(&self, thread: u32, exception: Option<u64>) -> Option<Vec<StackFrame>> {
        let (next_instruction, mut frame) = self.innermost_frame(thread)?;
        let mut address = exception.unwrap_or(next_instruction);
        let mut is_return_address = !self.is_code(address);
        if is_return_address {
            // A call through a bad pointer is its caller's fault.
            address = pop(&mut frame)?;
        }
        // A file is read anew for each stack, since Windows cannot remove one that is still mapped.
        let mut images = HashMap::new();
        let mut frames = Vec::new();
        while frames.len() < MAX_FRAMES && self.is_code(address) {
            let loaded = self.files.range(..=address).next_back().and_then(|(&base, file)| {
                let image = images.entry(base).or_insert_with(|| Image::read(file)).as_mut()?;
                let offset = u32::try_from(address - base).ok().filter(|&offset| offset < image.size)?;
                Some((base, image, offset))
            });
            let Some((base, image, offset)) = loaded else {
                // Nothing says where such code starts, or how to leave it.
                frames.push(StackFrame::default());
                break;
            };
            // A call may be the last instruction of its function.
            let instruction = offset.saturating_sub(is_return_address.into());
            frames.push(StackFrame { is_in_program: base == self.program_base, ..image.frame_at(instruction) });
            let Some(caller) = image.leave_frame(offset, instruction, &mut frame) else { break };
            (address, is_return_address) = (caller, true);
        }
        Some(frames)
    }

    /// Sets a breakpoint at `address`, and gives the byte that it replaces.
    pub fn set_breakpoint(&self, address: u64) -> Option<u8> {
        const INT3: u8 = 0xCC;
        let [replaced] = self.bytes_at(address)?;
        self.write_code(address, INT3).then_some(replaced)
    }

    /// Removes the breakpoint that `thread` has hit, and lets it run the instruction that was there.
    pub fn undo_breakpoint(&self, thread: u32, address: u64, replaced: u8) -> Option<()> {
        self.write_code(address, replaced);
        let mut context = self.context(thread)?;
        context.0.Rip = address;
        // SAFETY: the handle is open, and the call reads one context.
        (unsafe { SetThreadContext(*self.threads.get(&thread)?, &context.0) } != 0).then_some(())
    }

    /// Of a function that `thread` is just entering, if that is a 32-bit number.
    pub fn second_argument(&self, thread: u32) -> Option<i32> {
        Some(self.context(thread)?.0.Rdx as i32)
    }

    fn write_code(&self, address: u64, byte: u8) -> bool {
        let address = ptr::without_provenance(address as usize);
        // SAFETY: the handle is open, and the call reads one byte of ours.
        unsafe { WriteProcessMemory(self.process, address, (&raw const byte).cast(), 1, ptr::null_mut()) != 0 }
    }

    fn bytes_at<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let (mut bytes, address) = ([0; N], ptr::without_provenance(address as usize));
        // SAFETY: the handle is open, and the call writes at most `N` bytes.
        let result = unsafe { ReadProcessMemory(self.process, address, bytes.as_mut_ptr().cast(), N, ptr::null_mut()) };
        (result != 0).then_some(bytes)
    }

    fn context(&self, thread: u32) -> Option<AlignedContext> {
        let flags = CONTEXT_CONTROL_AMD64 | CONTEXT_INTEGER_AMD64;
        let mut context = AlignedContext(CONTEXT { ContextFlags: flags, ..Default::default() });
        // SAFETY: the handle is open, and the call writes one context.
        (unsafe { GetThreadContext(*self.threads.get(&thread)?, &mut context.0) } != 0).then_some(context)
    }

    fn innermost_frame(&self, thread: u32) -> Option<(u64, Frame<'_>)> {
        let AlignedContext(it) = self.context(thread)?;
        let low = [it.Rax, it.Rcx, it.Rdx, it.Rbx, it.Rsp, it.Rbp, it.Rsi, it.Rdi];
        let high = [it.R8, it.R9, it.R10, it.R11, it.R12, it.R13, it.R14, it.R15];
        let registers = [low, high].concat().try_into().ok()?;
        Some((it.Rip, Frame { debuggee: self, registers, pages: HashMap::new() }))
    }

    fn is_code(&self, address: u64) -> bool {
        /// The four protections whose names start with `PAGE_EXECUTE`.
        const EXECUTABLE: u32 = 0xF0;
        let mut region = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: the handle is open, and the call writes at most one such struct.
        unsafe {
            VirtualQueryEx(
                self.process,
                ptr::without_provenance(address as usize),
                &mut region,
                size_of::<MEMORY_BASIC_INFORMATION>(),
            )
        };
        region.Protect & EXECUTABLE != 0
    }
}

impl UnwindState for Frame<'_> {
    fn read_register(&mut self, register: Register) -> u64 {
        self.registers[register as usize]
    }

    fn read_stack(&mut self, address: u64) -> Option<u64> {
        let offset = address as usize % PAGE_BYTES;
        let start = address - offset as u64;
        let page = self.pages.entry(start).or_insert_with(|| self.debuggee.bytes_at(start)).as_ref()?;
        // A word on a misaligned stack may cross the end of its page.
        page[offset..].first_chunk().copied().or_else(|| self.debuggee.bytes_at(address)).map(u64::from_le_bytes)
    }

    fn write_register(&mut self, register: Register, value: u64) {
        self.registers[register as usize] = value;
    }

    fn write_xmm_register(&mut self, _register: XmmRegister, _value: u128) {}
}
