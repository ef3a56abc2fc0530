//! Joins each loosened block to its only predecessor, so that a chain of blocks becomes one.

use spirv::Op;

use super::code::FunctionCode;
use super::state::Repair;
use crate::analysis::Block;
use crate::module::{Instruction, PerBlock};

impl Repair<'_> {
    pub(super) fn join_blocks(&self, code: &FunctionCode) -> Vec<Instruction> {
        let function = &code.function;
        // For each block, the first of its chain and the next one in it.
        let mut heads: PerBlock<&Block> = function.blocks.iter().collect();
        let mut followers: PerBlock<Option<&Block>> = PerBlock::filled(None, function.blocks.len());
        for block in function.in_order() {
            if let Some(before) = block.only_predecessor()
                && self.may_join(code, block, &function[before], heads[before])
            {
                heads[block.index] = heads[before];
                followers[before] = Some(block);
            }
        }

        let mut joined = code.rewritten(|written| {
            for head in function.blocks.iter().filter(|block| heads[block.index].index == block.index) {
                write_chain(code, head, &followers, written);
            }
        });
        for phi in joined.iter_mut().filter(|each| each.op == Op::Phi) {
            for [_, parent] in phi.operands.as_chunks_mut().0 {
                if let Some(block) = function.block(parent.word) {
                    parent.word = heads[block.index].label;
                }
            }
        }
        joined
    }

    /// Whether `block` may be appended to the chain that starts at `head` and ends at `before`.
    fn may_join(&self, code: &FunctionCode, block: &Block, before: &Block, head: &Block) -> bool {
        let end_of = |block: &Block| block.terminator.map(|at| code.instructions[at].op);
        let needs_its_label = block.is_structural || block.is_loop_header() || self.new.rules.is_pinned(block.label);
        // A loop header keeps its merge instruction, so it can only end in a plain or conditional branch.
        let can_end_a_header =
            block.merge.is_none() && matches!(end_of(block), Some(Op::Branch | Op::BranchConditional));
        self.damage.loosened.contains(&block.label)
            && before.turn < block.turn
            && end_of(before) == Some(Op::Branch)
            && !needs_its_label
            && (can_end_a_header || head.merge.is_none())
            && code.of(block).iter().all(|each| each.op != Op::Phi)
    }
}

/// Writes the blocks from `head` on as one, with the label of the first and the terminator of the last.
fn write_chain(
    code: &FunctionCode,
    head: &Block,
    followers: &PerBlock<Option<&Block>>,
    written: &mut Vec<Instruction>,
) {
    if followers[head.index].is_none() {
        written.extend_from_slice(code.of(head));
        return;
    }
    written.push(code.instructions[head.range.start].clone());
    for block in std::iter::successors(Some(head), |block| followers[block.index]) {
        let is_last = followers[block.index].is_none();
        for at in block.range.without_first().iter() {
            let is_terminator = Some(at) == block.terminator;
            // The head's `OpLoopMerge` moves down to the terminator that is left.
            if is_terminator && is_last {
                written.extend(head.merge_instruction.map(|at| code.instructions[at].clone()));
            }
            if Some(at) != head.merge_instruction && (is_last || !is_terminator) {
                written.push(code.instructions[at].clone());
            }
        }
    }
}
