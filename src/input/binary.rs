//! Modules as bytes: byte order, padding, several in a row, and among other data.

use std::borrow::Cow;

use memchr::memmem;
use spirv::Op;

use crate::module::grammar;
use crate::module::words::{HEADER_BYTES, LeadWord};

const MAGIC: [u8; 4] = spirv::MAGIC_NUMBER.to_le_bytes();

/// The order of the bytes in each word of a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    const BOTH: [Self; 2] = [Self::Little, Self::Big];

    /// The order of the magic number that `bytes` start with.
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        Self::BOTH.into_iter().find(|order| order.word(bytes, 0) == Some(spirv::MAGIC_NUMBER))
    }

    /// Turns little-endian bytes into this order, or back. Bytes after the last whole word stay as they are.
    pub fn apply(self, little_endian: &[u8]) -> Cow<'_, [u8]> {
        let mut bytes = Cow::Borrowed(little_endian);
        if self == Self::Big {
            bytes.to_mut().chunks_exact_mut(4).for_each(<[u8]>::reverse);
        }
        bytes
    }

    fn word(self, bytes: &[u8], offset: usize) -> Option<u32> {
        let word = *bytes.get(offset..)?.first_chunk()?;
        Some(if self == Self::Big { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }
}

/// A module that was cut out of some bytes.
pub struct BinaryModule {
    pub offset: usize,
    /// Little-endian.
    pub bytes: Vec<u8>,
    pub order: ByteOrder,
    /// The zero bytes after it that were left out.
    pub padding: usize,
    /// Whether it holds the end of a function.
    pub has_function: bool,
    /// Whether it ends where a module can, and not inside an instruction or a function.
    pub is_whole: bool,
}

/// Whether `bytes` start with the magic number and a version 1.x, which no mere mention of the number does.
pub fn starts_module(bytes: &[u8]) -> bool {
    let version = ByteOrder::of(bytes).and_then(|order| order.word(bytes, 4));
    matches!(version.map(u32::to_le_bytes), Some([0, _, 1, 0]))
}

/// Whether the last word of `bytes` reads as `OpFunctionEnd`.
pub fn ends_function(bytes: &[u8], order: ByteOrder) -> bool {
    let last = bytes.len().checked_sub(4).and_then(|offset| order.word(bytes, offset));
    last.map(LeadWord::of) == Some(LeadWord { opcode: Op::FunctionEnd as u16, word_count: 1 })
}

/// Bytes that start as a module are modules to their end, however damaged. Any others are a container.
pub fn modules(bytes: &[u8]) -> Vec<BinaryModule> {
    let Some(order) = ByteOrder::of(bytes) else { return embedded(bytes) };
    let mut modules = Vec::new();
    let mut offset = 0;
    while offset < bytes.len() {
        let module = up_to_next_module(bytes, offset, ByteOrder::of(&bytes[offset..]).unwrap_or(order));
        offset += module.bytes.len() + module.padding;
        modules.push(module);
    }
    modules
}

/// Walks from instruction to instruction until only zeros are left before the end or the next module.
fn up_to_next_module(all: &[u8], offset: usize, order: ByteOrder) -> BinaryModule {
    let bytes = &all[offset..];
    let (mut end, mut padding) = (HEADER_BYTES, 0);
    let (mut has_function, mut is_whole) = (false, false);
    while end < bytes.len() {
        let zeros = bytes[end..].iter().take_while(|&&byte| byte == 0).count();
        if end + zeros == bytes.len() || starts_module(&bytes[end + zeros..]) {
            padding = zeros;
            break;
        }
        let Some(lead) = order.word(bytes, end).map(LeadWord::of).filter(|lead| lead.word_count > 0) else {
            (end, is_whole) = (bytes.len(), false);
            break;
        };
        end += 4 * lead.word_count;
        is_whole = lead.opcode == Op::FunctionEnd as u16;
        has_function |= is_whole;
    }
    let bytes = order.apply(&bytes[..end.min(bytes.len())]).into_owned();
    BinaryModule { offset, bytes, order, padding, has_function, is_whole }
}

/// The modules among other data. Nothing tells their lengths, so each reaches as far as its words make sense.
pub fn embedded(bytes: &[u8]) -> Vec<BinaryModule> {
    let mut starts = Vec::new();
    for order in ByteOrder::BOTH {
        let magic = order.apply(&MAGIC);
        starts.extend(memmem::find_iter(bytes, &magic).filter(|&offset| starts_module(&bytes[offset..])));
    }
    starts.sort_unstable();
    let limits = starts.iter().skip(1).copied().chain([bytes.len()]);
    starts.iter().zip(limits).filter_map(|(&offset, limit)| module_among_data(&bytes[..limit], offset)).collect()
}

/// Gives none where no memory model follows the header: a program that reads SPIR-V holds the magic number too.
fn module_among_data(all: &[u8], offset: usize) -> Option<BinaryModule> {
    let bytes = &all[offset..];
    let order = ByteOrder::of(bytes)?;
    let (mut walked, mut end) = (HEADER_BYTES, HEADER_BYTES);
    let (mut has_model, mut has_function, mut in_function) = (false, false, false);
    // An unknown opcode may be other data, or newer than our grammar. The end of a function after it proves the latter.
    let mut is_in_doubt = false;
    while let Some(lead) = order.word(bytes, walked).map(LeadWord::of) {
        walked += 4 * lead.word_count;
        let op = grammar::lookup(lead.opcode.into()).map(|entry| entry.opcode);
        let is_between_functions = has_function && !in_function;
        if lead.word_count == 0 || walked > bytes.len() || (is_between_functions && !may_follow_function(op, lead)) {
            break;
        }
        match op {
            None | Some(Op::Nop) => is_in_doubt = true,
            Some(Op::MemoryModel) => has_model = true,
            Some(Op::Function | Op::GraphARM) => in_function = true,
            Some(Op::FunctionEnd | Op::GraphEndARM) => (has_function, in_function, is_in_doubt) = (true, false, false),
            Some(_) => {}
        }
        if !is_in_doubt {
            end = walked;
        }
    }
    if !has_model || end == HEADER_BYTES {
        return None;
    }
    let is_whole = !in_function && (has_function || end == bytes.len());
    Some(BinaryModule {
        offset,
        bytes: order.apply(&bytes[..end]).into_owned(),
        order,
        padding: 0,
        has_function,
        is_whole,
    })
}

fn may_follow_function(op: Option<Op>, lead: LeadWord) -> bool {
    match op {
        Some(Op::Function) => lead.word_count == 5,
        Some(Op::Line) => lead.word_count == 4,
        Some(Op::NoLine) => lead.word_count == 1,
        Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => lead.word_count >= 5,
        Some(Op::GraphEntryPointARM | Op::GraphARM) => true,
        _ => false,
    }
}
