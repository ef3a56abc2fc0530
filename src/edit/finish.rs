//! From a draft to a module.

use spirv::Op;

use super::damage::Tidying;
use super::draft::{Draft, Fate};
use super::repair::repair;
use crate::module::{Instruction, InstructionIndex, Module};

impl Draft<'_> {
    /// The edited module, repaired.
    pub fn finish(mut self, tidying: Tidying) -> Module {
        let odd_bytes = if self.keeps_odd_bytes { self.base.module.odd_bytes.clone() } else { Vec::new() };
        if let Some(instructions) = self.rewritten {
            return Module { header: self.header, instructions, odd_bytes };
        }
        self.mend_exits();
        self.note_changed_flow();
        self.damage.changed.extend(self.replacements.values().filter_map(|instruction| instruction.id));
        let module = Module { header: self.header, instructions: self.edited_instructions(), odd_bytes };
        repair(module, self.new, self.damage, tidying)
    }

    fn edited_instructions(&mut self) -> Vec<Instruction> {
        let survivors = self.fates.iter().filter(|fate| **fate != Fate::Deleted).count();
        let count = survivors + self.insertions.values().map(Vec::len).sum::<usize>();
        let mut instructions = Vec::with_capacity(count);
        let mut insertions = std::mem::take(&mut self.insertions).into_iter().peekable();
        for at in self.base.whole().iter() {
            if let Some((_, inserted)) = insertions.next_if(|(before, _)| *before == at) {
                instructions.extend(inserted);
            }
            instructions.extend(self.current(at).cloned());
        }
        instructions.extend(insertions.flat_map(|(_, at_the_end)| at_the_end));
        assert_eq!(instructions.len(), count, "every instruction that was changed has its replacement");
        instructions
    }

    /// Loosens the blocks that gained or lost an edge, or their role in a construct.
    fn note_changed_flow(&mut self) {
        for function in &self.base.functions {
            if self.is_deleted(function.range.start) {
                continue;
            }
            for block in &function.blocks {
                for at in block.merge_instruction.into_iter().chain(block.terminator) {
                    if !matches!(self.fates[at], Fate::Untouched | Fate::Relied) {
                        self.loosen_named_blocks(at);
                        self.damage.reshaped.insert(function.id);
                    }
                }
            }
        }
    }

    /// The blocks that the instruction at `at` named before the edits, or names now.
    fn loosen_named_blocks(&mut self, at: InstructionIndex) {
        let named =
            self.base[at].used_ids().chain(self.replacements.get(&at).into_iter().flat_map(Instruction::used_ids));
        self.damage.loosened.extend(named.filter(|id| self.base.op_of(*id) == Op::Label));
    }
}
