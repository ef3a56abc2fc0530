//! A module as it goes to the oracle, and the order in which one is smaller than another.

use sha2::{Digest as _, Sha256};

use crate::analysis::Analysis;
use crate::error::Error;
use crate::module::words::to_words;
use crate::module::{ASSEMBLER, Instruction, Module, Serial};
use crate::passes;

pub type Digest = [u8; 32];

pub struct Candidate {
    pub bytes: Vec<u8>,
    pub digest: Digest,
    serials: Vec<Serial>,
    weight: Weight,
}

/// What makes one module larger than another, the weightiest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    texts_to_anonymize: usize,
    bytes: usize,
    id_bound: u32,
    names_another_generator: bool,
}

impl Candidate {
    pub fn new(module: &Module, anonymize: bool) -> Self {
        let bytes = module.to_bytes();
        let serials = module.instructions.iter().map(|instruction| instruction.serial).collect();
        let weight = Weight {
            texts_to_anonymize: if anonymize { readable_texts(module) } else { 0 },
            bytes: bytes.len(),
            id_bound: module.header.bound,
            names_another_generator: module.header.generator != ASSEMBLER,
        };
        Self { digest: Sha256::digest(&bytes).into(), bytes, serials, weight }
    }

    /// Every accepted step is smaller by this order, so a reduction ends.
    pub fn is_smaller_than(&self, other: &Self) -> bool {
        self.weight.cmp(&other.weight).then_with(|| to_words(&self.bytes).cmp(to_words(&other.bytes))).is_lt()
    }

    /// Reads the bytes afresh, as a later reduction would. New instructions get serials from `next_serial` on.
    pub fn analyse(&self, next_serial: &mut Serial) -> Result<Analysis, Error> {
        let mut module = Module::parse(&self.bytes)?;
        for (place, instruction) in module.instructions.iter_mut().enumerate() {
            // Damaged words can fall into more instructions than they were written from.
            instruction.serial = self.serials.get(place).copied().unwrap_or(Instruction::NEW);
            if instruction.serial == Instruction::NEW {
                instruction.serial = *next_serial;
                *next_serial += 1;
            }
        }
        Ok(Analysis::new(module))
    }
}

fn readable_texts(module: &Module) -> usize {
    passes::texts(&Analysis::new(module.clone())).iter().filter(|(_, text)| !passes::is_scrambled(text)).count()
}
