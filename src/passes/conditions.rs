//! Two branches where a failure needs one condition and one construct: the condition moves to the construct.

use crate::analysis::{Analysis, Block, Function, FunctionBlock};
use crate::edit::{Edit, Move, Risk};
use crate::module::view::OpBranchConditional;
use crate::module::{Id, Instruction, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in &module.functions {
        let mut latest_selection: Option<&Block> = None;
        for block in function.in_order() {
            let (Some(end), Some(condition)) = (block.terminator, condition_of(module, block)) else { continue };
            if let Some(selection) = latest_selection.filter(|earlier| condition_of(module, earlier) != Some(condition))
            {
                edits.push(HAND_ON.at(selection.range.start).other(end));
            }
            if block.merge.is_some() && !block.is_loop_header() && module.is_local(condition) {
                latest_selection = Some(block);
                if function.parent(block).is_some_and(Block::is_loop_header) {
                    edits.push(BECOME_EXIT.at(block.range.start));
                }
            }
        }
    }
    edits
}

fn condition_of(module: &Analysis, block: &Block) -> Option<Id> {
    module.terminator(block).filter(|end| OpBranchConditional::of(end).is_some())?.condition()
}

/// The blocks of a loop itself that decide whether to leave it, each with the block that it goes on to.
fn exit_tests<'a>(function: &'a Function, header: &'a Block) -> impl Iterator<Item = (&'a Block, &'a Block)> {
    let blocks = function.construct_end(header).into_iter().flat_map(|end| function.during(header.turn..end));
    let own = blocks
        .filter(|block| block.index == header.index || (block.parent == Some(header.index) && block.merge.is_none()));
    own.filter(|block| block.successors.iter().any(|next| Some(*next) == header.merge))
        .filter_map(|block| Some((block, function.successors(block).find(|next| Some(next.index) != header.merge)?)))
}

/// A selection is straightened, and the next conditional branch, such as a loop's exit test, takes its condition.
static HAND_ON: Move = Move::new("hand a condition to the next branch", 0.2, Risk::Asks, |draft, site| {
    let module = draft.base;
    let FunctionBlock { function, block: selection } = module.block_at(site.at)?;
    let (condition, taker) = (condition_of(module, selection)?, module.block_at(site.other)?.block);
    // Straightening would take a branch along that heads no construct.
    if taker.merge.is_none() && taker.parent == Some(selection.index) {
        return None;
    }
    draft.release_sources(condition_of(module, taker)?);
    draft.set_operand(site.other, 0, condition);
    draft.dissolve(function, selection)
});

/// The selection's branch leaves the loop or goes on to its first arm, and the loop's own tests go.
static BECOME_EXIT: Move = Move::new("let a selection end its loop", 0.3, Risk::Asks, |draft, site| {
    let module = draft.base;
    let FunctionBlock { function, block: selection } = module.block_at(site.at)?;
    let header = function.parent(selection)?;
    for (test, next) in exit_tests(function, header) {
        draft.release_sources(module.terminator(test)?.condition()?);
        draft.replace(test.terminator?, Instruction::branch(next.label));
    }
    let mut arms = function.successors(selection).filter(|arm| Some(arm.index) != selection.merge);
    let arm = arms.next().or(function.merge_block(selection))?;
    let operands = [condition_of(module, selection)?, arm.label, function.merge_block(header)?.label].map(id);
    draft.end_block(selection, module.terminator(selection)?.with_operands(operands))
});
