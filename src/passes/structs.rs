//! Struct members, and aggregates that can give way to one of their elements.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::{part, part_chance, parts};
use crate::analysis::Analysis;
use crate::edit::{Draft, Edit, Move, Risk};
use crate::module::{Id, Instruction, Role};

pub fn propose(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, ty) in module.global_instructions() {
        match ty.op {
            Op::TypeStruct => {
                let unused = unused_members(module, ty);
                let groups = parts(unused.len());
                edits.extend(groups.map(|number| DROP_MEMBERS.at(at).number(number).chance(part_chance(number, 0.8))));
                edits.extend((1..=unused.len() + 1).contains(&ty.operands.len()).then(|| UNWRAP.at(at)));
                edits.extend((!unused.is_empty() && ty.operands.len() > 1).then(|| LEVEL_MEMBERS.at(at)));
            }
            Op::TypeArray | Op::TypeRuntimeArray => edits.push(UNWRAP.at(at)),
            Op::TypeVector | Op::TypeMatrix => edits.push(TO_ELEMENT.at(at)),
            _ => {}
        }
    }
    edits
}

/// Takes the instruction, since in a damaged module its id may also stand for a huge array.
fn unused_members(module: &Analysis, ty: &Instruction) -> Vec<u32> {
    let used: FxHashSet<Option<u32>> = ty.id.iter().flat_map(|id| module.steps(*id)).map(|step| step.index).collect();
    (0..ty.operands.len() as u32).filter(|member| !used.contains(&Some(*member))).collect()
}

pub fn values_of(module: &Analysis, ty: Id) -> impl Iterator<Item = (usize, &Instruction)> {
    module.users(ty).filter(move |(_, user)| user.ty == Some(ty))
}

/// Makes the operand at `position` pick element `index`.
pub fn set_index(draft: &mut Draft, at: usize, position: usize, index: u32) -> Option<()> {
    let operand = draft.base[at].operands[position];
    let word = match operand.role {
        Role::Id => draft.new.integer(draft.base.type_of(operand.word)?, index),
        _ => index,
    };
    draft.set_operand(at, position, word);
    Some(())
}

static DROP_MEMBERS: Move = Move::new("drop members", 0.8, Risk::Asks, |draft, site| {
    let module = draft.base;
    let ty = module[site.at].id?;
    let unused = unused_members(module, &module[site.at]);
    let dropped = &unused[part(unused.len(), site.number)];
    // `Err` holds the number of dropped members before one that stays.
    let find = |member: u32| dropped.binary_search(&member);
    let composites = values_of(module, ty).filter(|(_, value)| value.is_composite());
    for (at, instruction) in composites.chain([(site.at, &module[site.at])]) {
        draft.replace(at, instruction.without(|member| find(member as u32).is_ok()));
    }
    for (at, member) in module.mentioning(ty).filter_map(|(at, user)| Some((at, user.member()?))) {
        match find(member) {
            Ok(_) => draft.delete(at),
            Err(0) => {}
            Err(before) => draft.set_operand(at, 1, member - before as u32),
        }
    }
    for step in module.steps(ty) {
        if let Err(before @ 1..) = find(step.index?) {
            set_index(draft, step.at, step.position, step.index? - before as u32)?;
        }
    }
    Some(())
});

/// Where a member is needed only to take up a place, it can do so with the type of one that is used.
static LEVEL_MEMBERS: Move = Move::new("give unused members a used type", 0.35, Risk::Asks, |draft, site| {
    let module = draft.base;
    let ty = module[site.at].id?;
    let used = module.element_type(ty, module.steps(ty).first()?.index)?;
    unused_members(module, &module[site.at])
        .into_iter()
        .for_each(|member| draft.set_operand(site.at, member as usize, used));
    values_of(module, ty).filter(|(_, value)| value.is_composite()).for_each(|(at, _)| draft.delete(at));
    Some(())
});

static UNWRAP: Move = Move::new("unwrap an aggregate", 0.45, Risk::Asks, |draft, site| unwrap(draft, site.at));

static TO_ELEMENT: Move = Move::new("vector to scalar", 0.6, Risk::Guess, |draft, site| unwrap(draft, site.at));

/// Replaces a composite type by the element that is picked from it, and takes that step out of every path.
fn unwrap(draft: &mut Draft, at: usize) -> Option<()> {
    let module = draft.base;
    let ty = module[at].id?;
    let steps = module.steps(ty);
    let index = steps.first().and_then(|step| step.index).unwrap_or(0);
    let element = module.element_type(ty, Some(index))?;
    for step in steps {
        let instruction = &module[step.at];
        let shorter = instruction.without(|position| position == step.position);
        let is_last_step = module.path(instruction)?.1 == shorter.operands.len();
        match instruction.op {
            Op::ArrayLength | Op::UntypedArrayLengthKHR => return None,
            Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract | Op::CompositeInsert if is_last_step => {
                draft.bypass(step.at, instruction.word(0))?;
            }
            _ => draft.replace(step.at, shorter),
        }
    }
    for (at, value) in values_of(module, ty) {
        let parts = [value.word(index as usize), value.word(0)];
        let fitting = parts.into_iter().find(|part| [Some(element), Some(ty)].contains(&module.type_of(*part)));
        match value.op {
            Op::VectorTimesScalar => draft.replace(at, value.redefined(Op::FMul, value.operands.clone())),
            _ if !value.is_composite() && value.op != Op::VectorShuffle => {}
            _ => match fitting {
                Some(part) => draft.bypass(at, part)?,
                None => draft.delete(at),
            },
        }
    }
    draft.bypass(at, element)
}
