//! A program or library on disk: where its functions start, what they are called, and how to leave their frames.

use std::collections::HashMap;
use std::fs::File;
use std::iter;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use memmap2::Mmap;
use object::pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION;
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, PeFile, PeFile32, PeFile64};
use object::{Object, ObjectSymbol, SymbolKind};
use pe_unwind_info::x86_64::{FunctionTableEntries, UnwindInfo, UnwindInfoTrailer, UnwindState};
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
        let start = file.as_ref().and_then(|file| function_start(file, instruction));
        frame.offset = start.unwrap_or(instruction).into();
        if let (Some(file), Some(start)) = (file, start) {
            frame.function = self.names.entry(start).or_insert_with(|| name_at(&file, start)).clone();
        }
        frame
    }

    /// Moves `registers` to the caller of the frame that goes on at `resume`, and gives the return address.
    ///
    /// A 32-bit file has no table for that.
    pub fn leave_frame(&self, resume: u32, instruction: u32, registers: &mut impl UnwindState) -> Option<u64> {
        let file = PeFile64::parse(&*self.content).ok()?;
        let functions = functions(&file)?;
        let is_past_the_end = functions.lookup(instruction).is_some_and(|it| it.end_address.get() == resume);
        let (content, sections) = (file.data(), file.section_table());
        let bytes_at = move |address| sections.pe_data_at(content, address);
        functions.unwind_frame(registers, bytes_at, if is_past_the_end { instruction } else { resume })
    }
}

fn functions<'a>(file: &PeFile64<'a>) -> Option<FunctionTableEntries<'a>> {
    let table = file.data_directory(IMAGE_DIRECTORY_ENTRY_EXCEPTION)?.data(file.data(), &file.section_table());
    Some(FunctionTableEntries::parse(table.ok()?))
}

fn function_start(file: &PeFile64, instruction: u32) -> Option<u32> {
    let parts = iter::successors(functions(file)?.lookup(instruction), |part| {
        let unwinding = file.section_table().pe_data_at(file.data(), part.unwind_info_address.get())?;
        match UnwindInfo::parse(unwinding)?.trailer()? {
            UnwindInfoTrailer::ChainedUnwindInfo { chained } => Some(chained),
            _ => None,
        }
    });
    Some(parts.take(MAX_CHAIN).last()?.begin_address.get())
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
