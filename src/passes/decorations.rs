//! Decorations. Most of their rules are not in the grammar, so these moves ask.

use spirv::{Decoration, Op};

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
        if global.op == Op::Decorate && OpDecorate::of(global).is_some_and(is_later_place) {
            edits.push(FIRST_PLACE.at(at));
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

fn is_later_place(found: OpDecorate) -> bool {
    let places = [Decoration::Location, Decoration::Binding, Decoration::DescriptorSet];
    places.into_iter().any(|place| found.is(place)) && found.value.is_some_and(|place| place > 0)
}

/// The first id is the group.
fn target_count(group_decoration: &Instruction) -> usize {
    group_decoration.used_ids().skip(1).count()
}

static DROP: Move = Move::new("drop a decoration", 0.8, Risk::Asks, DELETE);

static FIRST_PLACE: Move = Move::new("use location or binding 0", 0.79, Risk::Asks, |draft, site| {
    draft.set_operand(site.at, OpDecorate::VALUE, 0);
    Some(())
});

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
