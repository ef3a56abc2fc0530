//! A lossless module: any bytes behind a SPIR-V header go in, and the same bytes come out.

mod decode;
pub mod grammar;
mod index;
mod instruction;
mod text;
mod version;
pub mod view;
pub mod words;

pub use index::{BlockIndex, InstructionIndex, InstructionRange, PerBlock, PerInstruction};
pub use instruction::{Form, Id, IdOperand, Instruction, Operand, Role, Serial, TypedId, id, literal};
pub use text::text_operands;
pub use version::Version;

use crate::error::Error;
use words::HEADER_WORDS;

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

    pub fn to_bytes(&self) -> Vec<u8> {
        let Header { version, generator, bound, schema } = self.header;
        let words = HEADER_WORDS + self.instructions.iter().map(Instruction::word_count).sum::<usize>();
        let mut bytes = Vec::with_capacity(4 * words + self.odd_bytes.len());
        let mut write = |word: u32| bytes.extend_from_slice(&word.to_le_bytes());
        [spirv::MAGIC_NUMBER, version, generator, bound, schema].into_iter().for_each(&mut write);
        self.instructions.iter().flat_map(Instruction::words).for_each(write);
        bytes.extend_from_slice(&self.odd_bytes);
        bytes
    }
}
