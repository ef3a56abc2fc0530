//! Single blocks and the edges between them.

use spirv::Op;

use crate::analysis::{Analysis, Block};
use crate::edit::{Edit, Move, Risk};
use crate::module::Instruction;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (function, index, block) in module.blocks() {
        let label = block.range.start;
        let only_way_in = |block: &Block| match block.predecessors[..] {
            [before] => Some(&function.blocks[before]).filter(|before| jumps(module, before)),
            _ => None,
        };
        if index > 0 && block.root == Some(index) {
            edits.push(DROP_DEAD.at(label).removing());
        }
        if !block.is_structural && only_way_in(block).is_some() {
            edits.push(JOIN.at(label));
        } else if index > 0 && block.range.len() == 2 && jumps(module, block) {
            edits.push(THREAD.at(label));
        }
        if let Some(declaration) = block.merge_instruction {
            for (position, named) in (0..).zip([block.merge, block.continue_target]) {
                let before = named.and_then(|named| only_way_in(&function.blocks[named]));
                let before = before.filter(|before| !before.is_structural || before.label == block.label);
                edits.extend(before.map(|before| MOVE_UP.at(declaration).other(before.range.start).number(position)));
            }
        }
        let Some(end) = block.terminator else { continue };
        let is_last = function.next_block(index).is_none();
        if module[end].op != Op::Return && (is_last || !block.successors.is_empty()) && block.merge.is_none() {
            edits.push(RETURN.at(end).chance(if is_last { 0.3 } else { 0.05 }));
        }
        if block.successors.is_empty() && !is_last {
            edits.push(GO_ON.at(end));
        }
    }
    edits
}

fn jumps(module: &Analysis, block: &Block) -> bool {
    block.terminator.is_some_and(|at| module[at].op == Op::Branch)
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
    let (label, target) = (draft.base[site.at].id?, draft.base[site.at + 1].word(0));
    (label != target).then_some(())?;
    draft.replace_uses(label, target);
    draft.delete_all(site.at..site.at + 2);
    Some(())
});

/// Makes the block before a merge block or continue target take that role, so that the two can be joined.
static MOVE_UP: Move = Move::new("join a merge or continue block", 0.7, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, site.number as usize, draft.base[site.other].id?);
    Some(())
});

static RETURN: Move = Move::new("return early", 0.05, Risk::Asks, |draft, site| {
    draft.replace(site.at, Instruction::statement(Op::Return, []));
    Some(())
});

static GO_ON: Move = Move::new("drop an early exit", 0.2, Risk::Asks, |draft, site| {
    let (function, block) = draft.base.block_at(site.at)?;
    let merge = function.blocks[block].parent.and_then(|header| function.blocks[header].merge);
    let next = merge.or(function.next_block(block))?;
    draft.replace(site.at, Instruction::branch(function.blocks[next].label));
    Some(())
});
