//! Struct members that can only go if something else changes with them.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::structs::{drop_members, set_number, unused_members};
use crate::analysis::Analysis;
use crate::edit::{Choice, Edit, Move, Risk};
use crate::module::{Id, Instruction, InstructionIndex};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, ty) in module.globals_of(Op::TypeStruct) {
        let unused = unused_members(module, ty);
        let mut first_of_type: FxHashMap<Id, u32> = FxHashMap::default();
        for (member, member_type) in (0..).zip(ty.operand_words()) {
            if unused.binary_search(&member).is_err() && *first_of_type.entry(member_type).or_insert(member) != member {
                edits.push(MERGE_MEMBERS.at(at).choosing(Choice::Operand(member)));
            }
        }
    }
    let mut groups: Vec<_> = twin_groups(module).into_values().filter(|group| group.len() > 1).collect();
    groups.sort_unstable();
    for group in groups {
        edits.extend(DROP_FROM_TWINS.on_parts(group[0], unused_in_all(module, &group).len()));
    }
    edits
}

/// What a struct has in common with its twins, which differ from it only in layout, if at all.
fn shape(module: &Analysis, ty: &Instruction) -> Vec<Op> {
    ty.used_ids().map(|member| module.op_of(member)).collect()
}

fn twin_groups(module: &Analysis) -> FxHashMap<Vec<Op>, Vec<InstructionIndex>> {
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (at, ty) in module.globals_of(Op::TypeStruct) {
        groups.entry(shape(module, ty)).or_default().push(at);
    }
    groups
}

fn unused_in_all(module: &Analysis, group: &[InstructionIndex]) -> Vec<u32> {
    let mut lists = group.iter().map(|at| unused_members(module, &module[*at]));
    let mut common = lists.next().unwrap_or_default();
    for unused in lists {
        common.retain(|member| unused.binary_search(member).is_ok());
    }
    common
}

/// `OpCopyLogical`, and a failure that needs two like types, want the same members in each.
static DROP_FROM_TWINS: Move = Move::new("drop members from twins", 0.5, Risk::Asks, |draft, site| {
    let module = draft.base;
    let group = twin_groups(module).remove(&shape(module, &module[site.at]))?;
    let unused = unused_in_all(module, &group);
    let dropped = &unused[site.part()?.range(unused.len())];
    group.into_iter().try_for_each(|at| drop_members(draft, at, dropped))
});

/// What picked a member picks an earlier one of its type instead.
static MERGE_MEMBERS: Move = Move::new("merge members", 0.35, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (ty, member) = (module[site.at].id?, site.position()? as u32);
    let picked = module.picks(ty).iter().filter_map(|pick| pick.index);
    let member_type = module.element_type(ty, Some(member));
    let survivor = picked.filter(|other| module.element_type(ty, Some(*other)) == member_type).min()?;
    draft.plan(|plan| {
        plan.step(|draft| {
            let mut picks = module.picks(ty).iter().filter(|pick| pick.index == Some(member));
            picks.try_for_each(|pick| set_number(draft, pick.at, pick.position, survivor))
        })?;
        plan.step(|draft| drop_members(draft, draft.base.index_of(ty)?, &[member]))
    })
});
