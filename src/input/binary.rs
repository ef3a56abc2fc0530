//! Modules as bytes: byte order, padding, and several in a row.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use super::Input;

pub const HEADER_BYTES: usize = 20;
const MAGIC: [u8; 4] = spirv::MAGIC_NUMBER.to_le_bytes();

/// The order of the bytes in each word of a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The order of the magic number that `bytes` start with.
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        [Self::Little, Self::Big].into_iter().find(|order| bytes.starts_with(&order.apply(&MAGIC)))
    }

    /// Turns little-endian bytes into this order, or back. Bytes after the last whole word stay as they are.
    pub fn apply(self, little_endian: &[u8]) -> Cow<'_, [u8]> {
        let mut bytes = Cow::Borrowed(little_endian);
        if self == Self::Big {
            bytes.to_mut().chunks_exact_mut(4).for_each(<[u8]>::reverse);
        }
        bytes
    }
}

/// Whether little-endian bytes start with the magic number and a version 1.x, which no mere mention of the number does.
pub fn starts_module(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) && matches!(bytes.get(4..8), Some([0, _, 1, 0]))
}

/// Whether the last word of `bytes` reads as `OpFunctionEnd`.
pub fn ends_function(bytes: &[u8], order: ByteOrder) -> bool {
    bytes.ends_with(&order.apply(&(1 << 16 | spirv::Op::FunctionEnd as u32).to_le_bytes()))
}

/// Where the last module of some bytes lies, found by walking from instruction to instruction.
pub struct Extent {
    start: usize,
    end: usize,
    modules: usize,
    /// Whether it holds the end of a function.
    pub has_function: bool,
    /// Whether its last instruction is whole and ends a function.
    pub complete: bool,
}

pub fn extent(bytes: &[u8]) -> Extent {
    let mut extent = Extent { start: 0, end: bytes.len(), modules: 1, has_function: false, complete: false };
    let mut at = HEADER_BYTES;
    while at < bytes.len() {
        let zeros = bytes[at..].iter().take_while(|&&byte| byte == 0).count();
        if at + zeros == bytes.len() {
            return Extent { end: at, ..extent };
        }
        if starts_module(&bytes[at + zeros..]) {
            let (start, modules) = (at + zeros, extent.modules + 1);
            extent = Extent { start, modules, has_function: false, complete: false, ..extent };
            at = start + HEADER_BYTES;
            continue;
        }
        extent.complete = false;
        let Some(&[opcode_low, opcode_high, count_low, count_high]) = bytes.get(at..at + 4) else { break };
        let count = usize::from(u16::from_le_bytes([count_low, count_high]));
        if count == 0 {
            break;
        }
        at += count * 4;
        extent.complete = u16::from_le_bytes([opcode_low, opcode_high]) == spirv::Op::FunctionEnd as u16;
        extent.has_function |= extent.complete;
    }
    extent
}

/// Takes the last module of a binary. Damage is passed on: it may be the very thing to reduce.
pub fn read(bytes: &[u8], order: ByteOrder) -> Result<Input> {
    let bytes = order.apply(bytes);
    let Extent { start, end, modules, .. } = extent(&bytes);
    let length = end - start;
    ensure!(length >= HEADER_BYTES, "it ends inside the SPIR-V header, after {length} bytes; get the whole file");
    let mut notes = Vec::new();
    if modules > 1 {
        notes.push(format!("the input holds {modules} modules; taking the last, from byte {start}"));
    }
    if end < bytes.len() {
        notes.push(format!("leaving out {} bytes of zero padding after the module", bytes.len() - end));
    }
    Ok(Input { module: bytes[start..end].to_vec(), order, notes })
}
