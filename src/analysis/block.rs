//! One block, and its place in the control flow of its function.

use smallvec::SmallVec;

use crate::module::{BlockIndex, Id, Instruction, InstructionIndex, InstructionRange};

/// The place of a block in the order of execution, which `Function::in_order` follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn(pub(super) usize);

impl Turn {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Default)]
pub struct Block {
    pub index: BlockIndex,
    pub label: Id,
    /// From the label up to the next block.
    pub range: InstructionRange,
    pub terminator: Option<InstructionIndex>,
    pub merge_instruction: Option<InstructionIndex>,
    pub merge: Option<BlockIndex>,
    pub continue_target: Option<BlockIndex>,
    /// Some header names this block as its merge block or continue target.
    pub is_structural: bool,
    pub successors: SmallVec<[BlockIndex; 2]>,
    pub predecessors: SmallVec<[BlockIndex; 2]>,
    /// The block from which this one is reached by branch, merge and continue edges: the entry unless it is dead.
    pub root: Option<BlockIndex>,
    pub turn: Turn,
    /// The header of the innermost construct around this block; a header's own construct does not count.
    pub parent: Option<BlockIndex>,
}

impl Block {
    /// The block with no edges yet.
    pub(super) fn read(instructions: &[Instruction], index: BlockIndex, range: InstructionRange) -> Self {
        let mut backwards = range.iter().rev().filter(|at| !instructions[*at].is_line());
        let last = backwards.find(|at| !instructions[*at].may_follow_terminator());
        let terminator = last.filter(|at| instructions[*at].is_terminator());
        let merge_instruction = terminator.and(backwards.next()).filter(|at| instructions[*at].is_merge());
        let label = instructions[range.start].id.unwrap_or_default();
        Self { index, label, range, terminator, merge_instruction, ..Self::default() }
    }

    pub fn is_entry(&self) -> bool {
        self.index == BlockIndex::ENTRY
    }

    pub fn is_loop_header(&self) -> bool {
        self.continue_target.is_some()
    }

    /// Neither a branch nor a merge instruction leads here from the entry.
    pub fn is_dead(&self) -> bool {
        self.root != Some(BlockIndex::ENTRY)
    }

    pub fn starts_dead_code(&self) -> bool {
        !self.is_entry() && self.root == Some(self.index)
    }

    pub fn only_predecessor(&self) -> Option<BlockIndex> {
        match self.predecessors[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The merge block and the continue target that this block names.
    pub fn structural_blocks(&self) -> impl Iterator<Item = BlockIndex> {
        self.merge.into_iter().chain(self.continue_target)
    }
}
