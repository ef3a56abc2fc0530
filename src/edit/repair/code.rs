//! The instructions of one function under repair, with an analysis that is always that of those instructions.

use crate::analysis::{Block, Function};
use crate::module::{Id, Instruction, InstructionRange};

pub struct FunctionCode {
    pub instructions: Vec<Instruction>,
    pub function: Function,
}

impl FunctionCode {
    /// Dead blocks get a turn only from labels that `may_be_root`.
    pub fn new(instructions: Vec<Instruction>, may_be_root: impl Fn(Id) -> bool) -> Self {
        Self { function: Function::new(&instructions, InstructionRange::all(&instructions), may_be_root), instructions }
    }

    pub fn of(&self, block: &Block) -> &[Instruction] {
        &self.instructions[block.range]
    }

    /// The same head and end, around the blocks that `write` adds.
    pub fn rewritten(&self, write: impl FnOnce(&mut Vec<Instruction>)) -> Vec<Instruction> {
        let tail = self.function.blocks.last().map_or(self.instructions.len(), |block| block.range.end.get());
        let mut written = Vec::with_capacity(self.instructions.len());
        written.extend_from_slice(&self.instructions[..self.function.head().end.get()]);
        write(&mut written);
        written.extend_from_slice(&self.instructions[tail..]);
        written
    }

    pub fn with_blocks<'a>(&self, blocks: impl Iterator<Item = &'a Block>) -> Vec<Instruction> {
        self.rewritten(|written| blocks.for_each(|block| written.extend_from_slice(self.of(block))))
    }

    /// The old instructions are freed before the new ones are analysed, since a function can be huge.
    pub fn set(&mut self, instructions: Vec<Instruction>) {
        self.instructions = instructions;
        self.function = Function::new(&self.instructions, InstructionRange::all(&self.instructions), |_| true);
    }
}
