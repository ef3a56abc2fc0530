//! A program or library on disk: where its functions start, what they are called, and how to leave their frames.

use std::collections::HashMap;
use std::fs::File;
use std::ops::{Deref, Range};
use std::sync::Arc;

use framehop::{
    CacheNative, FrameAddress, MayAllocateDuringUnwind, ModuleSectionInfo, UnwindRegsNative, Unwinder, UnwinderNative,
};
use gimli::{BaseAddresses, EhFrame, EhFrameHdr, NativeEndian, UnwindSection};
use memmap2::Mmap;
use object::read::elf::NativeElfFile;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};

use crate::process::trace::{FunctionName, names::function_name};

/// All addresses here are the file's own, as if it were loaded where its headers say.
pub struct ElfBinary {
    content: Arc<Mmap>,
    segments: Vec<ElfSegment>,
    /// `.eh_frame`, which describes the frame of each function. Stripping leaves it, since exceptions need it.
    frame_table: Option<ElfSection>,
    /// `.eh_frame_hdr`, a sorted index of that.
    frame_index: Option<ElfSection>,
    /// Sorted by address.
    symbols: Vec<ElfSymbol>,
    unwinder: UnwinderNative<ElfSection, MayAllocateDuringUnwind>,
    rules: CacheNative<MayAllocateDuringUnwind>,
    located: HashMap<u64, Located>,
}

/// The function around an address.
#[derive(Clone)]
pub struct Located {
    /// The address itself, if the file does not tell.
    pub start: u64,
    pub name: Option<FunctionName>,
    pub has_frame_table: bool,
}

struct ElfSegment {
    in_file: Range<u64>,
    address: u64,
}

struct ElfSymbol {
    addresses: Range<u64>,
    /// Where in the file the name is.
    name: Range<usize>,
}

#[derive(Clone)]
struct ElfSection {
    content: Arc<Mmap>,
    in_file: Range<usize>,
    address: u64,
}

impl Deref for ElfSection {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.content[self.in_file.clone()]
    }
}

/// All that the unwinder needs of a file.
struct FrameSections<'a> {
    table: Option<&'a ElfSection>,
    index: Option<&'a ElfSection>,
}

impl ModuleSectionInfo<ElfSection> for FrameSections<'_> {
    fn base_svma(&self) -> u64 {
        0
    }

    fn section_svma_range(&mut self, name: &[u8]) -> Option<Range<u64>> {
        let section = self.section_data(name)?;
        Some(section.address..section.address.checked_add(section.len() as u64)?)
    }

    fn section_data(&mut self, name: &[u8]) -> Option<ElfSection> {
        match name {
            b".eh_frame" => self.table.cloned(),
            b".eh_frame_hdr" => self.index.cloned(),
            _ => None,
        }
    }
}

impl ElfBinary {
    pub fn read(file: &File) -> Option<Self> {
        // SAFETY: it is only read while a process that has it loaded is stopped, and only if its date is unchanged.
        let content = Arc::new(unsafe { Mmap::map(file) }.ok()?);
        let elf = NativeElfFile::parse(&content[..]).ok()?;
        let section = |name| {
            let section = elf.section_by_name(name)?;
            let in_file = place_in(&content, section.data().ok()?)?;
            Some(ElfSection { content: Arc::clone(&content), in_file, address: section.address() })
        };
        let (frame_table, frame_index) = (section(".eh_frame"), section(".eh_frame_hdr"));
        let sections = FrameSections { table: frame_table.as_ref(), index: frame_index.as_ref() };
        let mut unwinder = UnwinderNative::new();
        unwinder.add_module(framehop::Module::new(String::new(), 0..u64::MAX, 0, sections));

        let mut segments = Vec::new();
        for segment in elf.segments() {
            let (offset, size) = segment.file_range();
            segments.push(ElfSegment { in_file: offset..offset.checked_add(size)?, address: segment.address() });
        }
        let symbols = function_symbols(&elf, &content);
        let (rules, located) = (CacheNative::new_in(), HashMap::new());
        Some(Self { content, segments, frame_table, frame_index, symbols, unwinder, rules, located })
    }

    pub fn address_of(&self, file_offset: u64) -> Option<u64> {
        let segment = self.segments.iter().find(|segment| segment.in_file.contains(&file_offset))?;
        segment.address.checked_add(file_offset - segment.in_file.start)
    }

    pub fn locate(&mut self, address: u64) -> Located {
        if let Some(located) = self.located.get(&address) {
            return located.clone();
        }
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.addresses.start <= address)];
        let symbol = before.last().filter(|symbol| symbol.addresses.contains(&address));
        let start = self.start_in_frame_table(address);
        let located = Located {
            start: start.or(symbol.map(|symbol| symbol.addresses.start)).unwrap_or(address),
            name: symbol.map(|symbol| function_name(&String::from_utf8_lossy(&self.content[symbol.name.clone()]))),
            has_frame_table: start.is_some(),
        };
        self.located.insert(address, located.clone());
        located
    }

    fn start_in_frame_table(&self, address: u64) -> Option<u64> {
        let section = self.frame_table.as_ref()?;
        let table = EhFrame::new(section, NativeEndian);
        let bases = BaseAddresses::default().set_eh_frame(section.address);
        let entry = match &self.frame_index {
            Some(index) => {
                let bases = bases.set_eh_frame_hdr(index.address);
                let index = EhFrameHdr::new(index, NativeEndian).parse(&bases, size_of::<u64>() as u8).ok()?;
                index.table()?.fde_for_address(&table, &bases, address, EhFrame::cie_from_offset)
            }
            None => table.fde_for_address(&bases, address, EhFrame::cie_from_offset),
        };
        Some(entry.ok()?.initial_address())
    }

    /// Moves `registers` to the caller of the frame at `address`, and gives the return address as the process has it.
    pub fn leave_frame(
        &mut self,
        address: FrameAddress,
        registers: &mut UnwindRegsNative,
        read_word: impl Fn(u64) -> Option<u64>,
    ) -> Option<u64> {
        let mut read = |address| read_word(address).ok_or(());
        self.unwinder.unwind_frame(address, registers, &mut self.rules, &mut read).ok()?
    }
}

fn function_symbols(elf: &NativeElfFile, content: &[u8]) -> Vec<ElfSymbol> {
    // The full table holds the exported names too.
    let table = if elf.symbol_table().is_some() { elf.symbols() } else { elf.dynamic_symbols() };
    let mut symbols = Vec::new();
    for symbol in table.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0) {
        if let Some(name) = symbol.name_bytes().ok().and_then(|name| place_in(content, name)) {
            symbols
                .push(ElfSymbol { addresses: symbol.address()..symbol.address().saturating_add(symbol.size()), name });
        }
    }
    symbols.sort_by_key(|symbol| symbol.addresses.start);
    symbols
}

/// Where `part` lies in `whole`, if it does.
fn place_in(whole: &[u8], part: &[u8]) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (start + part.len() <= whole.len()).then_some(start..start + part.len())
}
