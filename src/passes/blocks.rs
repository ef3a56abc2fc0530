//! Single blocks and the edges between them.

use spirv::Op;

use super::constructs::back_edge;
use crate::analysis::{Analysis, Block, Function, FunctionBlock};
use crate::edit::{Edit, Move, Risk};
use crate::module::view::{OpBranch, OpLoopMerge, OpMerge};
use crate::module::{BlockIndex, Instruction};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for FunctionBlock { function, block } in module.blocks() {
        let label = block.range.start;
        if block.starts_dead_code() {
            edits.push(DROP_DEAD.at(label).removing());
        }
        if !block.is_structural && only_way_in(module, function, block).is_some() {
            edits.push(JOIN.at(label));
        } else if !block.is_entry() && block.range.len() == 2 && module.ends_with(block, Op::Branch) {
            edits.push(THREAD.at(label));
        }
        let move_up = |named: Option<BlockIndex>, position| {
            let before = only_way_in(module, function, &function[named?])?;
            let is_free = !before.is_structural || before.label == block.label;
            is_free.then_some(MOVE_UP.at(block.merge_instruction?).other(before.range.start).operand(position))
        };
        edits.extend(move_up(block.merge, OpMerge::MERGE));
        edits.extend(move_up(block.continue_target, OpLoopMerge::CONTINUE_TARGET));

        let Some(end) = block.terminator else { continue };
        let is_last = function.next_block(block).is_none();
        let closes_loop = back_edge(function, block).is_some();
        let may_return = (is_last || !block.successors.is_empty()) && block.merge.is_none() && !closes_loop;
        if module[end].op != Op::Return && may_return {
            edits.push(RETURN.at(end).chance(if is_last { 0.3 } else { 0.05 }));
        }
        if block.successors.is_empty() && !is_last {
            edits.push(GO_ON.at(end));
        }
    }
    edits
}

/// The block's only predecessor, if that leads nowhere else.
fn only_way_in<'a>(module: &Analysis, function: &'a Function, block: &Block) -> Option<&'a Block> {
    Some(&function[block.only_predecessor()?]).filter(|before| module.ends_with(before, Op::Branch))
}

static DROP_DEAD: Move = Move::new("drop unreachable code", 0.7, Risk::Safe, |draft, site| {
    draft.abandon(draft.base[site.at].id?);
    Some(())
});

static JOIN: Move = Move::new("join blocks", 0.85, Risk::Safe, |draft, site| {
    draft.join(draft.base[site.at].id?);
    Some(())
});

static THREAD: Move = Move::new("thread an empty block", 0.7, Risk::Asks, |draft, site| {
    let block = draft.base.block_at(site.at)?.block;
    let target = OpBranch::of(draft.base.terminator(block)?)?.target;
    if target == block.label {
        return None;
    }
    draft.replace_uses(block.label, target);
    draft.delete_all(block.range);
    Some(())
});

/// Makes the block before a merge block or continue target take that role, so that the two can be joined.
static MOVE_UP: Move = Move::new("join a merge or continue block", 0.7, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, site.position()?, draft.base[site.other].id?);
    Some(())
});

static RETURN: Move = Move::new("return early", 0.05, Risk::Asks, |draft, site| {
    draft.replace(site.at, Instruction::statement(Op::Return, []));
    Some(())
});

static GO_ON: Move = Move::new("drop an early exit", 0.2, Risk::Asks, |draft, site| {
    let FunctionBlock { function, block } = draft.base.block_at(site.at)?;
    let merge = function.parent(block).and_then(|header| function.merge_block(header));
    let next = merge.or(function.next_block(block))?;
    draft.replace(site.at, Instruction::branch(next.label));
    Some(())
});
