//! A program or library on disk: where its functions start, what they are called, and how to leave their frames.

use std::collections::HashMap;
use std::fs::File;
use std::iter;
use std::ops::ControlFlow;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use memmap2::Mmap;
use object::pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION;
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, PeFile, PeFile32, PeFile64};
use object::{Object, ObjectSymbol, SymbolKind};
use pe_unwind_info::x86_64::{
    FunctionTableEntries, Register, RuntimeFunction, UnwindInfo, UnwindInfoTrailer, UnwindState,
};
use windows_sys::Win32::Storage::FileSystem::GetFinalPathNameByHandleW;

use crate::process::platform::windows::files::wide_text;
use crate::process::trace::{FunctionName, StackFrame, names::function_name};

/// Split functions refer to their first part, through no more links than this.
const MAX_CHAIN: usize = 32;

/// All addresses here count from the one at which the file is loaded.
pub struct Image {
    name: String,
    content: Mmap,
    pub size: u32,
    /// By the start of their function.
    names: HashMap<u32, Option<FunctionName>>,
}

impl Image {
    pub fn read(file: &File) -> Option<Self> {
        fn size<Headers: ImageNtHeaders>(file: PeFile<Headers>) -> u32 {
            file.nt_headers().optional_header().size_of_image()
        }
        // SAFETY: nobody can write to a file while a process has it loaded.
        let content = unsafe { Mmap::map(file) }.ok()?;
        let size = PeFile64::parse(&*content).map(size).or_else(|_| PeFile32::parse(&*content).map(size)).ok()?;
        // SAFETY: the handle is open, and the call writes no more than the buffer holds.
        let path = wide_text(|buffer| unsafe {
            GetFinalPathNameByHandleW(file.as_raw_handle(), buffer.as_mut_ptr(), buffer.len() as u32, 0)
        })?;
        Some(Self {
            name: Path::new(&path).file_name()?.to_string_lossy().into_owned(),
            content,
            size,
            names: HashMap::new(),
        })
    }

    /// A function that calls none and needs no stack has no entry in the table, so its start is not known.
    pub fn frame_at(&mut self, instruction: u32) -> StackFrame {
        let mut frame =
            StackFrame { file: self.name.clone(), instruction: instruction.into(), ..StackFrame::default() };
        let file = PeFile64::parse(&*self.content).ok();
        let start = file.as_ref().and_then(|file| function_parts(file, instruction).last()).map(|(start, _)| start);
        frame.offset = start.unwrap_or(instruction).into();
        if let (Some(file), Some(start)) = (file, start) {
            frame.function = self.names.entry(start).or_insert_with(|| name_at(&file, start)).clone();
        }
        frame
    }

    /// Moves `registers` to the caller of the frame that is at `instruction` and goes on at `resume`, and gives the
    /// return address. A 32-bit file has no table for that.
    ///
    /// The crate's own `unwind_frame` takes any jump at `resume` for the end of the function, and then loses its way.
    pub fn leave_frame(&self, resume: u32, instruction: u32, registers: &mut impl UnwindState) -> Option<u64> {
        let file = PeFile64::parse(&*self.content).ok()?;
        for (index, (start, unwinding)) in function_parts(&file, instruction).enumerate() {
            let has_run = |&(end, _): &(u8, _)| index > 0 || u32::from(end) <= resume - start;
            for (_, step) in unwinding.unwind_operations().filter(has_run) {
                if let ControlFlow::Break(caller) = unwinding.resolve_operation(registers, &step)? {
                    return Some(caller);
                }
            }
        }
        pop(registers)
    }
}

pub fn pop(registers: &mut impl UnwindState) -> Option<u64> {
    let top = registers.read_register(Register::RSP);
    registers.write_register(Register::RSP, top.checked_add(8)?);
    registers.read_stack(top)
}

/// The start and the prologue of the part of a function that holds `instruction`, then of each part that led to it.
fn function_parts<'a>(file: &PeFile64<'a>, instruction: u32) -> impl Iterator<Item = (u32, UnwindInfo<'a>)> {
    let (content, sections) = (file.data(), file.section_table());
    let read = move |part: &RuntimeFunction| {
        let unwinding = UnwindInfo::parse(sections.pe_data_at(content, part.unwind_info_address.get())?)?;
        Some((part.begin_address.get(), unwinding))
    };
    let table = file.data_directory(IMAGE_DIRECTORY_ENTRY_EXCEPTION).and_then(|it| it.data(content, &sections).ok());
    let first = table.and_then(|table| FunctionTableEntries::parse(table).lookup(instruction)).and_then(read);
    let parts = iter::successors(first, move |(_, unwinding)| match unwinding.trailer()? {
        UnwindInfoTrailer::ChainedUnwindInfo { chained } => read(chained),
        _ => None,
    });
    parts.take(MAX_CHAIN)
}

/// From the exports, or from the symbols that MinGW leaves in a file.
fn name_at(file: &PeFile64, start: u32) -> Option<FunctionName> {
    let exported = || {
        let table = file.export_table().ok()??;
        let (name, _) =
            table.name_iter().find(|&(_, index)| table.address_by_index(index).is_ok_and(|it| it == start))?;
        table.name_from_pointer(name).ok()
    };
    let address = file.relative_address_base() + u64::from(start);
    let symbol =
        || file.symbols().find(|it| it.kind() == SymbolKind::Text && it.address() == address)?.name_bytes().ok();
    Some(function_name(&String::from_utf8_lossy(exported().or_else(symbol)?)))
}
