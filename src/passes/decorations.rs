//! Decorations. Most of their rules are not in the grammar, so these moves ask.

use spirv::{Decoration, Op};

use super::common::DELETE;
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::Instruction;
use crate::module::view::OpDecorate;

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
