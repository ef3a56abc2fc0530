//! Single instructions in a function, and the values that they compute.

use spirv::Op;

use super::{DELETE, MERGE};
use crate::analysis::Analysis;
use crate::edit::{Edit, Move, Risk};
use crate::module::{Id, Instruction, id};

/// How many instructions back a value of the same type is looked for.
const NEARBY: usize = 12;

pub fn delete(module: &Analysis) -> Vec<Edit> {
    let decoded = module.body_instructions().filter(|(_, each)| !each.is_undecoded());
    decoded.map(|(at, _)| DELETE_INSTRUCTION.at(at).removing()).collect()
}

pub fn bypass(module: &Analysis) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, instruction) in module.body_instructions() {
        let Some((result, ty)) = instruction.result().filter(|(_, ty)| module.op_of(*ty) != Op::TypeVoid) else {
            continue;
        };
        if module.decorations(result).next().is_some() && module.allows_undef(ty) {
            edits.push(UNDEFINE.at(at));
        }
        if !module.is_used(result) {
            let variable =
                instruction.ids().find(|(_, used)| module.definition(*used).is_some_and(Instruction::is_variable));
            edits.extend(variable.map(|(position, _)| JUST_MENTION.at(at).number(position as u32)));
            continue;
        }
        edits.extend(sources(module, at, ty).map(|source| BYPASS.at(at).other(source).removing()));
        let twin = nearby(module, at, ty).find(|other| module[*other].op == instruction.op);
        edits.extend(twin.map(|twin| SHARE.at(at).other(twin).removing()));
        edits.extend(module.allows_null(ty).then(|| ZERO.at(at).removing()));
    }
    let constants = module.global_instructions().filter(|(_, global)| global.is_constant_or_undef());
    let reusable = constants
        .filter(|(_, constant)| constant.id.is_some_and(|id| (1..=NEARBY).contains(&module.mentions(id).len())));
    edits.extend(reusable.map(|(at, constant)| REUSE.at(at).chance(if constant.op == Op::Undef { 0.6 } else { 0.2 })));
    edits
}

/// Up to two values of type `ty` that the instruction is computed from, the nearest first.
fn sources(module: &Analysis, at: usize, ty: Id) -> impl Iterator<Item = usize> {
    let mut found = vec![at];
    let mut next = 0;
    while let Some(user) = found.get(next).filter(|_| found.len() < NEARBY) {
        // Through a phi only its own operands, and through a constant nothing.
        let is_open = next == 0 || (module[*user].op != Op::Phi && module.function_at(*user).is_some());
        let operands = module[*user].ids().filter(|(_, id)| is_open && module.type_of(*id).is_some()).take(NEARBY);
        for source in operands.filter_map(|(_, id)| module.index_of(id)) {
            if !found.contains(&source) {
                found.push(source);
            }
        }
        next += 1;
    }
    let is_available =
        move |source: &usize| module.function_at(*source).is_none_or(|function| function.comes_before(*source, at));
    found
        .into_iter()
        .skip(1)
        .filter(move |source| module[*source].ty == Some(ty) && module[*source].op != Op::Undef)
        .filter(is_available)
        .take(2)
}

/// The values of type `ty` that are computed shortly before `at` on every path.
fn nearby(module: &Analysis, at: usize, ty: Id) -> impl Iterator<Item = usize> {
    let function = module.function_at(at);
    let is_available =
        move |other: &usize| module[*other].op != Op::Function && function.is_some_and(|f| f.comes_before(*other, at));
    (at.saturating_sub(NEARBY)..at).rev().filter(move |other| module[*other].ty == Some(ty)).filter(is_available)
}

static DELETE_INSTRUCTION: Move = Move::new("delete", 0.5, Risk::Safe, DELETE);

static BYPASS: Move = Move::new("bypass", 0.45, Risk::Safe, MERGE);

static SHARE: Move = Move::new("share a value", 0.3, Risk::Safe, MERGE);

static ZERO: Move = Move::new("make it zero", 0.1, Risk::Safe, |draft, site| {
    let zero = draft.new.global(Op::ConstantNull, draft.base[site.at].ty, []);
    draft.bypass(site.at, zero)
});

/// For a failure that needs some decorated value in this place.
static UNDEFINE: Move = Move::new("undefine in place", 0.35, Risk::Asks, |draft, site| {
    draft.replace(site.at, draft.base[site.at].redefined(Op::Undef, []));
    Some(())
});

/// For a failure that needs a variable to be used, no matter how.
static JUST_MENTION: Move = Move::new("just mention a variable", 0.3, Risk::Asks, |draft, site| {
    let instruction = &draft.base[site.at];
    let variable = instruction.word(site.number as usize);
    draft.replace(
        site.at,
        Instruction::value(Op::CopyObject, draft.base.type_of(variable)?, instruction.id?, [id(variable)]),
    );
    Some(())
});

/// Frees a constant by letting each user take a value that is computed anyway, at best one that it has already.
static REUSE: Move = Move::new("reuse a value", 0.6, Risk::Asks, |draft, site| {
    let module = draft.base;
    let (constant, ty) = module[site.at].result()?;
    for (at, user) in module.users(constant) {
        let sibling = user.ids().map(|(_, id)| id).find(|id| module.is_local(*id) && module.type_of(*id) == Some(ty));
        let value = sibling.or_else(|| module[nearby(module, at, ty).next()?].id).filter(|_| user.op != Op::Phi)?;
        user.ids().filter(|(_, id)| *id == constant).for_each(|(position, _)| draft.set_operand(at, position, value));
    }
    draft.delete(site.at);
    Some(())
});
