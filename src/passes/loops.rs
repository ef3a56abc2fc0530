//! Loops as a whole. A tool knows a loop by its shape, so single edits break what these changes keep.

use spirv::{Capability, Op};

use crate::analysis::{Analysis, Block, Function, FunctionBlock};
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::grammar::Mask;
use crate::module::view::{Incoming, OpBranch, OpLoopMerge};
use crate::module::{Instruction, InstructionIndex, id, mask};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    // Where a failure needs a loop at all, it needs the last one.
    let has_several = module.blocks().filter(|each| each.block.is_loop_header()).nth(1).is_some();
    for FunctionBlock { function, block } in module.blocks() {
        if is_loop_body(module, function, block) {
            edits.push(HOIST.at(block.range.start));
        }
        if let Some(arm) = feeding_arm(module, function, block) {
            edits.push(SELF_LOOP.at(block.range.start).other(arm.range.start));
        }
        let Some(declaration) = block.merge_instruction else { continue };
        if !block.is_loop_header() {
            continue;
        }
        if has_several && module.body(block).next().is_some() {
            edits.push(DROP_LOOP.at(declaration));
        }
        if end_of_single_trip(function, block).is_some() {
            edits.push(CLOSE_LOOP.at(declaration));
        }
    }
    edits
}

fn phis(module: &Analysis, block: &Block) -> impl Iterator<Item = InstructionIndex> {
    block.range.iter().filter(|at| module[*at].op == Op::Phi)
}

/// The header's phis, its comparison and their constants go with the loop.
static DROP_LOOP: Move = Move::new("drop a loop with its counter", 0.3, Risk::Asks, |draft, site| {
    let module = draft.base;
    let FunctionBlock { function, block: header } = module.block_at(site.at)?;
    for at in module.body(header) {
        draft.delete(at);
        module[at].used_ids().for_each(|used| draft.release_sources(used));
    }
    draft.join(header.label);
    draft.end_block(header, Instruction::branch(function.merge_block(header)?.label))
});

/// Whether a plain block follows the test at the top of a loop.
fn is_loop_body(module: &Analysis, function: &Function, block: &Block) -> bool {
    let Some(test) = block.only_predecessor().map(|before| &function[before]) else { return false };
    let heads_loop =
        test.is_loop_header() || (test.merge.is_none() && function.parent(test).is_some_and(Block::is_loop_header));
    heads_loop
        && module.ends_with(test, Op::BranchConditional)
        && module.ends_with(block, Op::Branch)
        && !block.is_structural
        && block.merge.is_none()
        && module.body(block).next().is_some()
        && phis(module, block).next().is_none()
}

static HOIST: Move = Move::new("hoist a loop's body", 0.4, Risk::Asks, |draft, site| {
    let module = draft.base;
    let FunctionBlock { function, block } = module.block_at(site.at)?;
    let test = &function[block.only_predecessor()?];
    for at in module.body(block) {
        draft.insert_before(test.merge_instruction.or(test.terminator)?, module[at].clone());
    }
    draft.replace_uses(block.label, OpBranch::of(module.terminator(block)?)?.target);
    draft.delete_all(block.range);
    Some(())
});

/// The last block of a loop's body, if it leaves the function so that nothing reaches the continue target.
fn end_of_single_trip<'a>(function: &'a Function, header: &Block) -> Option<&'a Block> {
    let target = &function[header.continue_target?];
    if !target.predecessors.is_empty() || !function.construct_holds(header, target) {
        return None;
    }
    let last = function.during(header.turn..target.turn).next_back()?;
    (last.successors.is_empty() && last.parent == Some(header.index)).then_some(last)
}

/// The body becomes the continue construct, which saves the block that only held the back edge.
static CLOSE_LOOP: Move = Move::new("let the body continue the loop", 0.5, Risk::Asks, |draft, site| {
    let FunctionBlock { function, block: header } = draft.base.block_at(site.at)?;
    draft.set_operand(site.at, OpLoopMerge::CONTINUE_TARGET, function.next_block(header)?.label);
    draft.end_block(end_of_single_trip(function, header)?, Instruction::branch(header.label))
});

/// Where two ways meet in a last block with a phi, the arm that computes something for it.
fn feeding_arm<'a>(module: &Analysis, function: &'a Function, join: &'a Block) -> Option<&'a Block> {
    if join.predecessors.len() != 2 || !join.successors.is_empty() {
        return None;
    }
    let phi = &module[phis(module, join).next()?];
    function.predecessors(join).find(|arm| {
        let is_fed = |pair: Incoming| module.index_of(pair.value).is_some_and(|at| arm.range.contains(at));
        arm.only_predecessor().is_some() && module.ends_with(arm, Op::Branch) && Incoming::all(phi).any(is_fed)
    })
}

/// A block that branches to itself is the smallest control flow that gives a phi two values.
static SELF_LOOP: Move = Move::new("turn a diamond into a loop", 0.3, Risk::Asks, |draft, site| {
    let module = draft.base;
    let FunctionBlock { function, block: join } = module.block_at(site.at)?;
    let arm = module.block_at(site.other)?.block;
    let fork = &function[arm.only_predecessor()?];
    if let Some(condition) = module.terminator(fork)?.condition() {
        draft.release_sources(condition);
    }
    draft.end_block(fork, Instruction::branch(join.label))?;
    for at in phis(module, join) {
        let rerouted = |pair: Incoming| Incoming {
            parent: if pair.parent == arm.label { join.label } else { fork.label },
            ..pair
        };
        draft.replace(
            at,
            module[at].with_operands(Incoming::all(&module[at]).map(rerouted).flat_map(Incoming::operands)),
        );
    }
    for at in module.body(arm) {
        draft.insert_before(module.after_phis(join), module[at].clone());
        draft.delete(at);
    }
    branch_to_itself(draft, join)
});

fn branch_to_itself(draft: &mut Draft, block: &Block) -> Option<()> {
    if !draft.base.has_capability(Capability::Shader) {
        return draft.end_block(block, Instruction::branch(block.label));
    }
    // The old terminator is left for the merge block.
    let merge = draft.new.fresh_id();
    let declaration = Instruction::statement(Op::LoopMerge, [id(merge), id(block.label), mask(Mask::Loop, 0)])
        .in_place_of(&draft.base[block.terminator?]);
    for instruction in [declaration, Instruction::branch(block.label), Instruction::label(merge)] {
        draft.insert_before(block.terminator?, instruction);
    }
    Some(())
}
