//! Selections, switches and loops.

use spirv::Op;

use super::{part, part_chance, parts};
use crate::analysis::{Analysis, Block, Function};
use crate::edit::{Edit, Move, Risk};
use crate::module::{Instruction, id};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (function, index, block) in module.blocks() {
        let Some(end) = block.terminator else { continue };
        if let Some(declaration) = block.merge_instruction.filter(|_| function.construct_end(index).is_some()) {
            edits.push(SKIP.at(declaration).removing());
            edits.push(STRAIGHTEN.at(declaration).removing());
        }
        if !module[end].is_conditional() {
            continue;
        }
        let is_selection = block.merge.is_some() && block.continue_target.is_none();
        for target in block.successors.iter().filter(|target| may_take_only(function, block, **target)) {
            let label = function.blocks[*target].range.start;
            match block.merge_instruction {
                Some(_) if is_selection && block.merge == Some(*target) => {}
                Some(declaration) if is_selection => edits.push(KEEP_ARM.at(declaration).other(label).removing()),
                _ => edits.push(ALWAYS_BRANCH.at(end).other(label).chance(if block.merge == Some(*target) {
                    0.2
                } else {
                    0.4
                })),
            }
            if is_selection && module[end].word_count() > 3 {
                edits.push(ONE_CASE.at(end).other(label));
            }
        }
        let cases = if module[end].op == Op::Switch { module[end].targets().skip(1).count() } else { 0 };
        edits.extend(parts(cases).map(|number| DROP_CASES.at(end).number(number).chance(part_chance(number, 0.5))));
    }
    edits
}

/// A structured loop has to keep its back edge.
fn may_take_only(function: &Function, block: &Block, target: usize) -> bool {
    let is_back_edge = |next: &usize| {
        let header = &function.blocks[*next];
        header.continue_target.is_some() && header.position <= block.position
    };
    block.successors.iter().filter(|next| is_back_edge(next)).all(|header| *header == target)
}

static SKIP: Move = Move::new("drop a construct", 0.2, Risk::Safe, |draft, site| {
    let (function, header) = draft.base.block_at(site.at)?;
    draft.end_block(function, header, Instruction::branch(draft.base[site.at].word(0)))
});

static STRAIGHTEN: Move = Move::new("straighten a construct", 0.55, Risk::Safe, |draft, site| {
    let (function, header) = draft.base.block_at(site.at)?;
    draft.dissolve(function, header)
});

static KEEP_ARM: Move = Move::new("keep one arm", 0.3, Risk::Safe, |draft, site| {
    let (function, header) = draft.base.block_at(site.at)?;
    draft.end_block(function, header, Instruction::branch(draft.base[site.other].id?))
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
    let selector = match module[site.at].op {
        Op::Switch => module[site.at].word(0),
        _ => module.global_instructions().map(|(_, global)| global).find(is_integer)?.id?,
    };
    draft.replace(site.at, Instruction::statement(Op::Switch, [id(selector), id(module[site.other].id?)]));
    Some(())
});

static DROP_CASES: Move = Move::new("drop cases", 0.5, Risk::Asks, |draft, site| {
    let switch = &draft.base[site.at];
    let count = switch.targets().skip(1).count();
    let (words_per_case, chosen) = ((switch.operands.len() - 2).checked_div(count)?, part(count, site.number));
    draft.replace(site.at, switch.without(|at| at >= 2 && chosen.contains(&((at - 2) / words_per_case))));
    Some(())
});
