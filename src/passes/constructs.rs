//! Selections, switches and loops.

use spirv::Op;

use crate::analysis::{Analysis, Block, Function, FunctionBlock};
use crate::edit::{Edit, Move, Risk};
use crate::module::view::{OpMerge, OpSwitch};
use crate::module::{Instruction, id};

/// The words of an `OpSwitch` that has only a default.
const SHORTEST_SWITCH: usize = 3;

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for FunctionBlock { function, block } in module.blocks() {
        let Some(end) = block.terminator else { continue };
        if let Some(declaration) = block.merge_instruction
            && function.construct_end(block).is_some()
        {
            edits.push(SKIP.at(declaration).removing());
            edits.push(STRAIGHTEN.at(declaration).removing());
        }
        if !module[end].is_conditional() {
            continue;
        }
        let is_selection = block.merge.is_some() && !block.is_loop_header();
        let back_edge = back_edge(function, block);
        for target in
            function.successors(block).filter(|target| back_edge.is_none_or(|header| header.index == target.index))
        {
            let (label, is_merge) = (target.range.start, block.merge == Some(target.index));
            if !is_selection {
                edits.push(ALWAYS_BRANCH.at(end).other(label).chance(if is_merge { 0.2 } else { 0.4 }));
                continue;
            }
            if !is_merge {
                edits.extend(
                    block.merge_instruction.map(|declaration| KEEP_ARM.at(declaration).other(label).removing()),
                );
            }
            if module[end].word_count() > SHORTEST_SWITCH {
                edits.push(ONE_CASE.at(end).other(label));
            }
        }
        if module[end].op == Op::Switch {
            edits.extend(DROP_CASES.on_parts(end, case_count(&module[end])));
        }
    }
    edits
}

/// The default is no case.
fn case_count(switch: &Instruction) -> usize {
    switch.branch_targets().skip(1).count()
}

/// The loop header that the block branches back to. A structured loop has to keep that edge.
pub fn back_edge<'a>(function: &'a Function, block: &'a Block) -> Option<&'a Block> {
    function.successors(block).find(|next| next.is_loop_header() && next.turn <= block.turn)
}

static SKIP: Move = Move::new("drop a construct", 0.2, Risk::Safe, |draft, site| {
    let header = draft.base.block_at(site.at)?.block;
    draft.end_block(header, Instruction::branch(OpMerge::of(&draft.base[site.at])?.merge))
});

static STRAIGHTEN: Move = Move::new("straighten a construct", 0.55, Risk::Safe, |draft, site| {
    let header = draft.base.block_at(site.at)?;
    draft.dissolve(header.function, header.block)
});

static KEEP_ARM: Move = Move::new("keep one arm", 0.3, Risk::Safe, |draft, site| {
    let header = draft.base.block_at(site.at)?.block;
    draft.end_block(header, Instruction::branch(draft.base[site.other].id?))
});

static ALWAYS_BRANCH: Move = Move::new("always branch one way", 0.4, Risk::Safe, |draft, site| {
    draft.replace(site.at, Instruction::branch(draft.base[site.other].id?));
    Some(())
});

/// A switch with no case but the default is the smallest construct there is.
static ONE_CASE: Move = Move::new("switch with one case", 0.3, Risk::Asks, |draft, site| {
    let module = draft.base;
    let is_integer = |value: &&Instruction| {
        value.is_constant_or_undef() && value.ty.is_some_and(|ty| module.op_of(ty) == Op::TypeInt)
    };
    let selector = match OpSwitch::of(&module[site.at]) {
        Some(switch) => switch.selector,
        None => module.global_instructions().map(|(_, global)| global).find(is_integer)?.id?,
    };
    draft.replace(site.at, Instruction::statement(Op::Switch, [id(selector), id(module[site.other].id?)]));
    Some(())
});

static DROP_CASES: Move = Move::new("drop cases", 0.5, Risk::Asks, |draft, site| {
    let switch = &draft.base[site.at];
    let count = case_count(switch);
    let words_per_case = OpSwitch::of(switch)?.cases.len().checked_div(count)?;
    draft.replace(site.at, switch.without_items(OpSwitch::CASES, words_per_case, site.part()?.range(count)));
    Some(())
});
