//! Where each id is defined, and by which words.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::module::{Id, Instruction, InstructionIndex, indexed};

const UNDEFINED: InstructionIndex = InstructionIndex::NOWHERE;

/// Compilers number ids densely and in order, so a table keeps lookups in a large module within the processor's cache.
/// Ids far beyond the number of instructions go into a map instead.
pub struct Definitions {
    low: Vec<InstructionIndex>,
    high: FxHashMap<Id, InstructionIndex>,
}

impl Definitions {
    /// Of two definitions of one id, the first counts.
    pub fn new(instructions: &[Instruction]) -> Self {
        let mut found = Self { low: vec![UNDEFINED; 4 * instructions.len()], high: FxHashMap::default() };
        for (at, instruction) in indexed(instructions) {
            let Some(id) = instruction.id else { continue };
            let slot = found.low.get_mut(id as usize).unwrap_or_else(|| found.high.entry(id).or_insert(UNDEFINED));
            *slot = at.min(*slot);
        }
        found
    }

    pub fn index_of(&self, id: Id) -> Option<InstructionIndex> {
        self.low.get(id as usize).or_else(|| self.high.get(&id)).copied().filter(|at| *at != UNDEFINED)
    }
}

/// The operands, for matching with a slice pattern.
pub fn words_of(instruction: &Instruction) -> SmallVec<[u32; 8]> {
    instruction.operand_words().collect()
}
