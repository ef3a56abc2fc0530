//! Decorations. Most of their rules are not in the grammar, so these moves ask.

use spirv::Op;

use super::pass::DELETE;
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::view::OpDecorate;
use crate::module::{Instruction, InstructionIndex, InstructionRange};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, global) in module.global_instructions() {
        if global.is_decoration() || global.op == Op::TypeForwardPointer {
            edits.push(DROP.at(at));
        }
        if global.op == Op::DecorationGroup {
            edits.push(DISSOLVE_GROUP.at(at));
        }
        if matches!(global.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
            edits.extend(DROP_TARGETS.on_parts(at, target_count(global)));
        }
    }
    edits
}

/// For each decorated value, the nearest ones of its type in its block that could carry the decorations instead.
pub fn carriers(module: &Analysis) -> Vec<Edit> {
    /// How far such a value is looked for.
    const REACH: usize = 8;
    let mut edits = Vec::new();
    let is_decorated = |each: &Instruction| each.id.is_some_and(|id| module.decorations(id).next().is_some());
    for (at, value) in module.body_instructions().filter(|(_, each)| is_decorated(each)) {
        let Some(block) = module.block_at(at).map(|each| each.block) else { continue };
        let fits = |other: &InstructionIndex| module[*other].ty == value.ty && !is_decorated(&module[*other]);
        let before = InstructionRange::new(block.range.start, at).iter().rev().take(REACH).find(fits);
        let after = InstructionRange::new(at.next(), block.range.end).iter().take(REACH).find(fits);
        edits.extend(before.into_iter().chain(after).map(|other| CARRY.at(at).other(other)));
    }
    edits
}

/// The other value takes over the users and the decorations of the first.
static CARRY: Move = Move::new("move decorations to another value", 0.35, Risk::Asks, |draft, site| {
    let module = draft.base;
    let survivor = module[site.other].id?;
    for (at, _) in module.decorations(module[site.at].id?) {
        draft.set_operand(at, OpDecorate::TARGET, survivor);
    }
    draft.bypass(site.at, survivor)
});

/// The first id is the group.
fn target_count(group_decoration: &Instruction) -> usize {
    group_decoration.used_ids().skip(1).count()
}

static DROP: Move = Move::new("drop a decoration", 0.8, Risk::Asks, DELETE);

static DROP_TARGETS: Move = Move::new("drop targets of a group", 0.8, Risk::Asks, |draft, site| {
    let instruction = &draft.base[site.at];
    let count = target_count(instruction);
    let chosen = site.part()?.range(count);
    if chosen.len() == count {
        return DELETE(draft, site);
    }
    let words_per_target = if instruction.op == Op::GroupMemberDecorate { 2 } else { 1 };
    draft.replace(site.at, instruction.without_items(1, words_per_target, chosen));
    Some(())
});

/// Each target gets the group's decorations for itself.
static DISSOLVE_GROUP: Move = Move::new("dissolve a decoration group", 0.7, Risk::Asks, |draft, site| {
    /// More decorations than this take more words than the group saves.
    const MOST: usize = 16;
    let module = draft.base;
    let group = module[site.at].id?;
    let decorations = || module.mentioning(group).map(|(_, each)| each).filter(|each| each.is_decoration());
    let mut count = 0;
    for (at, user) in module.mentioning(group) {
        let words_per_target = match user.op {
            Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => continue,
        };
        for target in user.operands.get(1..)?.chunks(words_per_target) {
            for decoration in decorations() {
                let op = match (decoration.op, words_per_target) {
                    (op, 1) => op,
                    (Op::DecorateString, _) => Op::MemberDecorateString,
                    _ => Op::MemberDecorate,
                };
                let operands = target.iter().chain(decoration.operands.get(1..)?).copied();
                draft.insert_before(at, Instruction::statement(op, operands).in_place_of(decoration));
                count += 1;
                if count > MOST {
                    return None;
                }
            }
        }
        draft.delete(at);
    }
    DELETE(draft, site)
});
