//! A header and its instructions.

use super::decode;
use super::instruction::{Form, Id, Instruction, Role, Serial};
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

    pub fn to_bytes(&self) -> Vec<u8> {
        let Header { version, generator, bound, schema } = self.header;
        let count = HEADER_WORDS + self.instructions.iter().map(Instruction::word_count).sum::<usize>();
        let mut words = Vec::with_capacity(count);
        words.extend([spirv::MAGIC_NUMBER, version, generator, bound, schema]);
        self.instructions.iter().for_each(|instruction| words.extend(instruction.words()));
        let mut bytes = words::to_bytes(words);
        bytes.reserve_exact(self.odd_bytes.len());
        bytes.extend_from_slice(&self.odd_bytes);
        bytes
    }
}

/// The serials of a module, which its bytes do not hold, kept to be put back when those bytes are read again.
#[derive(Clone)]
pub struct Serials {
    in_order: Vec<Serial>,
    /// Whether the word counts divide the bytes into the same instructions again. Loose words may come together.
    is_walkable: bool,
}

impl Serials {
    pub fn of(module: &Module) -> Self {
        let is_walkable = |each: &Instruction| each.form != Form::Loose && each.word_count() <= u16::MAX.into();
        Self {
            in_order: module.instructions.iter().map(|instruction| instruction.serial).collect(),
            is_walkable: module.instructions.iter().all(is_walkable),
        }
    }

    /// New instructions get serials from `next` on.
    pub fn restore(&self, module: &mut Module, next: &mut Serial) {
        if self.is_walkable {
            assert_eq!(module.instructions.len(), self.in_order.len(), "the bytes hold other instructions");
        }
        let known = self.in_order.iter().copied().chain(std::iter::repeat(Instruction::NEW));
        for (instruction, serial) in module.instructions.iter_mut().zip(known) {
            instruction.serial = serial;
            if serial == Instruction::NEW {
                instruction.serial = *next;
                *next += 1;
            }
        }
    }
}
