//! A header and its instructions.

use super::decode;
use super::instruction::{Id, Instruction, Role};
use super::version::Version;
use super::words::{self, HEADER_WORDS};
use crate::error::Error;

/// The generator word that `spirv-as` writes.
pub const ASSEMBLER: u32 = 7 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: u32,
    pub generator: u32,
    pub bound: u32,
    pub schema: u32,
}

impl Header {
    pub fn version(&self) -> Version {
        Version::from_word(self.version)
    }
}

#[derive(Clone, Debug)]
pub struct Module {
    pub header: Header,
    pub instructions: Vec<Instruction>,
    /// The bytes of an unfinished last word.
    pub odd_bytes: Vec<u8>,
}

impl Module {
    /// Reads little-endian bytes. Only the header has to be sound.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let words: Vec<u32> = words::to_words(bytes).collect();
        let odd_bytes = &bytes[4 * words.len()..];
        let Some((&[spirv::MAGIC_NUMBER, version, generator, bound, schema], body)) =
            words.split_first_chunk::<HEADER_WORDS>()
        else {
            return Err(Error::NotSpirv);
        };
        Ok(Self {
            header: Header { version, generator, bound, schema },
            instructions: decode::instructions(body),
            odd_bytes: odd_bytes.to_vec(),
        })
    }

    /// Replaces every id that the grammar knows for one, in the order of mention.
    pub fn map_ids(&mut self, mut new: impl FnMut(Id) -> Id) {
        for instruction in &mut self.instructions {
            let operands = instruction.operands.iter_mut().filter(|operand| operand.role == Role::Id);
            for id in instruction.ty.iter_mut().chain(&mut instruction.id).chain(operands.map(|each| &mut each.word)) {
                *id = new(*id);
            }
        }
    }

    pub fn byte_count(&self) -> usize {
        let words = HEADER_WORDS + self.instructions.iter().map(Instruction::word_count).sum::<usize>();
        4 * words + self.odd_bytes.len()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Header { version, generator, bound, schema } = self.header;
        let mut words = Vec::with_capacity(self.byte_count() / 4);
        words.extend([spirv::MAGIC_NUMBER, version, generator, bound, schema]);
        self.instructions.iter().for_each(|instruction| words.extend(instruction.words()));
        let mut bytes = words::to_bytes(words);
        bytes.reserve_exact(self.odd_bytes.len());
        bytes.extend_from_slice(&self.odd_bytes);
        bytes
    }
}
